"""What the state machine asks of the planner, and how the `Explorer` answers."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ssp_explorer.arrays import Floats, Point
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.curves import goal_on
from ssp_explorer.mission.navigator import Route
from ssp_explorer.planning import Explorer, NoGoal
from ssp_explorer.settings import Settings

_FEWEST_LEGS = 3  # of the shortest length, which the planner is always given room for
_MOST_TURNING = 3 * math.pi  # radians before such legs and on the way home after them
_AT_REFUGE = _AT_SITE = 0.2  # of the goal tolerance
_SIGHTINGS = 32  # places on the approach to a corner from which the next goal is looked for


class Timing(NamedTuple):
    """The seconds that have passed and are left, and the rates at which a route spends them."""

    elapsed: float = 0.0
    left: float = math.inf  # by time and battery
    speed: float = math.inf  # m/s
    turn_rate: float = math.inf  # rad/s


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
    stops_short: float = 0.0  # metres by which the robot missed the last goal that it reached
    heading: float | None = None  # radians, if it is known
    timing: Timing = Timing()
    sampled: int = 0  # spot samples so far
    retreat: bool = False  # go back to ground that read well
    refuge: Point | None = None  # the place to go back to; the planner chooses it the first time
    approach: Point | None = None  # where the robot is, if it is still on its way to `position`
    peers: tuple[tuple[Point, ...], ...] = ()  # the routes that other robots are about to drive

    def on_reaching(self, route: Route) -> PlanRequest:
        """The request that a robot on this route will have at its goal."""
        metres, timing = math.dist(self.position, route.goal), self.timing
        seconds = metres / timing.speed
        return replace(
            self,
            position=route.goal,
            approach=self.position,
            heading=route.heading,
            travelled=self.travelled + metres,
            timing=timing._replace(elapsed=timing.elapsed + seconds, left=timing.left - seconds),
        )


@dataclass(frozen=True)
class Plan:
    """The next waypoint and the planned route. Without a waypoint, the robot has got to the end."""

    waypoint: Point | None = None
    route: tuple[Point, ...] = ()
    blocked_reason: str | None = None  # there is no waypoint for now, but the mission goes on
    finish_reason: str | None = None  # exploring has stopped, and any waypoint leads home
    detour: float = 0.0  # metres by which the way home from this leg exceeds a straight line
    refuge: Point | None = None  # where the plan leads, if it is a retreat
    stretch: tuple[Point, ...] = ()  # all that may be driven without a stop, the waypoint among it
    heading: float | None = None  # radians to arrive with, unless the way there is straight
    at_site: bool = False  # a spot sample is to be taken at the waypoint
    foresight: float = 0.0  # metres before the waypoint, at most, to plan on; with 0 it is a stop
    in_sight: float = math.inf  # metres of the approach from which no obstacle hides the waypoint

    @property
    def finite(self) -> bool:
        """Whether every point is a place. There must be a waypoint."""
        return bool(np.isfinite(np.array([self.waypoint, *self.stretch])).all())

    def as_route(self, start: Point, tolerance: float) -> Route:
        """What a navigator is given, for a robot at `start`. There must be a waypoint."""
        assert self.waypoint
        (x, y), points = self.waypoint, self.stretch or (self.waypoint,)
        heading = math.atan2(y - start[1], x - start[0]) if self.heading is None else self.heading
        # Halving makes sure that no goal can be reached by standing still.
        tolerance = min(tolerance, math.dist(start, self.waypoint) / 2)
        return Route(points, heading, tolerance, points.index(self.waypoint))

    def as_good_as_home(self, position: Point, tolerance: float) -> bool:
        """Whether what is left of the way home is finer than a navigator can drive."""
        gaps = [math.dist(position, point) for point in (self.waypoint, *self.route) if point]
        return self.finish_reason is not None and max(gaps) <= tolerance


def plan_with(explorer: Explorer, settings: Settings, request: PlanRequest) -> Plan:
    """Decide where to go next."""
    here, tolerance = np.array(request.position), settings.goal_tolerance
    explorer.avoid(np.reshape(request.avoid, (-1, 2)), request.radius)
    explorer.set_peers(request.peers)
    # A retreat is planned as a way home, to another place.
    refuge = (request.refuge or _refuge(explorer, request, tolerance)) if request.retreat else None
    home = refuge or request.home
    explorer.return_home, explorer.home = home is not None, np.array(home or here)
    explorer.finished = "retreating" if refuge else request.finish_reason
    explorer.home_within = tolerance * (_AT_REFUGE if refuge else 1)
    explorer.sampled = request.sampled
    try:
        way_home = explorer.distance_home(here)
        _set_timing(explorer, request.timing, way_home)
        stretch = explorer.next_route(
            here,
            request.heading,
            request.timing.elapsed,
            request.travelled,
            arrived=request.approach is None,
        )
    except NoGoal as error:
        return Plan(blocked_reason=str(error))
    finish_reason = None if refuge else explorer.finished
    if stretch is None:
        return Plan(finish_reason=finish_reason, refuge=refuge)
    index, heading = 1, None
    if radius := explorer.turning_radius:
        workspace = Workspace(explorer.area, explorer.keep_out)
        index, heading = goal_on(np.vstack([here, stretch]), radius, explorer.max_leg, workspace)
    points, site = _points(stretch), None if explorer.finished else explorer.site
    goal = points[index - 1]
    detour = max(
        0.0,
        way_home - math.dist(here, explorer.home),
        explorer.distance_home(here, goal) - math.dist(goal, explorer.home),
    )
    return Plan(
        goal,
        _points(explorer.plan),
        finish_reason=finish_reason,
        detour=detour,
        refuge=refuge,
        stretch=points,
        heading=heading,
        at_site=site is not None and math.dist(goal, site) <= _AT_SITE * tolerance,
        foresight=0.0 if refuge else explorer.foresight(goal),
        in_sight=_in_sight(explorer, request, goal),
    )


def _in_sight(explorer: Explorer, request: PlanRequest, goal: Point) -> float:
    if not (request.approach and request.costmap):
        return math.inf
    starts = np.linspace(request.position, request.approach, _SIGHTINGS)
    clear = np.logical_and.accumulate(explorer.in_sight(starts, goal))
    return math.inf if clear.all() else math.dist(starts[max(clear.sum() - 1, 0)], starts[0])


def _set_timing(explorer: Explorer, timing: Timing, way_home: float) -> None:
    """The mission says when time or charge is up, so there is always room for another leg."""
    explorer.speed, explorer.turn_rate = timing.speed, timing.turn_rate
    metres = way_home + _FEWEST_LEGS * (explorer.min_leg or 0.0)
    least = metres / timing.speed + _MOST_TURNING / timing.turn_rate
    explorer.time_limit = timing.elapsed + max(timing.left, least)


def _points(points: Floats) -> tuple[Point, ...]:
    return tuple((x, y) for x, y in points.tolist())


def _refuge(explorer: Explorer, request: PlanRequest, tolerance: float) -> Point | None:
    """A place that read well: near the robot, but not at the edge of the blind ground.

    The goal lies as far beyond it as the robot stops short, so that the sensor does get there.
    """
    places = explorer.model.visited(tolerance / 4)
    avoided = np.reshape(request.avoid, (-1, 2))
    places = places[(cdist(places, avoided) > request.radius).all(axis=1)]
    if not len(places):
        return None
    distances = cdist(places, [request.position])[:, 0]
    near = cdist(places, places[[distances.argmin()]])[:, 0] <= 2 * tolerance
    place, distance = places[near][distances[near].argmax()], distances[near].max()
    beyond = (place - request.position) * request.stops_short / max(distance, tolerance)
    x, y = (place + beyond).tolist()
    return x, y
