"""`FieldModel`: a map of a scalar field, with honest uncertainty and nothing to tune."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from ssp_explorer.arrays import (
    Bools,
    Floats,
    Grid,
    Places,
    as_bounds,
    as_points,
    as_values,
    finite,
    points_of,
    positive,
    side_of,
)
from ssp_explorer.geometry.area import Area
from ssp_explorer.model.floor_plan import Costmap, FloorPlan
from ssp_explorer.model.frequencies import check_encoder
from ssp_explorer.model.intake import Intake, State
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.learner import Learner
from ssp_explorer.model.migration import intake_of
from ssp_explorer.model.regression import information
from ssp_explorer.model.saved_costmap import costmap_state, restored_costmap
from ssp_explorer.model.site import Site
from ssp_explorer.model.visits import COUNT, HIGH, LOW, POSITION, VALUE, X, Y, by_cell
from ssp_explorer.saved.run import SavedRun, read_run, state_path

MOST_ACROSS = 2**17  # resolutions across the bounds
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
        self._intake = Intake(
            box, None if resolution is None else positive(resolution, "resolution")
        )
        self.costmap: Costmap | None = None  # the last that was given, or that a state had
        self._obstacles: Costmap | None = None
        self.set_bounds(box)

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
        if not np.array_equal(bounds, model.bounds):
            model.set_bounds(bounds)
        model.update(backlog.position, backlog.value, backlog.time, backlog.labels)
        return model

    def set_bounds(self, bounds: ArrayLike) -> None:
        """Cover other bounds, as when the area grows. Every reading is kept."""
        box, resolution = as_bounds(bounds), self._intake.resolution
        if resolution and np.diff(box).max() > resolution * MOST_ACROSS:
            raise ValueError(
                f"bounds {box.tolist()} are too large for a resolution of {resolution:g} m: "
                f"they may be {resolution * MOST_ACROSS:g} m across"
            )
        self.bounds, self.side = box, side_of(box)
        self._intake.cover(box)
        self._learner = Learner(self._intake, Site(box), self.encoder)
        self._learner.set_costmap(self._obstacles)

    def set_obstacles(self, obstacles: Costmap | None) -> None:
        """Give the floor plan, a `planning.Obstacles`, or take it away.

        The map keeps to its walls, the lethal cells, if the readings say that the field does.
        """
        if obstacles is not None and not isinstance(obstacles, Costmap):
            raise ValueError(
                f"obstacles must be an Obstacles or None, got {type(obstacles).__name__}"
            )
        self.costmap = self._obstacles = obstacles
        self._learner.set_costmap(obstacles)

    def update(
        self,
        points: ArrayLike,
        values: ArrayLike,
        times: ArrayLike | None = None,
        source: ArrayLike | None = None,
    ) -> None:
        """Add readings: (n, 2) points and (n,) values, in the order in which they were taken.

        `times` are (n,) seconds. `source` names the probe or the robot, for all of the readings or
        for each. Readings with a NaN or an infinity are left out and counted in `dropped`.
        """
        where = as_points(points, finite=False)
        what = as_values(values, len(where))
        when = np.full(len(what), np.nan) if times is None else as_values(times, len(what), "times")
        labels = np.asarray("" if source is None else source).astype(str).ravel()
        if len(labels) not in (1, len(what)):
            raise ValueError(f"source must be one label or {len(what)}, got {len(labels)}")
        self._intake.add(where, what, when, labels)

    def predict(
        self, points: ArrayLike, noise: bool = True, time: float | None = None
    ) -> tuple[Floats, Floats]:
        """Mean and variance at (n, 2) points, each (n,), by default at the latest reading's time.

        The variance is that of a new reading or, with `noise=False`, of the field itself.
        """
        places, order = _places(points)
        mean, variance = self._predict(places, noise, time)
        return order(mean), order(variance)

    def predict_grid(
        self, xs: ArrayLike, ys: ArrayLike, *, noise: bool = False, time: float | None = None
    ) -> tuple[Floats, Floats]:
        """Mean and variance maps, each (len(ys), len(xs)). Asking again is cheap."""
        x, y = as_points(xs, "xs", dimensions=1)[:, 0], as_points(ys, "ys", dimensions=1)[:, 0]
        mean, variance = self._predict(Grid(x.copy(), y.copy()), noise, time)
        return mean.reshape(len(y), len(x)), variance.reshape(len(y), len(x))

    def exceedance(self, points: ArrayLike, threshold: float) -> Floats:
        """The chance that the field is above the threshold at each of (n, 2) points."""
        mean, variance = self.predict(points, noise=False)
        return np.asarray(ndtr((mean - finite(threshold, "threshold")) / np.sqrt(variance)))

    def information(self, points: ArrayLike) -> float:
        """The mutual information, in nats, between the field and one reading at each point."""
        covariance = self.covariance(points)
        if not len(covariance):
            return 0.0
        return information(covariance, self.hyperparameters.reading_variance)

    def covariance(self, points: ArrayLike) -> Floats:
        """The field's (n, n) covariance at (n, 2) points."""
        where = as_points(points)
        if len(where) > MOST_JOINT:
            raise ValueError(
                f"information and covariance take {MOST_JOINT:,} points at most, got {len(where):,}"
            )
        if not len(where):
            return np.empty((0, 0))
        doubt = np.diag(self._intake.screen.widening(where, self.side) * np.ones(len(where)))
        return np.asarray(self._learner.map().covariance(where) + doubt)

    def sample(self, points: ArrayLike, *, seed: int = 0) -> Floats:
        """One field that the readings allow, at (n, 2) points. The seed says which field."""
        places, order = _places(points)
        if not len(places):
            return np.empty(0)
        return order(self._learner.map().sample(places, np.random.default_rng(seed)))

    def errors(self, points: ArrayLike, count: int, *, seed: int = 0) -> Floats:
        """(count, n) draws of the map's error at (n, 2) points, in its standard deviations."""
        return self._learner.map().errors(as_points(points), count, np.random.default_rng(seed))

    def roughness(self, points: ArrayLike) -> Floats:
        """The field's variance around each of (n, 2) points, over that of the site as a whole."""
        return self._learner.map().roughness(as_points(points))

    def visited(self, spacing: float) -> Floats:
        """(n, 2) places that have readings, about `spacing` apart or as fine as they are kept."""
        intake = self._flushed()
        table = intake.coarse if spacing >= intake.coarse.size else intake.fine
        return by_cell(table.rows, spacing)[:, POSITION]

    def extremes(
        self, sign: float, count: int, allowed: Callable[[Floats], Bools] | None = None
    ) -> Floats:
        """The `allowed` places, at most `count`, whose readings times `sign` average highest."""
        visits = self._flushed().fine.rows
        points, depths = visits[:, POSITION], -sign * visits[:, VALUE]
        best = np.argpartition(depths, min(count, len(visits)) - 1)[:count]
        if allowed and not allowed(points[best]).all():  # only then is it worth asking of all
            rows = np.flatnonzero(allowed(points))
            best = rows[np.argsort(depths[rows])[:count]]
        return np.asarray(points[best])

    @property
    def anomalies(self) -> Floats:
        """(k, 3) rows of x, y and value: readings that nothing has yet confirmed or refuted."""
        return self._flushed().screen.anomalies[:, [X, Y, VALUE]]

    @property
    def hyperparameters(self) -> Hyperparameters:
        """What has been learned of the field's and the sensor's nature."""
        return self._learner.map().kernel

    @property
    def tiled(self) -> bool:
        """Whether local tiles add detail to the one regression."""
        return self._learner.map().tiles is not None

    @property
    def walled(self) -> bool:
        """Whether the map keeps to the walls of the floor plan."""
        return self._learner.walled

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and the highest reading in the map."""
        visits = self._flushed().coarse.rows
        return float(visits[:, LOW].min(initial=np.inf)), float(
            visits[:, HIGH].max(initial=-np.inf)
        )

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
        """How many of the readings are not in the map: anomalies, and those that were refuted."""
        return self.readings - int(self._flushed().coarse.rows[:, COUNT].sum())

    def refresh(self) -> None:
        """Do now the work, a refit included, that the next question would otherwise wait for."""
        self._learner.map()

    def state(self) -> dict[str, NDArray[Any]]:
        """A copy of all that the readings have left behind, as arrays for `numpy.savez`."""
        return self._intake.state() | self._learner.state() | costmap_state(self.costmap)

    def restore(self, state: State) -> None:
        """Take on that state and its resolution, in place of every reading so far.

        Its walls serve until a floor plan is given, unless the model has one already.
        """
        self._intake = intake_of(state, self.bounds)
        if self._obstacles is None or isinstance(self._obstacles, FloorPlan):
            self._obstacles, self.costmap = FloorPlan.restored(state), restored_costmap(state)
        self.set_bounds(self.bounds)
        self._learner.restore(state)

    def _flushed(self) -> Intake:
        self._intake.flush()
        return self._intake

    def _predict(self, places: Places, noise: bool, time: float | None) -> tuple[Floats, Floats]:
        when = None if time is None else finite(time, "time")
        if not len(places):
            return np.empty(0), np.empty(0)
        mean, variance = self._learner.map(when).predict(places, noise=noise)
        return mean, variance + self._intake.screen.widening(points_of(places), self.side)


def _places(points: ArrayLike) -> tuple[Places, Callable[[Floats], Floats]]:
    """The points as a grid if they are one, and what puts results back in their order."""
    where = as_points(points)
    if grid := Grid.behind(where):
        return grid, np.asarray
    if grid := Grid.behind(where[:, ::-1]):
        rows = len(grid.xs)
        return Grid(grid.ys, grid.xs), lambda values: values.reshape(rows, -1).T.ravel()
    return where, np.asarray
