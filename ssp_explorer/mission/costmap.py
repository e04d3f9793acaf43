"""An occupancy grid as it was received: checked, and placed in the global frame."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.planning import Obstacles

_LEVEL = 0.95  # the least cosine of a grid's tilt


@dataclass(frozen=True)
class Costmap:
    """Cells in OccupancyGrid convention. `origin` is the x, y and yaw of the first one's corner.

    Making or moving one never copies the cells, so it is cheap enough for a callback.
    """

    cells: NDArray[np.int8] = field(compare=False)
    resolution: float
    origin: tuple[float, float, float] = (0.0, 0.0, 0.0)
    identity: object = field(default_factory=object)  # stands for the cells in comparisons

    @classmethod
    def checked(
        cls, data: NDArray[np.int8], width: int, height: int, resolution: float, pose: Transform
    ) -> Costmap:
        """The grid whose corner is at `pose`. Raises `ValueError` if it is malformed."""
        cells = _cells(data, width, height)
        if not 0 < resolution < math.inf:
            raise ValueError(f"its resolution is {resolution:g}")
        if not all(map(math.isfinite, (*pose.translation, *pose.rotation))):
            raise ValueError("its origin is not finite")
        return cls(cells, resolution).moved(pose)

    def patched(self, x: int, y: int, data: NDArray[np.int8], width: int, height: int) -> Costmap:
        """A copy with a rectangle of cells replaced. Raises `ValueError` if it does not fit."""
        patch, (rows, columns) = _cells(data, width, height), self.cells.shape
        if not (0 <= x <= columns - width and 0 <= y <= rows - height):
            raise ValueError(f"it reaches beyond the grid of {columns} x {rows} cells")
        cells = self.cells.copy()  # The planner's thread may be reading the old ones.
        cells[y : y + height, x : x + width] = patch
        return replace(self, cells=cells, identity=object())

    def moved(self, transform: Transform) -> Costmap:
        """The same cells after `transform`. Raises `ValueError` if that tilts or flips them."""
        x, y, yaw = self.origin
        if transform.matrix[2, 2] < _LEVEL:
            raise ValueError("it is tilted or upside down")
        east, north, _ = transform.matrix @ (math.cos(yaw), math.sin(yaw), 0.0)
        return replace(self, origin=(*transform.apply((x, y, 0.0)), math.atan2(north, east)))

    def obstacles(self) -> Obstacles:
        """The grid as the planner takes it."""
        return Obstacles(self.cells, self.resolution, origin=self.origin)


def _cells(data: NDArray[np.int8], width: int, height: int) -> NDArray[np.int8]:
    if not width or not height:
        raise ValueError(f"it is empty ({width} x {height} cells)")
    if len(data) != width * height:
        raise ValueError(f"it has {len(data)} values for {width} x {height} cells")
    if data.min() < -1 or data.max() > 100:
        raise ValueError("it has values outside -1 to 100")
    return data.reshape(height, width)
