"""What is known of the obstacles, in a grid that may grow or roll along with the robot."""

from collections.abc import Sequence

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.planning import routes
from ssp_explorer.planning.area import Area
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.obstacles import Obstacles
from ssp_explorer.planning.terrain import Terrain

CENTRED = 0.25  # of the way to the grid's edge; a rolling grid keeps the robot within this
REACH = 0.85  # of the way to a rolling grid's edge, at most, for a goal


class Surroundings:
    """A fixed or growing map is trusted: only its known free space is visited.

    A rolling costmap shows only what is near, so routes go beyond it, and goals stay within it.
    """

    def __init__(self, keep_out: Sequence[Area], clearance: float) -> None:
        self._keep_out, self._clearance = keep_out, clearance
        self._obstacles: Obstacles | None = None
        self._terrain: Terrain | None = None
        self._has_rolled = False
        self._has_strayed = False  # the robot has been away from the grid's centre

    def update(self, obstacles: Obstacles | None) -> None:
        """Take the latest grid."""
        old = self._obstacles
        if old != obstacles:
            if old and obstacles and old.origin[2] == obstacles.origin[2]:
                shift = np.hypot(*np.subtract(old.origin, obstacles.origin)[:2])
                alike = old.cells.shape == obstacles.cells.shape
                self._has_rolled = alike and (self._has_rolled or shift > 0.9 * old.resolution)
            self._obstacles, self._terrain = obstacles, None

    def ground(self, area: Area, here: Floats, *, known_only: bool) -> Ground:
        """The ground within reach of `here`."""
        grid, terrain, venture = self._obstacles, self._terrain, False
        if grid and not known_only:
            centred = bool(grid.off_centre(here[None])[0] < CENTRED)
            self._has_strayed |= not centred
            rolls = (centred and self._has_rolled) or not self._has_strayed
            venture = (
                rolls and bool((grid.off_centre(area.vertices) > 1.01).any())
            ) or not grid.area()
        if terrain is None or terrain.area is not area or terrain.venture != venture:
            self._terrain = terrain = Terrain(
                area,
                keep_out=self._keep_out,
                obstacles=grid,
                clearance=self._clearance,
                venture=venture,
            )
        return terrain.around(here)

    def within_grid(self, ground: Ground, way: Floats) -> Floats:
        """The end of the way, or the last place on it that a navigator's costmap can take."""
        grid = self._obstacles
        if grid is None or self._terrain is None or not self._terrain.venture:
            return np.array(way[-1])
        points = routes.resampled(way, grid.resolution * min(grid.cells.shape) / 50)
        points = points[np.logical_and.accumulate(grid.off_centre(points) <= REACH)]
        points = points[ground.free(points)]
        if not len(points):
            raise NoGoal("the way ahead has no free ground within the costmap")
        known = np.flatnonzero(grid.known_free(points))
        return np.array(points[known[-1] if len(known) and known[-1] > len(points) / 4 else -1])
