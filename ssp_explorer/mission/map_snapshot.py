"""A snapshot of what the explorer knows, on a grid over the area."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from ssp_explorer.arrays import Bools, Floats, Point
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import Best, Explorer
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.settings import Settings

LAYERS = ("mean", "variance", "acquisition")


@dataclass(frozen=True)
class MapSnapshot:
    """Each of `LAYERS` in real units, shape (height, width), NaN outside the area."""

    workspace: Workspace
    grid: MapGrid
    layers: dict[str, Floats]
    statistics: dict[str, float]
    best: Best | None
    home: Point | None = None
    anomalies: Floats = field(default_factory=lambda: np.empty((0, 3)))  # see `real_anomalies`

    @classmethod
    def of(
        cls, explorer: Explorer, settings: Settings, workspace: Workspace, home: Point | None
    ) -> MapSnapshot:
        """A copy of the explorer's maps, which another thread may read."""
        grid, inside = _grid_over(workspace.area, settings.grid_size)
        model, calibration = explorer.model, Calibration(settings)
        mean, variance = calibration.real(*model.predict_grid(grid.xs, grid.ys))
        values = mean, variance, explorer.acquisition(grid.xs, grid.ys)
        layers = {name: np.where(inside, layer, np.nan) for name, layer in zip(LAYERS, values)}
        anomalies = real_anomalies(model, calibration)
        statistics = {
            "mapped_readings": model.readings,
            "spikes": model.spikes,
            "anomalies": len(anomalies),
            "length_scale": float(model.hyperparameters.length_scale),
            "noise": float(model.hyperparameters.noise),
            "curiosity": explorer.curiosity,
        }
        if best := explorer.best():
            best = real_best(best, calibration)
            x, y = best.point.tolist()
            statistics.update(best_x=x, best_y=y, best_value=best.value, best_std=best.std)
        return cls(workspace, grid, layers, statistics, best, home, anomalies)


def real_best(best: Best, calibration: Calibration) -> Best:
    """The best place, with its value in real units."""
    value, variance = calibration.real(best.value, best.std**2)
    return replace(best, value=float(value), std=float(np.sqrt(variance)))


def real_anomalies(model: FieldModel, calibration: Calibration) -> Floats:
    """(k, 3) rows of x, y and the value in real units, those farthest from the map first."""
    points, values = model.anomalies[:, :2], model.anomalies[:, 2]
    order = np.argsort(-np.abs(values - model.predict(points)[0]), kind="stable")
    return np.column_stack([points, calibration.real(values, 0.0)[0]])[order]


@lru_cache(maxsize=1)
def _grid_over(area: Area, size: int) -> tuple[MapGrid, Bools]:
    grid = MapGrid.covering(area, size)
    return grid, grid.within(area)
