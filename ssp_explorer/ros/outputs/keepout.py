"""The area and the keep-out zones as a mask for Nav2's keep-out filter.

The filter raises each costmap cell to the mask's value, and overwrites unknown cells with any value
but -1. So open ground is -1: a 0 would declare unexplored space free. It does not inflate, so each
barrier gets a slope of rising cost here, which keeps paths off it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from ssp_explorer.arrays import Point
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.grid import MapGrid

OPEN, COSTLY, BARRED = -1, 80, 100

# In metres.
MARGIN = 1.0  # from the area to the fence, so that a footprint on the edge does not touch it
REACH = 0.5  # of a footprint from the robot's centre, and the width of the slope round a zone
_CLEAR = 0.75  # from a barrier that has been lowered for the robot, before it is raised again
_BORDER = 10.0  # round the area at least; a quarter of its longer side if that is more
_FINEST = 0.05

_LONGEST_SIDE = 700  # cells, which keeps a mask under 0.5 MB


class KeepOutMask:
    """Bars the zones, and the ground outside the area, but never the ground under the robot.

    Nav2 can neither plan from a barred cell nor drive with its footprint on one. So a barrier that
    would trap the robot is only costly until the robot is clear of it. A corridor through it would
    not do, as a wall may stand in the corridor.
    """

    def __init__(self) -> None:
        self._shapes: list[Area] = []  # the area, then the zones
        self._lowered: list[bool] = []  # for each of them
        self._fenced = True
        self._placed = False  # whether the robot has been seen since the shapes changed

    def update(
        self,
        area: Area,
        zones: Sequence[Area],
        position: Point | None,
        home: Point | None = None,
        fenced: bool = True,
    ) -> bool:
        """Return whether the mask has changed. Give `home` once the robot may be heading there."""
        shapes = [area, *zones]
        changed = fenced != self._fenced or not _same(shapes, self._shapes)
        self._shapes, self._fenced = shapes, fenced
        if changed:
            self._lowered, self._placed = [True] + [False] * len(zones), False
        before = list(self._lowered)
        if position is not None:
            self._make_room(position)
        if not fenced or (home is not None and MARGIN - _outside(area, home) <= REACH):
            self._lowered[0] = True
        return changed or self._lowered != before

    def draw(self) -> tuple[MapGrid, NDArray[np.int8]]:
        """The mask's grid, and its cells with shape (height, width)."""
        (area, *zones), (fence_lowered, *zones_lowered) = self._shapes, self._lowered
        grid = _grid(area)
        cost = np.zeros((grid.height, grid.width))
        if self._fenced:
            # Less a cell's diagonal, so that the margin holds however coarse the cells are.
            gap = (distance_transform_edt(~grid.touched_by(area)) - math.sqrt(2)) * grid.resolution
            beyond = COSTLY if fence_lowered else BARRED
            cost = np.where(gap > MARGIN, beyond, COSTLY * gap / MARGIN)
        covered, barred = np.zeros((2, *cost.shape), dtype=bool)
        for zone, lowered in zip(zones, zones_lowered, strict=True):
            cells = grid.touched_by(zone)
            covered |= cells
            if not lowered:
                barred |= cells
        if covered.any():
            gap = distance_transform_edt(~covered) * grid.resolution
            cost = np.where(barred, BARRED, np.maximum(cost, COSTLY * (1 - gap / REACH)))
        return grid, np.where(cost < 1, OPEN, cost).astype(np.int8)

    def _make_room(self, position: Point) -> None:
        area, *zones = self._shapes
        spill = math.sqrt(2) * _grid(area).resolution if zones else 0.0  # of a zone's cells
        gaps = [MARGIN - _outside(area, position)]
        gaps += [_outside(zone, position) - spill for zone in zones]
        for index, gap in enumerate(gaps):
            # A zone must hold against a robot that drives up to it, but not one that it lands on.
            near = 0.0 if index and self._placed else REACH
            self._lowered[index] = gap < _CLEAR if self._lowered[index] else gap <= near
        self._placed = True


def _same(some: Sequence[Area], others: Sequence[Area]) -> bool:
    return len(some) == len(others) and all(
        one is other or np.array_equal(one.vertices, other.vertices)
        for one, other in zip(some, others, strict=True)
    )


def _outside(shape: Area, point: Point) -> float:
    """Metres from `point` to the shape, or to a box round it if that is far away anyway."""
    to_box = float(np.maximum(shape.bounds[:, 0] - point, point - shape.bounds[:, 1]).max())
    if to_box > _BORDER:
        return to_box
    return 0.0 if shape.contains([point])[0] else float(shape.depth(np.array([point]))[0])


def _grid(area: Area) -> MapGrid:
    spans = np.diff(area.bounds)[:, 0]
    border = max(_BORDER, spans.max() / 4)
    # The message holds the resolution in single precision.
    resolution = float(np.float32(max(_FINEST, (spans.max() + 2 * border) / _LONGEST_SIDE)))
    width, height = np.rint((spans + 2 * border) / resolution).astype(int).tolist()
    left, bottom = (area.bounds[:, 0] - border).tolist()
    return MapGrid((left, bottom), resolution, width, height)
