"""`FloorPlan`: the walls of a costmap, on a raster whose size does not depend on the costmap's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects, label, map_coordinates

from ssp_explorer.arrays import Bools, Floats, side_of

LETHAL = 100  # The robot and the gas do go where the cost is lower or unknown.
PIXELS = 384  # to a side
SHORTEST = 1 / 12  # sides; a field flows round anything smaller, such as a tree or a person


@runtime_checkable
class Costmap(Protocol):
    """(height, width) cells as in an OccupancyGrid, and the x, y and yaw of their first corner."""

    @property
    def cells(self) -> NDArray[np.int8]: ...

    @property
    def resolution(self) -> float: ...

    @property
    def origin(self) -> tuple[float, float, float]: ...


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """A costmap whose cells are lethal or free."""

    cells: NDArray[np.int8]
    resolution: float
    origin: tuple[float, float, float]

    @classmethod
    def of(cls, costmap: Costmap | None, box: Floats) -> FloorPlan | None:
        """The walls over a (2, 2) box, or None if there are none that could matter.

        The raster runs along the costmap's axes, and a pixel is a wall if any cell in it is, so no
        wall is too thin. Ground beyond the costmap is open.
        """
        if costmap is None:
            return None
        *corner, yaw = costmap.origin
        corners = np.array([(x, y) for x in box[0] for y in box[1]]) @ _axes(yaw)
        extent = np.column_stack([corners.min(axis=0), corners.max(axis=0)])
        size = side_of(extent) / PIXELS
        cells = costmap.cells
        for (low, high), start in zip(extent[::-1], (corner @ _axes(yaw))[::-1]):
            edges = low - start + size * np.arange(max(round((high - low) / size), 1) + 1)
            cells = _pooled(cells, edges / costmap.resolution).T
        pieces = label(cells >= LETHAL, np.ones((3, 3)))[0]
        lengths = [np.hypot(y.stop - y.start, x.stop - x.start) for y, x in find_objects(pieces)]
        walls = (np.array([0, *lengths]) >= SHORTEST * PIXELS)[pieces]
        if walls.all() or not walls.any():
            return None
        x, y = _axes(yaw) @ extent[:, 0]
        return cls(walls * np.int8(LETHAL), size, (float(x), float(y), yaw))

    def pixels(self, points: Floats) -> Floats:
        """(n, 2) points as (column, row), where the first pixel runs from 0 to 1."""
        return np.asarray((points - self.origin[:2]) @ _axes(self.origin[2]) / self.resolution)

    @cached_property
    def walls(self) -> Floats:
        """The (n, 2) middles of the pixels that are walls."""
        pixels = np.argwhere(self.cells)[:, ::-1] + 0.5
        return np.asarray(self.resolution * pixels @ _axes(self.origin[2]).T + self.origin[:2])

    def near_walls(self, points: Floats) -> Bools:
        """Which of the (n, 2) points are within a pixel of the middle of a wall's."""
        pixels = self.pixels(points).T[::-1] - 0.5
        return np.asarray(map_coordinates(self.cells, pixels, order=1, mode="nearest") > 0)

    def state(self) -> dict[str, NDArray[Any]]:
        """The plan, as named arrays."""
        return {"walls": self.cells > 0, "walls_frame": np.array([self.resolution, *self.origin])}

    @classmethod
    def restored(cls, state: Mapping[str, NDArray[Any]]) -> FloorPlan | None:
        """The plan in that state, if it has one."""
        if "walls" not in state:
            return None
        size, x, y, yaw = state["walls_frame"].tolist()
        return cls((state["walls"] > 0) * np.int8(LETHAL), size, (x, y, yaw))


def difference(one: FloorPlan | None, other: FloorPlan | None) -> float:
    """The share of the two plans' walls that only one of them has. A slight shift is ignored."""
    if one is None or other is None:
        return float(one is not other)
    found = np.append(one.near_walls(other.walls), other.near_walls(one.walls))
    return float(1 - found.mean())


def _axes(yaw: float) -> Floats:
    """Columns of the directions in which a grid's rows and columns run."""
    return np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])


def _pooled(cells: NDArray[np.int8], edges: Floats) -> NDArray[np.int8]:
    """For each span between edges, the maximum of the rows whose middles are in it.

    A span that is narrower than a row takes the row that its own middle is in.
    """
    middles = np.floor((edges[:-1] + edges[1:]) / 2)
    starts = np.minimum(np.round(edges[:-1]), middles).clip(0, len(cells)).astype(int)
    stops = np.maximum(np.round(edges[1:]), middles + 1).clip(0, len(cells)).astype(int)
    cells = np.ascontiguousarray(cells)
    return np.array([cells[a:b].max(axis=0, initial=0) for a, b in zip(starts, stops)])
