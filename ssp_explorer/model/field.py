"""`FieldModel`: a map of a scalar field, with honest uncertainty and nothing to tune."""

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import (
    Floats,
    Grid,
    Places,
    as_bounds,
    as_points,
    as_values,
    inside,
    positive,
    side_of,
)
from ssp_explorer.model.cells import (
    BACKLOG,
    COUNT,
    POSITION,
    REACH,
    VALUE,
    CellStore,
    summaries_of,
)
from ssp_explorer.model.fitting import fit_hyperparameters
from ssp_explorer.model.frequencies import check_encoder
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.regression import information
from ssp_explorer.model.spikes import SpikeGate
from ssp_explorer.model.surface import Surface

STORED_CELLS = 320  # to a side, where no resolution is given
MODELLED_CELLS = 80  # to a side, in the regression, at most
MOST_MODELLED = 3200  # cells in the regression; past that it takes larger ones
MARGIN = 0.25  # sides beyond the bounds within which readings inform the map
GROWTH = 1.25  # factor by which the evidence grows between refits
LARGEST_VALUE = 1e100  # squares of larger ones could overflow


class FieldModel:
    """Learns a field over `bounds`, [(x_min, x_max), (y_min, y_max)] in metres.

    `resolution` is the size of the smallest detail worth keeping, in metres. `encoder` is
    "lattice", "hexagonal" or "random". `update` only summarises readings; the regression catches
    up when it is next asked something.
    """

    def __init__(
        self, bounds: ArrayLike, *, resolution: float | None = None, encoder: str = "lattice"
    ) -> None:
        self.encoder = check_encoder(encoder)
        self.bounds = as_bounds(bounds)
        self.side = side_of(self.bounds)
        size = self.side / STORED_CELLS
        if resolution is not None:
            size = positive(resolution, "resolution") / 2
        if np.diff(self.bounds).max() > size * 2**20:
            raise ValueError(
                f"bounds {self.bounds.tolist()} are too large for a resolution of {2 * size:g} m"
            )
        self._store = CellStore(size, self.bounds.mean(axis=1))
        self._gate = SpikeGate(self._store)
        self._box = self.bounds - self._store.anchor[:, None]
        self._level = self._store.level_near(self.side / MODELLED_CELLS)
        self.readings = 0  # taken in, spikes among them
        self.dropped = 0  # refused: not finite, or absurdly large or far
        self._waiting: list[tuple[Floats, Floats, Floats]] = []
        self._backlog = 0
        self._last: Floats | None = None
        self._odometer = 0.0
        self._surface: Surface | None = None
        self._modelled = 0  # readings that the surface has been shown
        self._evidence: Floats = np.zeros(3)  # as it stood at the last refit

    def update(self, points: ArrayLike, values: ArrayLike, times: ArrayLike | None = None) -> None:
        """Add readings: (n, 2) points, (n,) values and optionally (n,) times, in the order taken.

        Readings with a NaN or an infinity are left out and counted in `dropped`.
        """
        where = as_points(points, finite=False) - self._store.anchor
        what = as_values(values, len(where))
        when = np.full(len(what), np.nan) if times is None else as_values(times, len(what), "times")
        reach = np.maximum(np.abs(where[:, 0]), np.abs(where[:, 1])) / self._store.size
        good = (reach < REACH) & (np.abs(what) < LARGEST_VALUE)
        kept = int(good.sum())
        self.readings += kept
        self.dropped += len(good) - kept
        for start in range(0, len(good) if kept else 0, BACKLOG):
            rows = start + np.flatnonzero(good[start : start + BACKLOG])
            self._waiting.append((where[rows], what[rows], when[rows]))
            self._backlog += len(rows) + 16  # many small arrays cost memory too
            if self._backlog >= BACKLOG:
                self._summarise()

    def predict(self, points: ArrayLike, *, noise: bool = True) -> tuple[Floats, Floats]:
        """Mean and variance at (n, 2) points, each (n,).

        The variance is that of a new reading or, with `noise=False`, of the field itself.
        """
        where = as_points(points)
        if grid := Grid.behind(where):
            mean, variance = self.predict_grid(grid.xs, grid.ys, noise=noise)
            return mean.ravel(), variance.ravel()
        if grid := Grid.behind(where[:, ::-1]):
            mean, variance = self.predict_grid(grid.ys, grid.xs, noise=noise)
            return mean.T.ravel(), variance.T.ravel()
        return self._predict(where - self._store.anchor, noise)

    def predict_grid(
        self, xs: ArrayLike, ys: ArrayLike, *, noise: bool = False
    ) -> tuple[Floats, Floats]:
        """Mean and variance maps, each (len(ys), len(xs)). Asking again is cheap."""
        x = as_points(xs, "xs", dimensions=1)[:, 0] - self._store.anchor[0]
        y = as_points(ys, "ys", dimensions=1)[:, 0] - self._store.anchor[1]
        mean, variance = self._predict(Grid(x, y), noise)
        return mean.reshape(len(y), len(x)), variance.reshape(len(y), len(x))

    def information(self, points: ArrayLike) -> float:
        """The mutual information, in nats, between the field and one reading at each point."""
        surface = self._current()
        covariance = surface.joint_covariance(as_points(points) - self._store.anchor)
        return information(covariance, surface.kernel.reading_variance + surface.basis.detail)

    @property
    def hyperparameters(self) -> Hyperparameters:
        """What has been learned of the field's and the sensor's nature."""
        return self._current().kernel

    @property
    def spikes(self) -> int:
        """How many of the readings are being left out as wild."""
        self._summarise()
        return self.readings - self._store.readings

    def refresh(self) -> None:
        """Do now the work, a refit included, that the next question would otherwise wait for."""
        self._current()

    def _predict(self, places: Places, noise: bool) -> tuple[Floats, Floats]:
        if not len(places):
            return np.empty(0), np.empty(0)
        surface = self._current()
        mean, variance = surface.predict(places)
        return mean, variance + surface.kernel.reading_variance if noise else variance

    def _summarise(self) -> None:
        if not self._waiting:
            return
        points, values, times = map(np.concatenate, zip(*self._waiting, strict=True))
        self._waiting, self._backlog = [], 0
        if len(points):
            steps = np.diff(
                points, axis=0, prepend=points[:1] if self._last is None else self._last
            )
            odometer = self._odometer + np.cumsum(np.linalg.norm(steps, axis=1))
            self._last, self._odometer = points[-1:], float(odometer[-1])
            self._gate.add(summaries_of(points, values, odometer, times))

    def _current(self) -> Surface:
        if self._surface is not None and self._modelled == self.readings:
            return self._surface
        self._summarise()
        table = self._store.level(self._level)
        near = self._near(table.summaries)
        evidence = self._evidence_in(near)
        covered = self._surface is not None and inside(near[:, POSITION], self._surface.box).all()
        if self._surface and covered and (evidence <= GROWTH * self._evidence).all():
            self._surface.extend(table.summaries)
        else:
            while len(near) > MOST_MODELLED:
                self._level += 1
                table = self._store.level(self._level)
                near = self._near(table.summaries)
                evidence = self._evidence_in(near)
            finer = [self._near(self._store.level(0).summaries)] if self._level else []
            kernel = fit_hyperparameters(near, finer, self.side)
            self._surface = Surface(
                kernel, self._box_around(near, table.size), table.summaries, self.encoder
            )
            self._evidence = evidence
        self._modelled = self.readings
        return self._surface

    def _near(self, cells: Floats) -> Floats:
        """The cells that lie in the bounds, or close enough to inform the map there."""
        near = inside(cells[:, POSITION], self._box + MARGIN * self.side * np.array([-1, 1]))
        return cells if near.all() else cells[near]

    def _box_around(self, cells: Floats, size: float) -> Floats:
        """The bounds and the cells, with room for the next few that may stray."""
        corners = np.vstack([self._box.T, cells[:, POSITION]])
        box = np.column_stack([corners.min(axis=0), corners.max(axis=0)])
        return np.asarray(box + np.where(box == self._box, 0.5, 3.0) * size * np.array([-1, 1]))

    @staticmethod
    def _evidence_in(cells: Floats) -> Floats:
        """Figures whose growth calls for a refit: ground, readings and the values' range."""
        if not len(cells):
            return np.zeros(3)
        return np.array([len(cells), cells[:, COUNT].sum() ** 0.3, np.ptp(cells[:, VALUE])])
