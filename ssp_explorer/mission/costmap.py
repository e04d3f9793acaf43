"""An occupancy grid as it was received: checked, and placed in the global frame."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ssp_explorer.mission.locator import Transform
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
        if not width or not height:
            raise ValueError(f"it is empty ({width} x {height} cells)")
        if len(data) != width * height:
            raise ValueError(f"it has {len(data)} values for {width} x {height} cells")
        if not 0 < resolution < math.inf:
            raise ValueError(f"its resolution is {resolution:g}")
        if not all(map(math.isfinite, (*pose.translation, *pose.rotation))):
            raise ValueError("its origin is not finite")
        if data.min() < -1 or data.max() > 100:
            raise ValueError("it has values outside -1 to 100")
        norm = math.hypot(*pose.rotation) or 1.0  # An unset quaternion is no rotation.
        x, y, z, w = (part / norm for part in pose.rotation)
        grid = cls(data.reshape(height, width), resolution)
        return grid.moved(replace(pose, rotation=(x, y, z, w)))

    def moved(self, transform: Transform) -> Costmap:
        """The same cells after `transform`. Raises `ValueError` if that tilts or flips them."""
        x, y, yaw = self.origin
        corner, along, across = (
            complex(*transform.apply((x + step.real, y + step.imag, 0.0)))
            for step in np.exp(1j * yaw) * np.array([0, 1, 1j])
        )
        along, across = along - corner, across - corner
        if (along.conjugate() * across).imag < _LEVEL:
            raise ValueError("it is tilted or upside down")
        return replace(self, origin=(corner.real, corner.imag, math.atan2(along.imag, along.real)))

    def obstacles(self) -> Obstacles:
        """The grid as the planner takes it."""
        return Obstacles(self.cells, self.resolution, origin=self.origin)
