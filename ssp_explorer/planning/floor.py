"""A building's floor: the known free space of a costmap, and how much of it is left unseen."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.grid import filled
from ssp_explorer.model import FieldModel
from ssp_explorer.model.floor_plan import Costmap
from ssp_explorer.planning.obstacles import INSCRIBED, LETHAL, Layout, Obstacles, is_free
from ssp_explorer.planning.rasters import grown, pooled
from ssp_explorer.planning.unseen import WIDEST_GAP

OFF_THE_GRID = 0.02  # of the track, beyond which a costmap is only a window on the site
PIXELS = 400  # to a side, at most, on which gaps are measured
NOTABLE = 0.01  # of the floor; less is only corners and specks
TRACK_CELLS = 100  # to a side


class UnseenFloor(NamedTuple):
    """The floor that is more than `reach` metres from the track, by any way through free space."""

    area: float  # square metres
    floor: float  # those of all the floor
    reach: float
    cells: Obstacles  # that are free where the floor is unseen


class Floor:
    """The floor that the `obstacles` show in an area, and the (n, 2) places of a track over it."""

    def __init__(self, obstacles: Obstacles, area: Area, track: Floats) -> None:
        self.obstacles, self._area, self._track = obstacles, area, track

    @classmethod
    def of(cls, model: FieldModel, area: Area) -> Floor | None:
        """The floor in the model's costmap, if it has one that shows the whole site.

        A costmap that rolls along with the robot does not: it has left some of the track behind.
        """
        if (costmap := model.costmap) is None:
            return None
        track, grid = model.visited(model.side / TRACK_CELLS), _cropped(costmap, area)
        cells = _layout(costmap).to_cells(track)
        beyond = ((cells < 0) | (cells > costmap.cells.shape[::-1])).any(axis=1)
        if beyond.sum() > OFF_THE_GRID * len(track) or not is_free(grid.cells).any():
            return None
        return cls(grid, area, track)

    def holds(self, points: Floats) -> Bools:
        """Which of the (n, 2) points are on the floor, and in the area."""
        return self._area.surveyed(points) & self.obstacles.known_free(points)

    def unseen(self) -> UnseenFloor:
        """The floor that the track never came near."""
        layout, step, passable, within = self._pixels
        total = (is_free(self.obstacles.cells[::step, ::step]) & within).sum() * layout.size**2
        reach = max(WIDEST_GAP * np.sqrt(total), 2 * layout.size)
        near = _near(passable, layout.to_cells(self._track), reach / layout.size)
        unseen, count = passable & within & ~near, max((passable & within).sum(), 1)
        grid = Obstacles(np.where(unseen, 0, -1), layout.size, (*layout.corner, layout.yaw))
        return UnseenFloor(float(total * unseen.sum() / count), float(total), float(reach), grid)

    def openings(self, clearance: float) -> Floats:
        """The (n, 2) middles of the edges at which the track's floor meets unmapped space.

        Only those count that a robot could get to and through, with that clearance from the walls.
        """
        layout, step, passable, within = self._pixels
        cells = self.obstacles.cells
        gap = max(clearance / layout.size, 1.0)
        barred = grown(pooled(cells >= LETHAL, step), gap) | pooled(cells == INSCRIBED, step)
        # The specks between a lidar's rays hide no floor.
        unknown = ~grown(pooled(cells >= 0, step), gap)
        near_unknown = grown(grown(unknown & within, gap) & ~barred, gap)
        parts = ndimage.label(within & passable & ~barred & ~near_unknown)[0]
        driven = parts[_near(passable, layout.to_cells(self._track), 2 * gap)]
        edges = np.isin(parts, driven[driven > 0]) & grown(near_unknown, 0.5)
        labels, count = ndimage.label(edges, np.ones((3, 3)))
        middles = ndimage.center_of_mass(edges, labels, range(1, count + 1))
        return layout.to_world(np.reshape(middles, (-1, 2))[:, ::-1] + 0.5)

    @cached_property
    def _pixels(self) -> tuple[Layout, int, Bools, Bools]:
        """Blocks of a number of cells, those with floor and no wall, and those in the area."""
        cells, fine = self.obstacles.cells, self.obstacles.layout
        step = int(np.ceil(np.sqrt(cells.size) / PIXELS))
        layout = Layout(fine.corner, fine.yaw, step * fine.size)
        passable = pooled(is_free(cells), step) & ~pooled(cells >= INSCRIBED, step)
        return layout, step, passable, filled(layout.to_cells(self._area.vertices), passable.shape)


def left_unseen(area: float, floor: float, frontiers: int) -> str:
    """In words, the square metres of the `floor` that are unseen, and the frontiers, if any."""
    parts = []
    if area > NOTABLE * floor:
        metres = f"{area:,.0f} of {floor:,.0f}" if area >= 10 else f"{area:.2g} of {floor:.0f}"
        parts.append(f"the track never came near {metres} m^2 of known floor ({area / floor:.0%})")
    if frontiers:
        openings = "1 opening leads" if frontiers == 1 else f"{frontiers} openings lead"
        parts.append(f"{openings} into unmapped space")
    return f"floor is left unseen: {', and '.join(parts)}" if parts else ""


def _layout(costmap: Costmap) -> Layout:
    return Layout(costmap.origin[:2], costmap.origin[2], costmap.resolution)


def _cropped(costmap: Costmap, area: Area) -> Obstacles:
    """The cells round the area, and at least one."""
    layout, last = _layout(costmap), np.array(costmap.cells.shape[::-1]) - 1
    corners = layout.to_cells(area.vertices).clip(0, last).astype(int)
    low, high = corners.min(axis=0), corners.max(axis=0) + 1
    cells = costmap.cells[low[1] : high[1], low[0] : high[0]]
    return Obstacles(cells, layout.size, (*layout.to_world(low), layout.yaw))


def _near(passable: Bools, places: Floats, reach: float) -> Bools:
    """The cells within `reach` cells of one of the (n, 2) places, through passable ones."""
    height, width = passable.shape
    near = np.zeros(passable.shape, dtype=bool)
    x, y = places[((places >= 0) & (places < (width, height))).all(axis=1)].astype(int).T
    near[y, x] = True
    # Steps to four and to eight neighbours in turn reach an octagon, which is nearly a circle.
    for step in range(round(reach)):
        beside = near.copy()
        beside[:, 1:] |= near[:, :-1]
        beside[:, :-1] |= near[:, 1:]
        source = beside & passable if step % 2 else near
        beside[1:] |= source[:-1]
        beside[:-1] |= source[1:]
        near = beside & passable
    return near
