"""What the state machine asks of the planner, and how the `Explorer` answers."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ssp_explorer.arrays import Point
from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.planning import Explorer, NoGoal
from ssp_explorer.settings import Settings

_FEWEST_LEGS = 3  # of the shortest length, which the planner is always given room for
_AT_REFUGE = 0.2  # of the goal tolerance


@dataclass(frozen=True)
class PlanRequest:
    """Plan from `position`, with `travelled` metres spent, keeping `radius` away from `avoid`."""

    position: Point
    travelled: float
    avoid: tuple[Point, ...] = ()
    radius: float = 0.0
    costmap: Costmap | None = None
    home: Point | None = None  # where the mission is to end, if anywhere
    finish_reason: str | None = None  # why exploring has stopped, if only the way home remains
    range: float = math.inf  # metres that time and battery still allow
    retreat: bool = False  # go back to ground that read well
    refuge: Point | None = None  # the place to go back to; the planner chooses it the first time


@dataclass(frozen=True)
class Plan:
    """The next waypoint and the planned route. Without a waypoint, the robot has got to the end."""

    waypoint: Point | None = None
    route: tuple[Point, ...] = ()
    blocked_reason: str | None = None  # there is no waypoint for now, but the mission goes on
    finish_reason: str | None = None  # exploring has stopped, and any waypoint leads home
    detour: float = 0.0  # metres by which the way home from this leg exceeds a straight line
    refuge: Point | None = None  # where the plan leads, if it is a retreat

    def as_good_as_home(self, position: Point, tolerance: float) -> bool:
        """Whether what is left of the way home is finer than a navigator can drive."""
        gaps = [math.dist(position, point) for point in (self.waypoint, *self.route) if point]
        return self.finish_reason is not None and max(gaps) <= tolerance


def plan_with(explorer: Explorer, settings: Settings, request: PlanRequest) -> Plan:
    """Decide where to go next."""
    here, tolerance = np.array(request.position), settings.goal_tolerance
    explorer.avoid(np.reshape(request.avoid, (-1, 2)), request.radius)
    # A retreat is planned as a way home, to another place.
    refuge = (request.refuge or _refuge(explorer, request, tolerance)) if request.retreat else None
    home = refuge or request.home
    explorer.return_home, explorer.home = home is not None, np.array(home or here)
    explorer.finished = "retreating" if refuge else request.finish_reason
    explorer.home_within = tolerance * (_AT_REFUGE if refuge else 1)
    try:
        # The mission says when time or charge is up, so there is always room for another leg.
        way_home = explorer.distance_home(here)
        reach = max(request.range, way_home + _FEWEST_LEGS * (explorer.min_leg or 0.0))
        explorer.budget = min(settings.budget or math.inf, request.travelled + reach)
        goal = explorer.next_waypoint(here, travelled=request.travelled)
    except NoGoal as error:
        return Plan(blocked_reason=str(error))
    finish_reason = None if refuge else explorer.finished
    if goal is None:
        return Plan(finish_reason=finish_reason, refuge=refuge)
    detour = max(
        0.0,
        way_home - math.dist(here, explorer.home),
        explorer.distance_home(here, goal) - math.dist(goal, explorer.home),
    )
    route = tuple((x, y) for x, y in explorer.plan.tolist())
    return Plan((float(goal[0]), float(goal[1])), route, None, finish_reason, detour, refuge)


def _refuge(explorer: Explorer, request: PlanRequest, tolerance: float) -> Point | None:
    """A place that read well: near the robot, but not at the edge of the blind ground."""
    places = explorer.model.visited(tolerance / 4)
    avoided = np.reshape(request.avoid, (-1, 2))
    places = places[(cdist(places, avoided) > request.radius).all(axis=1)]
    if not len(places):
        return None
    distances = cdist(places, [request.position])[:, 0]
    near = cdist(places, places[[distances.argmin()]])[:, 0] <= 2 * tolerance
    x, y = places[near][distances[near].argmax()].tolist()
    return x, y
