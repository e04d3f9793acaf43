"""A snapshot of what the explorer knows, on a grid over the area."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ssp_explorer.arrays import Grid
from ssp_explorer.mission.poses import Point
from ssp_explorer.mission.sensor import Sensor
from ssp_explorer.planning import Area, Best, Explorer

LAYERS = ("mean", "variance", "acquisition")


@dataclass(frozen=True)
class MapGrid:
    """Square cells; `origin` is the lower-left corner of the first, in metres."""

    origin: tuple[float, float]
    resolution: float
    width: int
    height: int

    @classmethod
    def covering(cls, area: Area, size: int) -> MapGrid:
        """The grid over `area` with `size` cells along its longer side."""
        (x_min, x_max), (y_min, y_max) = area.bounds.tolist()
        spans = (x_max - x_min, y_max - y_min)
        resolution = max(spans) / size
        width, height = (max(1, math.ceil(span / resolution - 1e-6)) for span in spans)
        return cls((x_min, y_min), resolution, width, height)

    @property
    def xs(self) -> NDArray[np.float64]:
        """The x of each column's centre."""
        return self.origin[0] + self.resolution * (np.arange(self.width, dtype=np.float64) + 0.5)

    @property
    def ys(self) -> NDArray[np.float64]:
        """The y of each row's centre."""
        return self.origin[1] + self.resolution * (np.arange(self.height, dtype=np.float64) + 0.5)

    @property
    def centres(self) -> NDArray[np.float64]:
        """The (height * width, 2) centres of the cells, row by row."""
        return Grid(self.xs, self.ys).points

    def within(self, area: Area) -> NDArray[np.bool_]:
        """Which cells have their centres in the area, as (height, width)."""
        return area.contains(self.centres).reshape(self.height, self.width)


def real_best(best: Best, sensor: Sensor) -> Best:
    """The best place, with its value in real units."""
    value, variance = sensor.real(best.value, best.std**2)
    return Best(best.point, float(value), float(np.sqrt(variance)))


@dataclass(frozen=True)
class Maps:
    """Each of `LAYERS` in real units, shape (height, width), NaN outside the area."""

    area: Area
    grid: MapGrid
    layers: dict[str, NDArray[np.float64]]
    statistics: dict[str, float]
    best: Best | None
    zones: list[Area] = field(default_factory=list)
    home: Point | None = None


class Mapper:
    """Takes snapshots on one fixed grid, which lets the model reuse its last one."""

    def __init__(self, area: Area, size: int) -> None:
        self._area = area
        self._grid = MapGrid.covering(area, size)
        self._inside = self._grid.within(area)

    def snapshot(self, explorer: Explorer, sensor: Sensor, home: Point | None) -> Maps:
        """Copy the explorer's maps, so that another thread may read them."""
        model, xs, ys = explorer.model, self._grid.xs, self._grid.ys
        values = (*sensor.real(*model.predict_grid(xs, ys)), explorer.acquisition(xs, ys))
        layers = {
            name: np.where(self._inside, layer, np.nan)
            for name, layer in zip(LAYERS, values, strict=True)
        }
        statistics = {
            "mapped_readings": model.readings,
            "spikes": model.spikes,
            "length_scale": float(model.hyperparameters.length_scale),
            "noise": float(model.hyperparameters.noise),
            "curiosity": explorer.curiosity,
        }
        if best := explorer.best():
            best = real_best(best, sensor)
            x, y = best.point.tolist()
            statistics.update(best_x=x, best_y=y, best_value=best.value, best_std=best.std)
        return Maps(self._area, self._grid, layers, statistics, best, list(explorer.keep_out), home)
