"""The mission's state machine: when a goal may be sent, and what follows from its outcome."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum

from ssp_explorer.mission.failures import LONGEST_PAUSE, Failures
from ssp_explorer.mission.ports import Goal, Navigator, Plan, Planner, PlanRequest, Status
from ssp_explorer.mission.poses import Point
from ssp_explorer.planning import Area
from ssp_explorer.settings import Settings

# Deadlines, in seconds.
PLAN_WITHIN = 60.0
ACKNOWLEDGE_WITHIN = 5.0
ARRIVE_WITHIN = 1.0  # for the pose to catch up with a navigator's report of success
SUGGEST_EVERY = 5.0

_SPENT = "the budget is spent"
_PROGRESS_STEP = 0.1  # of the goal's tolerance
_AVOID_RADIUS = (0.05, 0.15)  # limits, in sides of the area


class State(Enum):
    """What the robot is doing."""

    WAITING = "waiting"  # for an area, a pose, a sensor, the costmap or the navigator
    PAUSED = "paused"
    PLANNING = "planning"
    DRIVING = "driving"
    ARRIVING = "arriving"  # the navigator reported success, and the pose has yet to agree
    RETRYING = "retrying"  # pausing after a failed goal
    BLOCKED = "blocked"  # no goal is on offer, but there is budget left
    FINISHED = "finished"


@dataclass(frozen=True)
class Situation:
    """What the inputs say at one moment."""

    now: float
    position: Point | None  # None unless the pose is fresh
    sensor_live: bool
    odometer: float  # metres, from any starting figure
    costmap_awaited: bool = False  # there is one, but it cannot be used yet


@dataclass
class _Leg:
    goal: Goal
    started: float
    nearest: float  # the smallest distance to the goal so far
    progressed: float  # when that last shrank


class Mission:
    """Call `step` often. Every state that waits for an answer has a deadline."""

    def __init__(self, settings: Settings, planner: Planner, navigator: Navigator) -> None:
        self.paused = settings.paused
        self.state = State.WAITING
        self.reason = "starting"
        self.ending: str | None = None  # why exploring has stopped; the way home may remain
        self.route: tuple[Point, ...] = ()
        self.travelled = 0.0  # metres since the first goal
        self.goals_sent = self.goals_reached = self.goals_failed = 0
        self._settings = settings
        self._planner = planner
        self._navigator = navigator
        self._failures = Failures()
        self._leg: _Leg | None = None
        self._now = -math.inf
        self._deadline = math.inf
        self._odometer = 0.0
        self._position: Point | None = None

    @property
    def area(self) -> Area | None:
        """Where goals may lie."""
        return self._planner.area

    @property
    def goal(self) -> Goal | None:
        """The goal being pursued."""
        return self._leg.goal if self._leg else None

    def step(self, situation: Situation) -> None:
        """Advance to `situation.now`."""
        jumped_back = situation.now < self._now
        self._absorb(situation)
        if self.state is State.FINISHED:
            return
        if self._spent and not self._settings.return_home:
            self.finish(_SPENT)
        elif self.paused:
            self._halt(State.PAUSED, "autostart is not true")
        elif jumped_back:
            self._halt(State.WAITING, "the clock jumped back")
        elif self.area is None:
            self._halt(State.WAITING, "no area")
        elif situation.position is None:
            self._halt(State.WAITING, "no fresh pose")
        elif not situation.sensor_live:
            self._halt(State.WAITING, "no live sensor")
        elif situation.costmap_awaited:
            self._halt(State.WAITING, "no usable costmap")
        elif problem := self._navigator.problem():
            self._halt(State.WAITING, problem)
        else:
            self._advance(self.area, situation.position)

    def finish(self, reason: str) -> None:
        """Cancel the goal, and send no more."""
        self.ending = self.ending or reason
        self._halt(State.FINISHED, reason)

    @property
    def _spent(self) -> bool:
        return 0 < self._settings.budget <= self.travelled

    def _absorb(self, situation: Situation) -> None:
        if self.goals_sent and self.state is not State.FINISHED:
            self.travelled += situation.odometer - self._odometer
        self._odometer = situation.odometer
        self._position = situation.position or self._position
        self._now = situation.now

    def _advance(self, area: Area, position: Point) -> None:
        if self._leg and not self._inside(self._leg.goal.point):
            self._halt(State.WAITING, "the area changed")
        elif self._leg and self._spent and not self.ending:
            self._drop_leg()  # The next plan leads home, however far over the budget that is.
            self._plan(area, position)
        elif self._leg:
            self._supervise(area, position, self._leg)
        elif self.state is State.PLANNING:
            self._await_plan(area, position)
        elif self.state in (State.WAITING, State.PAUSED) or self._now >= self._deadline:
            self._plan(area, position)

    def _plan(self, area: Area, position: Point) -> None:
        avoid = self._failures.avoided(self._now)
        self._planner.request(PlanRequest(position, self.travelled, avoid, self._radius(area)))
        self._enter(State.PLANNING, "choosing a goal", PLAN_WITHIN)

    def _await_plan(self, area: Area, position: Point) -> None:
        plan = self._planner.poll()
        if plan is None:
            if self._now >= self._deadline:
                self._enter(State.BLOCKED, "the planner did not answer", LONGEST_PAUSE)
        elif plan.obstacle:
            self._failures.forgive_oldest(self._now)
            self._enter(State.BLOCKED, plan.obstacle, LONGEST_PAUSE)
        elif plan.waypoint is None or self._home(position, plan):
            reason = plan.ending or _SPENT
            self.ending = reason
            self.finish(
                f"{reason}, and the robot is home" if self._settings.return_home else reason
            )
        elif not self._inside(plan.waypoint):
            self._enter(State.BLOCKED, "the planner chose a goal outside the area", LONGEST_PAUSE)
        else:
            self.route, self.ending = plan.route, plan.ending
            self._send(position, plan.waypoint)

    def _home(self, position: Point, plan: Plan) -> bool:
        """Whether what is left of the way home is finer than a navigator can drive."""
        gaps = [math.dist(position, point) for point in (plan.waypoint, *plan.route) if point]
        return plan.ending is not None and max(gaps) <= self._settings.goal_tolerance

    def _send(self, position: Point, point: Point) -> None:
        length = math.dist(position, point)
        heading = math.atan2(point[1] - position[1], point[0] - position[0])
        # Halving makes sure that no goal can be reached by standing still.
        goal = Goal(point, heading, min(self._settings.goal_tolerance, length / 2))
        self._leg = _Leg(goal, self._now, length, self._now)
        self.goals_sent += 1
        self._navigator.send(goal)
        verb = "heading for" if self._navigator.drives else "suggesting"
        why = f" on the way home, as {self.ending}" if self.ending else ""
        self._enter(State.DRIVING, f"{verb} ({point[0]:.2f}, {point[1]:.2f}){why}")

    def _supervise(self, area: Area, position: Point, leg: _Leg) -> None:
        status = self._navigator.poll(position)
        if status is Status.SUCCEEDED:
            self._check_arrival(area, position, leg)
        elif not self._navigator.drives:
            if self._now - leg.started >= SUGGEST_EVERY:
                self._leg = None
                self._plan(area, position)
        elif status is Status.ACTIVE:
            distance = math.dist(position, leg.goal.point)
            if distance < leg.nearest - _PROGRESS_STEP * leg.goal.tolerance:
                leg.nearest, leg.progressed = distance, self._now
            elif self._now - leg.progressed >= self._settings.progress_timeout:
                self._fail(area, leg, status, "the robot made no progress")
        elif status is not Status.PENDING or self._now - leg.started >= ACKNOWLEDGE_WITHIN:
            self._fail(area, leg, status, f"the goal was {status.value}")

    def _check_arrival(self, area: Area, position: Point, leg: _Leg) -> None:
        if leg.goal.reached_from(position):
            self._leg = None
            self.goals_reached += 1
            self._failures.record_success()
            self._plan(area, position)
        elif self.state is State.DRIVING:
            self._enter(State.ARRIVING, "checking the arrival", ARRIVE_WITHIN)
        elif self._now >= self._deadline:
            short = math.dist(position, leg.goal.point)
            self._fail(area, leg, Status.SUCCEEDED, f"the robot stopped {short:.2f} m short")

    def _fail(self, area: Area, leg: _Leg, status: Status, reason: str) -> None:
        self.goals_failed += 1
        duration, radius = self._now - leg.started, self._radius(area)
        pause = self._failures.record(self._now, leg.goal.point, status, duration, radius)
        self._halt(State.RETRYING, reason, pause)

    def _halt(self, state: State, reason: str, timeout: float = math.inf) -> None:
        self._drop_leg()
        self._enter(state, reason, timeout)

    def _drop_leg(self) -> None:
        if self._leg:
            self._leg = None
            inside = self._position is not None and self._inside(self._position)
            self._navigator.cancel(self._position if inside else None)
        self.route = ()

    def _enter(self, state: State, reason: str, timeout: float = math.inf) -> None:
        self.state, self.reason, self._deadline = state, reason, self._now + timeout

    def _inside(self, point: Point) -> bool:
        if self.area is None or not all(map(math.isfinite, point)):
            return False
        return bool(self.area.contains([point])[0])

    def _radius(self, area: Area) -> float:
        smallest, largest = (share * float(area.side) for share in _AVOID_RADIUS)
        return min(max(self._settings.goal_tolerance, smallest), largest)
