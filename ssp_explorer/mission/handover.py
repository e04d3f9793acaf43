"""Driving without a stop: the next leg is planned on the way, and replaces the goal early."""

from __future__ import annotations

import math
from collections import deque
from concurrent.futures import Future

from shapely.geometry import MultiPoint, Polygon

from ssp_explorer.arrays import Point
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.goal_monitor import GoalMonitor
from ssp_explorer.mission.navigator import GoalStatus, Navigator, Route
from ssp_explorer.mission.plans import Plan
from ssp_explorer.settings import Settings

REACTION = 1.5  # seconds that a navigator may take to act on a new goal; Nav2 replans at 1 Hz
MOST_IGNORED = 3  # goals in a row, after which the navigator is taken not to allow preemption
_PLANS = 20  # by the slowest of which the next is timed


class Handover:
    """Call `begin` with each goal. While it is under way, ask `due` and then `ready`."""

    def __init__(self, navigator: Navigator) -> None:
        self._navigator = navigator
        self._foresight = 0.0  # of the goal under way
        self._passed: Point | None = None  # the goal that it has replaced
        self._next: Future[Plan] | None = None
        self._terms: tuple[Settings, Workspace] | None = None  # under which that was asked for
        self._asked_at: float | None = None  # until it has been seen to be done
        self._planning: deque[float] = deque([REACTION], maxlen=_PLANS)  # seconds
        self._ignored = 0

    @property
    def given_up(self) -> bool:
        """Whether the robot stops at each goal, as its navigator ignores preemption."""
        return self._ignored >= MOST_IGNORED

    def begin(self, foresight: float, passed: Point | None) -> None:
        """A goal has been sent, in place of `passed` if that was still under way."""
        self._foresight, self._passed, self._next = foresight, passed, None

    def reached(self, now: float) -> None:
        """The robot has got to the goal, or has passed it."""
        self._time_plan(now)  # If that is not done yet, the next must be begun sooner.
        if self._passed:
            self._ignored = 0

    def ignored(
        self, now: float, status: GoalStatus, monitor: GoalMonitor, position: Point
    ) -> bool:
        """Whether the goal has ended because it came as a preemption, and must be sent again.

        If the old path ends before Nav2 has replanned, the new goal reports that success. Other
        servers may turn a second goal down.
        """
        if self._passed is None:
            return False
        if status is GoalStatus.SUCCEEDED:
            near = max(math.dist(position, self._passed), monitor.route.tolerance)
            behind = math.dist(position, monitor.route.goal) > near
            ignored = behind or not monitor.confirms_arrival(position)
        else:
            refused = status in (GoalStatus.REJECTED, GoalStatus.ABORTED)
            ignored = refused and now - monitor.started < REACTION
        if ignored:
            self._ignored, self._passed = self._ignored + 1, None
        return ignored

    def due(self, settings: Settings, workspace: Workspace, left: float, speed: float) -> bool:
        """Whether to plan the next leg now, `left` metres from the goal.

        That is as late as it can be, so that the plan has all the readings that it can have.
        """
        if self.given_up or settings.dwell or settings.samples:
            return False
        if not (left < self._foresight and self._navigator.hands_over and speed < math.inf):
            return False
        asked = self._next is not None and self._terms == (settings, workspace)
        return not asked and left <= _lead(settings, speed) + speed * max(self._planning)

    def expect(
        self, now: float, settings: Settings, workspace: Workspace, plan: Future[Plan]
    ) -> None:
        """Take the plan that has been asked for from the goal."""
        self._next, self._terms, self._asked_at = plan, (settings, workspace), now

    def ready(
        self,
        now: float,
        settings: Settings,
        workspace: Workspace,
        monitor: GoalMonitor,
        position: Point,
        speed: float,
    ) -> Plan | None:
        """The plan to go on with, if the robot may leave its goal for that now.

        Any plan that is not taken up is made again when the robot has arrived.
        """
        if not (self._next and self._next.done() and self._terms == (settings, workspace)):
            return None
        self._time_plan(now)
        if self._next.cancelled() or self._next.exception():
            return None
        plan, goal, tolerance = self._next.result(), monitor.route.goal, settings.goal_tolerance
        if plan.waypoint is None or not plan.finite:
            return None
        if any(plan.as_good_as_home(place, tolerance) for place in (goal, position)):
            return None
        left = math.dist(position, goal)
        if left > min(_lead(settings, speed), math.dist(monitor.start, goal) / 2):
            return None
        if (self._navigator.remaining() or 0.0) > left + tolerance:  # A wall is in between.
            return None
        # A navigator that shows its paths finds its own way round obstacles.
        if left > plan.in_sight and self._navigator.path() is None:
            return None
        route = plan.as_route(position, tolerance)
        return plan if _may_cut(workspace, position, goal, route) else None

    def _time_plan(self, now: float) -> None:
        if self._next and self._asked_at is not None:
            self._planning.append(now - self._asked_at)
        self._asked_at = None


def _lead(settings: Settings, speed: float) -> float:
    """The metres before a goal at which the next one replaces it."""
    return max(settings.goal_tolerance, REACTION * speed)


def _may_cut(workspace: Workspace, position: Point, corner: Point, route: Route) -> bool:
    """The robot may turn anywhere before the corner, so all of the ground between must be free."""
    between = MultiPoint([corner, *route.way_from(position).tolist()]).convex_hull
    zones = (Polygon(zone.vertices) for zone in workspace.zones)
    return (
        Polygon(workspace.area.vertices).covers(between)
        and all(zone.distance(between) > workspace.clearance for zone in zones)
        and route.allowed_in(workspace, position)
    )
