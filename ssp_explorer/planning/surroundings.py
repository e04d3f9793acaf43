"""What is known of the obstacles, in a grid that may grow or roll along with the robot."""

from collections.abc import Sequence

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.area import Area
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.obstacles import Obstacles
from ssp_explorer.planning.terrain import Terrain

CENTRED = 0.25  # of the way to the grid's edge; a rolling grid keeps the robot within this
NEAR = 1.0  # metres from a place that count as there
REACH = 0.85  # of the way to a rolling grid's edge, at most, for a goal


class Surroundings:
    """A fixed or growing map is trusted: only its known free space is visited.

    A rolling costmap shows only what is near, so routes go beyond it, and goals stay within it.
    """

    def __init__(self) -> None:
        self._keep_out: Sequence[Area] = ()
        self._clearance = 0.0
        self._obstacles: Obstacles | None = None
        self._terrain: Terrain | None = None
        self._has_rolled = False
        self._has_strayed = False  # the robot has been away from the grid's centre
        self._has_grown = False  # a grid has had more known cells than the one before

    def bar(self, keep_out: Sequence[Area], clearance: float) -> None:
        """Take the keep-out zones, and the clearance from them and from obstacles."""
        self._keep_out, self._clearance, self._terrain = keep_out, clearance, None

    def update(self, obstacles: Obstacles | None) -> None:
        """Take the latest grid."""
        old = self._obstacles
        if old != obstacles:
            if old and obstacles and old.origin[2] == obstacles.origin[2]:
                shift = np.hypot(*np.subtract(old.origin, obstacles.origin)[:2])
                alike = old.cells.shape == obstacles.cells.shape
                self._has_rolled = alike and (self._has_rolled or shift > 0.9 * old.resolution)
            if old and obstacles:
                self._has_grown |= bool((obstacles.cells >= 0).sum() > (old.cells >= 0).sum())
            self._obstacles, self._terrain = obstacles, None

    @property
    def growing(self) -> Obstacles | None:
        """The grid, if it is a map that has grown and that routes keep to."""
        trusted = self._terrain is not None and not self._terrain.venture
        return self._obstacles if self._has_grown and trusted and not self._has_rolled else None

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

    def window(self, here: Floats) -> tuple[float, float]:
        """The metres that a goal may lie from a rolling grid's centre, and the grid's diagonal."""
        if (grid := self._rolling(here)) is None:
            return np.inf, np.inf
        sides = np.multiply(grid.cells.shape, grid.resolution)
        return float(REACH * sides.min() / 2), float(np.hypot(*sides))

    def within_grid(self, stops: Floats, here: Floats) -> Floats:
        """The first of the (n, 2) stops, as far as a navigator's costmap can take them."""
        if (grid := self._rolling(here)) is None:
            return stops
        stops = stops[np.logical_and.accumulate(grid.off_centre(stops) <= REACH)]
        known = grid.known_free(stops)
        return np.asarray(stops[known] if known[len(stops) // 4 :].any() else stops)

    def cut_off(self, area: Area, wanted: Floats, nearest: Floats) -> bool:
        """Whether obstacles alone keep the robot, which can get to `nearest`, from `wanted`."""
        barred = any(zone.contains(wanted)[0] for zone in self._keep_out)
        far = np.linalg.norm(wanted - nearest) > max(NEAR + 2 * self._clearance, area.side / 50)
        return bool(far and self._obstacles and area.contains(wanted)[0] and not barred)

    def _rolling(self, here: Floats) -> Obstacles | None:
        """The grid, if routes go beyond it and it has the robot at its centre."""
        grid = self._obstacles
        if grid is None or self._terrain is None or not self._terrain.venture:
            return None
        return grid if grid.off_centre(here[None])[0] < CENTRED else None
