"""Where the simulated robot lives: the field, the walls, and the ways between them."""

from __future__ import annotations

from enum import Enum
from functools import cached_property

import numpy as np
from scipy import ndimage

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.area import Area
from ssp_explorer.planning import NoGoal, Obstacles
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.obstacles import is_free
from ssp_explorer.planning.terrain import Terrain
from ssp_explorer.settings import SettingError, Settings
from ssp_explorer.sim.field import Field
from ssp_explorer.sim.map_file import read_map
from ssp_explorer.sim.settings import SimSettings

TOLERANCE = 0.5  # m along each axis within which a free place stands in for a goal, as in NavFn


class Refusal(Enum):
    """Why the robot will not drive to a goal."""

    OUTSIDE = "the goal is outside the map"
    NO_PATH = "there is no path to the goal"


class World:
    """`field`, stretched over the free space of `obstacles` if there are any.

    `area` is the whole of it. `ground` is what a robot of `radius` can reach from `start`, which
    is by default the free place nearest the lower-left corner.
    """

    def __init__(
        self,
        field: Field,
        obstacles: Obstacles | None = None,
        *,
        radius: float = 0.0,
        start: tuple[float, ...] = (),
    ) -> None:
        self.obstacles = obstacles
        self.radius = 0.0 if obstacles is None else radius
        if obstacles is None:
            self.field, self.area = field, Area.from_flat(field.extent)
        elif area := obstacles.area():
            self.field, self.area = field.stretched(area.bounds), area
        else:
            raise ValueError("the map has no free space: check its 'negate' and 'free_thresh'")
        terrain = Terrain(self.area, obstacles=obstacles, clearance=self.radius)
        self.start: Floats = np.array(start or self.area.bounds[:, 0])
        if not self.field.contains(self.start):
            extent = np.round(self.field.extent, 3).tolist()
            raise SettingError("start", f"a point on the field, which spans {extent}", list(start))
        if obstacles is not None and not start:
            self.start = _around(terrain, _inmost(obstacles, radius)).nearest_free(self.start)
        self.ground = _around(terrain, self.start)
        if obstacles is not None and not self.ground.free(self.start[None])[0]:
            expected = f"a free place on the map, {radius:g} m or more from its walls"
            raise SettingError("start", expected, list(start))

    @classmethod
    def load(cls, settings: SimSettings) -> World:
        """The world whose files `settings` name."""
        obstacles = read_map(settings.map) if settings.map else None
        field = Field.load(settings.field)
        return cls(field, obstacles, radius=settings.radius, start=settings.start)

    def surveyed(self, settings: Settings) -> Ground:
        """The ground that a mission with `settings` can reach."""
        terrain = Terrain(
            Area.from_flat(settings.area) if settings.area else self.area,
            keep_out=settings.zones(),
            obstacles=self.obstacles,
            clearance=settings.clearance,
        )
        return _around(terrain, self.start)

    def way(self, position: Floats, goal: Floats, *, venture: bool = False) -> Floats | Refusal:
        """The corners of the way that a navigator would drive, both ends included.

        With `venture` it may cross unknown cells, as Nav2's does.
        """
        if self.obstacles is None:
            return np.array([position, goal]) if self.field.contains(goal) else Refusal.OUTSIDE
        if not self.obstacles.off_centre(goal[None])[0] < 1:  # NaN too
            return Refusal.OUTSIDE
        ground = self._ventured if venture else self.ground
        end = ground.nearest_free(goal)
        if np.abs(end - goal).max() > TOLERANCE:
            return Refusal.NO_PATH
        return ground.path(position, end)

    @cached_property
    def _ventured(self) -> Ground:
        """What the robot can reach if it takes the map's unknown cells to be free."""
        grid = self.obstacles
        if grid is None or (grid.cells >= 0).all():
            return self.ground
        height, width = grid.cells.shape
        corners = np.array([[0, 0], [width, 0], [width, height], [0, height]])
        whole = Area.from_flat(grid.layout.to_world(corners).ravel())
        terrain = Terrain(whole, obstacles=grid, clearance=self.radius, venture=True)
        return _around(terrain, self.start)


def _around(terrain: Terrain, position: Floats) -> Ground:
    try:
        return terrain.around(position)
    except NoGoal as error:
        raise ValueError(str(error)) from None


def _inmost(obstacles: Obstacles, radius: float) -> Floats:
    """The place farthest from any wall, in the largest region that has room for the robot."""
    free = np.pad(is_free(obstacles.cells), 1)
    room = ndimage.distance_transform_edt(free)[1:-1, 1:-1] * obstacles.resolution
    regions, count = ndimage.label(room > radius)
    if not count:
        raise ValueError(f"the map has no free space for a robot of radius {radius:g} m")
    largest = regions == np.bincount(regions[regions > 0]).argmax()
    row, column = np.unravel_index(np.argmax(room * largest), room.shape)
    return obstacles.layout.to_world(np.array([column, row]) + 0.5)
