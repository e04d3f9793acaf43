"""The Explorer of a mission, kept in step with an area and a costmap that may come late."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from ssp_explorer.arrays import Floats
from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.locator import Reading
from ssp_explorer.mission.maps import Mapper, Maps
from ssp_explorer.mission.ports import Plan, PlanRequest
from ssp_explorer.mission.poses import Point
from ssp_explorer.mission.sensor import Sensor
from ssp_explorer.mission.state import Checkpoint
from ssp_explorer.planning import Area, NoGoal
from ssp_explorer.settings import Settings

_FEWEST_LEGS = 3  # of the shortest length, which the planner is always given room for
_AT_REFUGE = 0.2  # of the goal tolerance


class Survey:
    """Every call may be slow, and all must come from one thread.

    `area` is the one that was given. Failing that, it bounds all the free space seen so far.
    """

    def __init__(self, settings: Settings, area: Area, *, given: bool) -> None:
        self.area = area
        self.changed = True  # since the last snapshot
        self._settings, self._sensor = settings, Sensor(settings)
        self._explorer = settings.make_explorer(area)
        self._explorer.known_only = not given
        self._mapper = Mapper(area, settings.grid_size)
        self._costmap: Costmap | None = None
        self._strayed = False

    @classmethod
    def restored(cls, settings: Settings, checkpoint: Checkpoint) -> Survey:
        """The survey that the checkpoint was taken of."""
        survey = cls(settings, checkpoint.area, given=checkpoint.given)
        survey._explorer.model.restore(checkpoint.arrays)
        return survey

    def checkpoint(self) -> Checkpoint:
        """A copy of all that is worth saving."""
        return Checkpoint(self._explorer.model.state(), self.area, not self._explorer.known_only)

    @property
    def outgrown(self) -> bool:
        """Whether the last readings lie beyond an area that a newer costmap could extend."""
        return self._strayed and self._explorer.known_only

    def set_area(self, area: Area) -> None:
        """Survey this area from now on, whatever the costmap shows."""
        self._explorer.known_only = False
        if not np.array_equal(area.vertices, self.area.vertices):
            self._cover(area)

    def set_costmap(self, costmap: Costmap) -> None:
        """Plan around this grid from now on. With no given area, take in its free space too."""
        if costmap == self._costmap:
            return
        obstacles = costmap.obstacles()
        self._explorer.set_obstacles(obstacles)
        free = obstacles.area() if self._explorer.known_only else None
        if free is not None and not self.area.contains(free.vertices).all():
            # Never shrinking keeps the map of the ground that a rolling costmap has left behind.
            corners = np.vstack([self.area.vertices, free.vertices])
            self._cover(Area.from_flat([corners.min(axis=0), corners.max(axis=0)]))
        self._costmap = costmap

    def configure(self, settings: Settings, zones: Sequence[Area]) -> None:
        """Take the live settings, and all the keep-out zones."""
        self._settings, self.changed = settings, True
        settings.retune(self._explorer)
        self._explorer.set_keep_out(zones, settings.clearance)

    def observe(self, readings: list[Reading]) -> None:
        """Give readings to the model."""
        if readings:
            rows = np.array(readings)
            self._explorer.observe(rows[:, :2], rows[:, 2], times=rows[:, 3])
            self.changed, self._strayed = True, not self.area.contains(rows[:, :2]).all()

    def plan(self, request: PlanRequest) -> Plan:
        """Decide where to go next."""
        explorer, self.changed = self._explorer, True
        if explorer.known_only and self._costmap is None:  # as when a mission has been resumed
            return Plan(obstacle="there is no area, and no costmap to show the free space")
        here, settings = np.array(request.position), self._settings
        explorer.avoid(np.array(request.avoid).reshape(-1, 2), request.radius)
        refuge = request.retreat and (request.refuge or self._refuge(request)) or None
        home = refuge or request.home
        explorer.return_home, explorer.home = home is not None, np.array(home or here)
        explorer.finished = "retreating" if refuge else request.ending
        explorer.home_within = settings.goal_tolerance * (_AT_REFUGE if refuge else 1)
        try:
            # The mission says when time or charge is up, so there is always room for another leg.
            least = explorer.distance_home(here) + _FEWEST_LEGS * (explorer.min_leg or 0.0)
            reach = request.travelled + max(request.range, least)
            explorer.budget = min(settings.budget or math.inf, reach)
            goal = explorer.next_waypoint(here, travelled=request.travelled)
        except NoGoal as error:
            return Plan(obstacle=str(error))
        ending = None if refuge else explorer.finished
        if goal is None:
            return Plan(ending=ending, refuge=refuge)
        route = tuple((x, y) for x, y in explorer.plan.tolist())
        detours = (
            explorer.distance_home(here, p) - math.dist(p, explorer.home) for p in (here, goal)
        )
        waypoint = float(goal[0]), float(goal[1])
        return Plan(waypoint, route, ending=ending, detour=max(0.0, *detours), refuge=refuge)

    def note_blind(self, points: Floats) -> None:
        """Tell the planner of (n, 2) places at which the sensor gave no valid reading."""
        self._explorer.observe(points, np.full(len(points), np.nan))

    def snapshot(self, home: Point | None = None) -> Maps:
        """A copy of the maps."""
        maps, self.changed = self._mapper.snapshot(self._explorer, self._sensor, home), False
        return maps

    def _refuge(self, request: PlanRequest) -> Point | None:
        """A place that read well: near the robot, but not at the edge of the blind ground."""
        tolerance, avoided = self._settings.goal_tolerance, np.reshape(request.avoid, (-1, 2))
        places = self._explorer.model.visited(tolerance / 4)
        places = places[(cdist(places, avoided) > request.radius).all(axis=1)]
        if not len(places):
            return None
        distances = cdist(places, [request.position])[:, 0]
        near = cdist(places, places[[distances.argmin()]])[:, 0] <= 2 * tolerance
        x, y = places[near][distances[near].argmax()].tolist()
        return x, y

    def _cover(self, area: Area) -> None:
        self._explorer.set_area(area)
        self._settings.retune(self._explorer)
        self._mapper = Mapper(area, self._settings.grid_size)
        self.area, self.changed = area, True
