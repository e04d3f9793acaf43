"""One SSP regression over a box: a cache of the cells, cheap to extend and to read on a grid."""

from collections.abc import Callable, Iterator

import numpy as np

from ssp_explorer.arrays import Floats, Grid, Places, inside, points_of
from ssp_explorer.model.basis import choose_basis
from ssp_explorer.model.cells import COUNT, ODOMETER, POSITION, VALUE, X
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.recent import RecentGrids
from ssp_explorer.model.regression import BLOCK, BayesianLinearRegression
from ssp_explorer.vsa import linear_form

FOLLOWED = 32  # observations past which a map is sooner made anew than moved
RECALLED = 6  # cells back along the track from which a cell's drift is predicted
UNSEEN = 0.1  # detail of this share of a cell's noise variance is not worth a feature


class Surface:
    """The posterior over `box` given the summaries, among `cells`, that lie in it.

    Where the field is rougher than the kernel by some factor, the noise counts that much less, and
    the true variance is that much more than this model says.
    """

    def __init__(
        self,
        kernel: Hyperparameters,
        box: Floats,
        cells: Floats,
        encoder: str,
        roughness: Callable[[Floats], Floats],
    ) -> None:
        self._roughness = roughness
        self.kernel, self.box = kernel, box
        self._centre = box.mean(axis=1)
        self._taken = cells[:, : VALUE + 1].copy()
        cells = cells[inside(cells[:, POSITION], box)]
        typical = np.asarray(np.median(cells[:, COUNT]) if len(cells) else 1.0)
        noise = float(kernel.cell_noise(typical)) + kernel.drift**2
        self.basis = choose_basis(encoder, kernel, box, UNSEEN * noise)
        self._regression = BayesianLinearRegression(self.basis.encoder, self.basis.variances)
        self._maps: RecentGrids[tuple[Floats, Floats]] = RecentGrids()
        rows = self._whitened(cells[np.argsort(cells[:, ODOMETER])])
        self._regression.absorb_first(rows, len(cells))

    def extend(self, cells: Floats) -> None:
        """Take in what is new in `cells`, the same table as before.

        A cell's later readings count once they have doubled its earlier ones, and only for the
        precision that they add to its mean. A parked robot therefore soon costs nothing.
        """
        taken = np.zeros((len(cells), VALUE + 1))
        taken[: len(self._taken)] = self._taken
        due = np.flatnonzero(cells[:, COUNT] >= 2 * taken[:, COUNT])
        before, now = taken[due], cells[due, : VALUE + 1]
        if not len(due):
            return
        taken[due] = now
        self._taken = taken
        gain = before[:, :X] / (now[:, :X] - before[:, :X])
        news = now + (now - before) * gain
        counts = np.array([before[:, COUNT], now[:, COUNT]])
        noise = self._noise(np.maximum(counts, 1), now[:, POSITION]) + self.kernel.drift**2
        precision = np.diff((counts > 0) / noise, axis=0)[0]
        keep = np.flatnonzero(inside(now[:, POSITION], self.box) & (precision > 0))
        if len(keep) > FOLLOWED:
            self._maps.entries.clear()
        for start in range(0, len(keep), BLOCK):
            run = keep[start : start + BLOCK]
            rows = self._rows(news[run]) * np.sqrt(precision[run, None])
            step = self._regression.absorb(rows[:, :-1], rows[:, -1])
            for grid, (mean, variance) in self._maps.entries:
                self._regression.advance(step, grid, mean, variance)

    def predict(self, places: Places) -> tuple[Floats, Floats]:
        """The field's mean and variance at n places, each (n,)."""
        local, kept = self._localise(places)
        if isinstance(local, Grid):
            mean, variance = self._maps.get(local, self._regression.predict)
        else:
            mean, variance = self._regression.predict(local)
        variance = np.abs(variance) + self.basis.detail
        if kept is not None:
            mean = mean * kept
            variance += (1 - kept**2) * np.maximum(self.kernel.variance - variance, 0.0)
        return mean + self.kernel.mean, variance

    def mean(self, points: Floats) -> Floats:
        """The first half of `predict`."""
        local, kept = self._localise(points)
        mean = linear_form(self.basis.encoder, self._regression.weights[None], local)[0]
        return np.asarray(self.kernel.mean + (mean if kept is None else mean * kept))

    def draw(self, places: Places, random: np.random.Generator) -> Floats:
        """A random departure from the mean, (1, n), less the detail that no feature holds."""
        weights = self._regression.draw(random)[None]
        return linear_form(self.basis.encoder, weights, self._localise(places)[0])

    def joint_covariance(self, points: Floats) -> Floats:
        """The field's (n, n) covariance at the points, less the detail that no feature holds."""
        return self._regression.joint_covariance(points.clip(*self.box.T) - self._centre)

    def _localise(self, places: Places) -> tuple[Places, Floats | None]:
        """The nearest places in the box, about its centre; and, if any were outside it, the share
        of the prediction there that carries over."""
        local: Places
        if isinstance(places, Grid):
            corners = np.array([[axis.min(), axis.max()] for axis in (places.xs, places.ys)]).T
            xs = places.xs.clip(*self.box[0]) - self._centre[0]
            local = Grid(xs, places.ys.clip(*self.box[1]) - self._centre[1])
        else:
            corners, local = places, places.clip(*self.box.T) - self._centre
        if inside(corners, self.box).all():
            return local, None
        gaps = self.kernel.distance(points_of(places) - self._centre - points_of(local))
        return local, self.kernel.covariance(gaps) / self.kernel.variance

    def _noise(self, counts: Floats, points: Floats) -> Floats:
        return self.kernel.cell_noise(counts) / self._roughness(points) + self.basis.detail

    def _rows(self, cells: Floats) -> Floats:
        """Each cell's features, then its value."""
        features = self.basis.encoder.encode(cells[:, POSITION] - self._centre)
        return np.column_stack([features, cells[:, VALUE] - self.kernel.mean])

    def _whitened(self, cells: Floats) -> Iterator[Floats]:
        """Blocks of rows with independent unit noise, for cells in the order of the track.

        Each row has the part taken out that the drift of the few before it would predict.
        """
        index = np.arange(len(cells))[:, None] + np.arange(-RECALLED, 1)
        track = cells[index.clip(0), ODOMETER]
        noise = self._noise(cells[:, COUNT], cells[:, POSITION])[index.clip(0)]
        shared = self.kernel.drift_covariance(track[:, :, None] - track[:, None])
        shared *= (index[:, :, None] >= 0) & (index[:, None] >= 0)
        roots = np.linalg.cholesky(shared + noise[:, :, None] * np.eye(RECALLED + 1))
        filters = np.linalg.inv(roots)[:, -1]
        for start in range(0, len(cells), BLOCK):
            run = slice(start, start + BLOCK)
            rows = self._rows(cells[np.arange(start - RECALLED, index[run].max() + 1).clip(0)])
            band = np.zeros((len(rows) - RECALLED, len(rows)))
            np.put_along_axis(band, index[run] - index[start, 0], filters[run], axis=1)
            yield band @ rows
