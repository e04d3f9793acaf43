"""Square cells over an area."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ssp_explorer.arrays import Grid
from ssp_explorer.geometry.area import Area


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
