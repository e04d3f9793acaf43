"""An occupancy grid or costmap, and where its cells lie in the world."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ssp_explorer.arrays import Bools, Floats, Ints, as_floats, positive
from ssp_explorer.geometry.area import Area

INSCRIBED, LETHAL = 99, 100  # the robot's body would touch something; the thing itself


def is_free(cells: NDArray[np.int8]) -> Bools:
    """Which cells are known and not blocked."""
    return (cells >= 0) & (cells < INSCRIBED)


@dataclass(frozen=True)
class Layout:
    """Square cells of `size`, whose corner (0, 0) is at `corner` and whose rows run along `yaw`."""

    corner: tuple[float, float]
    yaw: float
    size: float

    @property
    def _axes(self) -> Floats:
        cos, sin = np.cos(self.yaw), np.sin(self.yaw)
        return np.array([[cos, sin], [-sin, cos]])

    def to_cells(self, points: Floats) -> Floats:
        """World points as (column, row), where cell (0, 0) runs from 0 to 1."""
        return np.asarray((points - self.corner) @ self._axes.T / self.size)

    def to_world(self, cells: Floats | Ints) -> Floats:
        return np.asarray((cells * self.size) @ self._axes + self.corner)


class Obstacles:
    """(height, width) cells as in an OccupancyGrid: -1 is unknown, and 99 or more is blocked.

    `origin` is the x, y and yaw of the outer corner of cell (0, 0).
    """

    def __init__(
        self, cells: ArrayLike, resolution: float, origin: ArrayLike = (0.0, 0.0, 0.0)
    ) -> None:
        grid, pose = np.asarray(cells), as_floats(origin, "origin")
        if grid.ndim != 2 or not grid.size or grid.dtype.kind != "i":
            raise ValueError(
                f"cells must be a (height, width) array of signed integers, got {grid.dtype} "
                f"of shape {grid.shape}"
            )
        if pose.shape != (3,) or not np.isfinite(pose).all():
            raise ValueError(f"origin must be a finite x, y and yaw, got {pose.tolist()}")
        self.cells = grid.clip(-1, LETHAL).astype(np.int8, copy=False)
        self.resolution = positive(resolution, "resolution")
        self.origin = float(pose[0]), float(pose[1]), float(pose[2])
        self.layout = Layout(self.origin[:2], self.origin[2], self.resolution)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Obstacles)
            and self.layout == other.layout
            and np.array_equal(self.cells, other.cells)
        )

    def area(self) -> Area | None:
        """The rectangle, along the grid's axes, that holds the known free space, if any."""
        free = is_free(self.cells)
        if not free.any():
            return None
        xs, ys = (np.flatnonzero(free.any(axis=axis))[[0, -1]] + [0, 1] for axis in (0, 1))
        return Area(self.layout.to_world(np.column_stack([xs[[0, 1, 1, 0]], ys[[0, 0, 1, 1]]])))

    def off_centre(self, points: Floats) -> Floats:
        """Where each point lies, from 0 at the grid's centre to 1 at its edge."""
        shares = self.layout.to_cells(points) / self.cells.shape[::-1]
        return np.asarray(np.abs(2 * shares - 1).max(axis=1))

    def known_free(self, points: Floats) -> Bools:
        """Which of the (n, 2) points lie in a cell that is known and not blocked."""
        last = np.array(self.cells.shape[::-1]) - 1
        x, y = self.layout.to_cells(points).clip(0, last).astype(int).T
        return np.asarray((self.off_centre(points) < 1) & is_free(self.cells[y, x]))
