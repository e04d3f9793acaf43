"""`FieldModel`: a map of a scalar field, with honest uncertainty and nothing to tune."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import (
    Bools,
    Floats,
    Grid,
    Places,
    as_bounds,
    as_points,
    as_values,
    positive,
    side_of,
)
from ssp_explorer.geometry.area import Area
from ssp_explorer.model.cells import HIGH, LOW, POSITION, VALUE
from ssp_explorer.model.frequencies import check_encoder
from ssp_explorer.model.intake import Intake
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.posterior import Posterior
from ssp_explorer.model.regression import information
from ssp_explorer.model.site import Site
from ssp_explorer.saved.run import SavedRun, read_run, state_path

STORED_CELLS = 320  # to a side, where no resolution is given
RESCALED = 8  # times the side, by which new bounds differ if they call for other cells
MOST_ACROSS = 2**18  # cells across the bounds
MOST_JOINT = 5000  # points whose joint information can be asked for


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
        box = as_bounds(bounds)
        size = side_of(box) / STORED_CELLS
        if resolution is not None:
            size = positive(resolution, "resolution") / 2
        self._intake = Intake(size, box.mean(axis=1))
        self._modelled = 0  # readings that the posterior has been shown
        self._derived = resolution is None  # the size of the cells follows from the bounds
        self._cover(box)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "FieldModel":
        """The model of a run that the node saved, from the run's folder or its state file.

        It holds every reading that reached the disk. A run with `log_scale` is a model of the
        logarithms. Raises a `ValueError` that says what is wrong with the file.
        """
        file = state_path(Path(path).expanduser())
        try:
            return cls.of_run(read_run(file))
        except (ValueError, LookupError) as error:
            raise ValueError(f"cannot load '{file}': {error}") from None

    @classmethod
    def of_run(cls, run: SavedRun) -> "FieldModel":
        """The model that a saved run had when it was last written to."""
        arrays, backlog, settings = run.state.model, run.state.backlog, run.record["settings"]
        if corners := run.record.get("area"):
            bounds = Area(corners).bounds
        elif len(backlog):  # The run never had an area.
            bounds = np.column_stack([backlog.position.min(axis=0), backlog.position.max(axis=0)])
            bounds += np.array([-1, 1]) * max(np.diff(bounds).max() / 20, 1.0)
        else:
            raise ValueError("it has neither an area nor a reading")
        model = cls(
            arrays["bounds"] if arrays else bounds,
            resolution=settings.get("resolution") or None,
            encoder=settings.get("encoder", "lattice"),
        )
        if arrays:
            model.restore(arrays)
            model.set_bounds(bounds)
        model.update(backlog.position, backlog.value, backlog.time)
        return model

    def set_bounds(self, bounds: ArrayLike) -> None:
        """Cover other bounds, as when the area grows. Every reading is kept.

        So is the resolution, unless it was derived from bounds of quite another size.
        """
        box = as_bounds(bounds)
        if self._derived and not 1 / RESCALED < side_of(box) / self.side < RESCALED:
            self._intake = self._intake.regridded(side_of(box) / STORED_CELLS, box.mean(axis=1))
        self._cover(box)

    def _cover(self, box: Floats) -> None:
        size = self._intake.size
        if np.diff(box).max() > size * MOST_ACROSS:
            raise ValueError(
                f"bounds {box.tolist()} are too large for a resolution of {2 * size:g} m: "
                f"they may be {size * MOST_ACROSS:g} m across"
            )
        self.bounds, self.side = box, side_of(box)
        self._posterior: Posterior | None = None

    def update(self, points: ArrayLike, values: ArrayLike, times: ArrayLike | None = None) -> None:
        """Add readings: (n, 2) points, (n,) values and optionally (n,) times, in the order taken.

        Readings with a NaN or an infinity are left out and counted in `dropped`.
        """
        where = as_points(points, finite=False)
        what = as_values(values, len(where))
        when = np.full(len(what), np.nan) if times is None else as_values(times, len(what), "times")
        self._intake.add(where, what, when)

    def predict(self, points: ArrayLike, *, noise: bool = True) -> tuple[Floats, Floats]:
        """Mean and variance at (n, 2) points, each (n,).

        The variance is that of a new reading or, with `noise=False`, of the field itself.
        """
        places, order = self._places(points)
        mean, variance = self._predict(places, noise)
        return order(mean), order(variance)

    def predict_grid(
        self, xs: ArrayLike, ys: ArrayLike, *, noise: bool = False
    ) -> tuple[Floats, Floats]:
        """Mean and variance maps, each (len(ys), len(xs)). Asking again is cheap."""
        x, y = as_points(xs, "xs", dimensions=1)[:, 0], as_points(ys, "ys", dimensions=1)[:, 0]
        mean, variance = self._predict(self._anchored(Grid(x, y)), noise)
        return mean.reshape(len(y), len(x)), variance.reshape(len(y), len(x))

    def information(self, points: ArrayLike) -> float:
        """The mutual information, in nats, between the field and one reading at each point."""
        covariance = self.covariance(points)
        if not len(covariance):
            return 0.0
        return information(covariance, self.hyperparameters.reading_variance)

    def covariance(self, points: ArrayLike) -> Floats:
        """The field's (n, n) covariance at (n, 2) points."""
        where = as_points(points) - self._intake.anchor
        if len(where) > MOST_JOINT:
            raise ValueError(
                f"information and covariance take {MOST_JOINT:,} points at most, got {len(where):,}"
            )
        return self._current().joint_covariance(where) if len(where) else np.empty((0, 0))

    def sample(self, points: ArrayLike, *, seed: int = 0) -> Floats:
        """One field that the readings allow, at (n, 2) points. The seed says which field."""
        places, order = self._places(points)
        if not len(places):
            return np.empty(0)
        return order(self._current().sample(places, np.random.default_rng(seed)))

    def roughness(self, points: ArrayLike) -> Floats:
        """The field's variance around each of (n, 2) points, over that of the site as a whole."""
        return self._current().roughness.across(as_points(points) - self._intake.anchor)

    def visited(self, spacing: float) -> Floats:
        """(n, 2) places that have readings, about `spacing` apart or as fine as they are kept."""
        store = self._intake.store
        return store.level(store.level_near(spacing)).summaries[:, POSITION] + store.anchor

    def extremes(
        self, sign: float, count: int, allowed: Callable[[Floats], Bools] | None = None
    ) -> Floats:
        """The `allowed` places, at most `count`, whose readings times `sign` average highest."""
        store = self._intake.store
        cells = store.level(0).summaries
        points, depths = cells[:, POSITION] + store.anchor, -sign * cells[:, VALUE]
        best = np.argpartition(depths, min(count, len(cells)) - 1)[:count]
        if allowed and not allowed(points[best]).all():  # only then is it worth asking of all
            rows = np.flatnonzero(allowed(points))
            best = rows[np.argsort(depths[rows])[:count]]
        return np.asarray(points[best])

    @property
    def hyperparameters(self) -> Hyperparameters:
        """What has been learned of the field's and the sensor's nature."""
        return self._current().kernel

    @property
    def tiled(self) -> bool:
        """Whether local tiles add detail to the one coarse model."""
        return self._current().tiles is not None

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest reading, spikes aside."""
        cells = self._intake.store.level(0).summaries
        return float(cells[:, LOW].min(initial=np.inf)), float(cells[:, HIGH].max(initial=-np.inf))

    @property
    def readings(self) -> int:
        """How many readings were taken in, spikes among them."""
        return self._intake.readings

    @property
    def dropped(self) -> int:
        """How many readings were refused: not finite, or absurdly large or far."""
        return self._intake.dropped

    @property
    def spikes(self) -> int:
        """How many of the readings are being left out as wild."""
        return self.readings - self._intake.store.readings

    def refresh(self) -> None:
        """Do now the work, a refit included, that the next question would otherwise wait for."""
        self._current()

    def state(self) -> dict[str, Floats]:
        """A copy of all that the readings have left behind, as arrays for `numpy.savez`."""
        return self._intake.state()

    def restore(self, state: Mapping[str, Floats]) -> None:
        """Take on that state and its resolution, in place of every reading so far."""
        self._intake = Intake.restored(state)
        self._cover(self.bounds)

    def _places(self, points: ArrayLike) -> tuple[Places, Callable[[Floats], Floats]]:
        """The points as a grid if they are one, and what puts results back in their order."""
        where = as_points(points)
        if grid := Grid.behind(where):
            return self._anchored(grid), np.asarray
        if grid := Grid.behind(where[:, ::-1]):
            rows = len(grid.xs)
            return self._anchored(Grid(grid.ys, grid.xs)), lambda v: v.reshape(rows, -1).T.ravel()
        return where - self._intake.anchor, np.asarray

    def _anchored(self, grid: Grid) -> Grid:
        return Grid(grid.xs - self._intake.anchor[0], grid.ys - self._intake.anchor[1])

    def _predict(self, places: Places, noise: bool) -> tuple[Floats, Floats]:
        if not len(places):
            return np.empty(0), np.empty(0)
        return self._current().predict(places, noise=noise)

    def _current(self) -> Posterior:
        store, fresh = self._intake.store, self._modelled == self.readings
        if self._posterior is None or not (fresh or self._posterior.catch_up()):
            self._posterior = None  # frees its memory first
            site = Site(self.bounds - self._intake.anchor[:, None])
            self._posterior = Posterior(store, site, self.encoder)
        self._modelled = self.readings
        return self._posterior
