"""Everything that one fit of the kernel makes of the store: coarse model, roughness and tiles."""

from functools import cached_property

import numpy as np

from ssp_explorer.arrays import Floats, Grid, Places, inside, points_of
from ssp_explorer.model.cells import COUNT, POSITION, VALUE, CellStore
from ssp_explorer.model.fitting import fit_hyperparameters
from ssp_explorer.model.mosaic import Mosaic
from ssp_explorer.model.recent import RecentGrids
from ssp_explorer.model.roughness import Roughness
from ssp_explorer.model.site import Site
from ssp_explorer.model.surface import Surface
from ssp_explorer.model.tiles import Tiles
from ssp_explorer.vsa import FourierEncoder

MODELLED_CELLS = 80  # to a side, in the coarse regression, at most
MOST_MODELLED = 3200  # cells in the coarse regression; past that it takes larger ones
GROWTH = 1.25  # factor by which the evidence grows between refits
# Tiles are used if the coarse model misses the cells by more than noise explains, and by this
# share of the field's standard deviation.
UNEXPLAINED, WORTH_TILING = 1.6, 0.02
DETAIL_FREQUENCIES = 256
NOISE_SHARE = 0.6  # of the variance among dense readings, which is due to their noise


class Posterior:
    """A cache of the store, which `catch_up` extends until a refit is due."""

    def __init__(self, store: CellStore, site: Site, encoder: str) -> None:
        self._store, self._site = store, site
        self._level = store.level_near(site.side / MODELLED_CELLS)
        while len(cells := self._cells(self._level)) > MOST_MODELLED:
            self._level += 1
        finest = self._cells(0)
        self._evidence = _evidence(cells)
        self._repeated = finest[:, COUNT].sum() > 2 * len(finest)
        self.kernel = fit_hyperparameters(cells, finest, site.side, store.size)

        self._table = table = store.level(self._level)
        box = site.box_around(cells, table.size)
        level = self._level_of_detail(1.0)
        self.roughness = Roughness(
            self.kernel, box, cells, self._cells(level), site.side, store.size * 2**level
        )
        self.surface = Surface(self.kernel, box, table.summaries, encoder, self.roughness.near)
        level = self._level_of_detail(self.roughness.most)
        self.tiles: Tiles | None = None
        if store.size < site.side / MODELLED_CELLS and self._misses_detail(self._cells(level)):
            self.tiles = Tiles(store, level, self.surface, self.roughness)
        self._watched: RecentGrids[tuple[Floats, Mosaic | None]] = RecentGrids()
        store.take_news()

    def catch_up(self) -> bool:
        """Take in what is new in the store, or return False if that calls for a refit."""
        cells = self._cells(self._level)
        outgrown = (_evidence(cells) > GROWTH * self._evidence).any()
        cleared = (
            self._store.level(self._level) is not self._table
        )  # the first readings are rejudged
        if outgrown or cleared or not inside(cells[:, POSITION], self.surface.box).all():
            return False
        self.surface.extend(self._store.level(self._level).summaries)
        news = self._store.take_news()
        if news is None:
            self._watched.entries.clear()
        else:
            for _, (_, mosaic) in self._watched.entries:
                if mosaic:
                    mosaic.note(news)
        return True

    def predict(self, places: Places, *, noise: bool) -> tuple[Floats, Floats]:
        """Mean and variance at n places, each (n,): of a new reading, or of the field."""
        mean, variance = self.surface.predict(places)
        layers, mosaic = (
            self._watched.get(places, self._local)
            if isinstance(places, Grid)
            else self._local(places)
        )
        excess: float | Floats = 0.0
        if mosaic:
            mean, variance, excess = mosaic.refine(mean, variance)
        factor = self.roughness.factor(layers, variance, excess)
        # However smooth the field proves, the noise that the regression let in remains.
        let_in = np.minimum(
            variance * np.exp(self.roughness.log_near(layers)), self.kernel.noise**2 / 2
        )
        variance = np.maximum(variance * factor, NOISE_SHARE * let_in)
        if not noise:
            return mean, variance
        # Neither drift nor noise can be much larger here than all the error that is seen here,
        # unless repeated readings have shown the noise itself.
        drift = self.kernel.drift**2 * np.minimum(2 * factor, 1.0)
        white = self.kernel.noise**2 * (
            1.0 if self._repeated else np.minimum(1.5 * np.exp(excess), 1.0)
        )
        return mean, variance + drift + white

    def joint_covariance(self, points: Floats) -> Floats:
        """The field's (n, n) covariance: the features' correlation, at `predict`'s variances."""
        detail = self._detail(points)
        shape = self.surface.joint_covariance(points) + detail @ detail.T
        scales = np.sqrt(self.predict(points, noise=False)[1] / np.diag(shape))
        return np.asarray(shape * np.outer(scales, scales))

    def sample(self, places: Places, random: np.random.Generator) -> Floats:
        """One draw, (n,), from the distribution that `joint_covariance` describes."""
        encoder, amplitude = self._detail_encoder
        weights = np.append(0.0, random.normal(0, amplitude, encoder.dim - 1))
        departure = self.surface.draw(places, random) + encoder.linear_form(weights[None], places)
        mean, variance = self.predict(places, noise=False)
        return np.asarray(mean + departure[0] * np.sqrt(variance / self.surface.predict(places)[1]))

    def _local(self, places: Places) -> tuple[Floats, Mosaic | None]:
        mosaic = Mosaic(self.tiles, points_of(places)) if self.tiles else None
        return self.roughness.layers(places), mosaic

    def _cells(self, level: int) -> Floats:
        return self._site.near(self._store.level(level).summaries)

    def _level_of_detail(self, roughness: float) -> int:
        """The level of the largest cells that hide less of the field than the noise does."""
        sizes = self._store.size * 2.0 ** np.arange(1, self._level + 1)
        hidden = roughness * self.kernel.variance_above(np.pi / sizes)
        return int((hidden < self.kernel.reading_variance / 4).sum())

    def _misses_detail(self, cells: Floats) -> bool:
        if not len(cells):
            return False
        cells = cells[:: len(cells) // 4000 + 1]
        missed = np.mean((cells[:, VALUE] - self.surface.mean(cells[:, POSITION])) ** 2)
        noise = self.kernel.cell_noise(cells[:, COUNT]).mean() + self.kernel.drift**2
        return bool(missed > max(UNEXPLAINED * noise, WORTH_TILING**2 * cells[:, VALUE].var(), 0))

    @cached_property
    def _detail_encoder(self) -> tuple[FourierEncoder, float]:
        """SSP frequencies from the part of the spectrum that the coarse model leaves out."""
        sizes = np.geomspace(1e-2 / self._site.side, 1e3 / self.kernel.fine_length_scale, 400)
        detail, count = self.surface.basis.detail, DETAIL_FREQUENCIES
        shares = (np.arange(count) + 0.5) / count * detail
        radii = np.interp(-shares, -self.kernel.variance_above(sizes), sizes)
        angles = np.arange(count) * 2.399963  # the golden angle
        warped = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        return FourierEncoder(warped @ self.kernel.warp), float(np.sqrt(detail / count))

    def _detail(self, points: Floats) -> Floats:
        encoder, amplitude = self._detail_encoder
        return amplitude * encoder.encode(points)[:, 1:]


def _evidence(cells: Floats) -> Floats:
    """Figures whose growth calls for a refit: ground, readings and the values' range."""
    if not len(cells):
        return np.zeros(3)
    return np.array([len(cells), cells[:, COUNT].sum() ** 0.3, np.ptp(cells[:, VALUE])])
