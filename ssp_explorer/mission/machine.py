"""The mission's state machine: when a goal may be sent, and what follows from its outcome."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum

from ssp_explorer.mission.failures import LONGEST_PAUSE, Failures
from ssp_explorer.mission.leg import Leg, trespass
from ssp_explorer.mission.ports import Goal, Navigator, Plan, Planner, PlanRequest, Status
from ssp_explorer.mission.poses import Point
from ssp_explorer.mission.progress import Limits, Progress
from ssp_explorer.planning import Area
from ssp_explorer.planning.explorer import SPENT
from ssp_explorer.settings import Settings

# Deadlines, in seconds.
PLAN_WITHIN = 60.0
ACKNOWLEDGE_WITHIN = 5.0
ARRIVE_WITHIN = 2.0  # for the pose to catch up with a navigator's report of success
SUGGEST_EVERY = 5.0
READY_WITHIN = 60.0  # after which waiting is an error
LONGEST_STEP = 30.0  # a longer one is a jump of the clock

_AVOID_RADIUS = (0.05, 0.15)  # limits, in sides of the area


class State(Enum):
    """What the robot is doing."""

    WAITING = "waiting"  # for an area, a pose, a sensor, the costmap or the navigator
    PAUSED = "paused"
    YIELDING = "yielding"  # to an operator's goal
    PLANNING = "planning"
    DRIVING = "driving"
    ARRIVING = "arriving"  # the navigator reported success, and the pose has yet to agree
    DWELLING = "dwelling"
    RETRYING = "retrying"  # pausing after a failed goal
    BLOCKED = "blocked"  # no goal is on offer, but the mission is not over
    FINISHED = "finished"


@dataclass(frozen=True)
class Situation:
    """What the inputs say at one moment."""

    now: float
    position: Point | None  # None unless the pose is fresh
    sensor_live: bool
    odometer: float  # metres, from any starting figure
    costmap_awaited: bool = False  # there is one, but it cannot be used yet
    battery: float | None = None  # from 0 to 1


class Mission:
    """Call `step` often. `settings` may be replaced at any time."""

    def __init__(
        self,
        settings: Settings,
        planner: Planner,
        navigator: Navigator,
        progress: Progress | None = None,
    ) -> None:
        self.settings, self.progress = settings, progress or Progress()
        self.state, self.reason = State.WAITING, "starting"
        self.ending: str | None = None  # why exploring has stopped; the way home may remain
        self.route: tuple[Point, ...] = ()
        self._planner, self._navigator = planner, navigator
        self._failures, self._limits = Failures(), Limits()
        self._paused: str | None = None  # why
        self._recalled = False
        self._leg: Leg | None = None
        self._set_out_at = 0.0  # metres travelled before it
        self._last: Situation | None = None
        self._now, self._deadline = 0.0, math.inf
        self._position: Point | None = None

    @property
    def goal(self) -> Goal | None:
        """The goal being pursued."""
        return self._leg.goal if self._leg else None

    @property
    def paused(self) -> bool:
        """Whether goals are held back until `resume` or `recall`."""
        return self._paused is not None

    @property
    def overdue(self) -> bool:
        """Whether it has waited so long for something that a person is needed."""
        return self.state is State.WAITING and self._now >= self._deadline

    def pause(self, reason: str) -> None:
        """Cancel the goal, and send none until `resume`."""
        self._paused = reason
        if self.state is not State.FINISHED:
            self._halt(State.PAUSED, reason)

    def resume(self) -> None:
        """Explore again. A limit that still holds ends the mission anew."""
        if self.ending or self.state in (State.PAUSED, State.YIELDING):
            self._halt(State.WAITING, "resuming", READY_WITHIN)
        self._paused, self.ending, self._recalled = None, None, False

    def recall(self) -> None:
        """Stop exploring, and drive home."""
        self._paused, self._recalled = None, True
        self.ending = self.ending or "the robot was called home"
        self._halt(State.WAITING, self.ending, READY_WITHIN)

    def finish(self, reason: str) -> None:
        """Cancel the goal, and send no more."""
        self.ending = self.ending or reason
        self._halt(State.FINISHED, reason)

    def step(self, situation: Situation) -> None:
        """Advance to `situation.now`."""
        jumped = self._absorb(situation)
        limit = self._limits.reached(self.settings, self.progress, situation.battery, self._now)
        if self.state is State.FINISHED or self._paused:
            return
        if limit and not self.ending:
            self.ending = limit
            self._halt(State.WAITING, limit, READY_WITHIN)
        area, position = self._planner.area, situation.position
        if self.ending and not self._homing:
            self.finish(self.ending)
        elif self._navigator.taken_over():
            self._yield()
        elif jumped:
            self._halt(State.WAITING, "the clock jumped", READY_WITHIN)
        elif self.state is State.YIELDING and self._now < self._deadline:
            self.reason = "an operator's goal has just ended"
        elif area is None or position is None:
            self._wait("no area" if area is None else "no fresh pose")
        elif lack := self._lack(situation, area, position):
            self._wait(lack)
        else:
            self._advance(area, position)

    @property
    def _homing(self) -> bool:
        return self.settings.return_home or self._recalled

    def _absorb(self, situation: Situation) -> bool:
        """Take the situation in, and return whether the clock has jumped."""
        last, self._last = self._last or situation, situation
        passed = situation.now - last.now
        jumped = not 0 <= passed <= LONGEST_STEP
        if self.progress.goals_sent and self.state is not State.FINISHED:
            self.progress.travelled += situation.odometer - last.odometer
            self.progress.elapsed += 0.0 if jumped or self._paused else passed
        self._now, self._position = situation.now, situation.position or self._position
        return jumped

    def _lack(self, situation: Situation, area: Area, position: Point) -> str | None:
        """What keeps a robot with an area and a pose from driving."""
        if not (situation.sensor_live or self.ending):  # the way home needs no sensor
            return "no live sensor"
        if situation.costmap_awaited:
            return "no usable costmap"
        outside = trespass(position, area, ())[0]
        if self._navigator.drives and outside > self.settings.longest_leg(area.side):
            return "the robot is farther from the area than max_leg"
        return self._navigator.problem()

    def _wait(self, reason: str) -> None:
        if self.state is not State.WAITING or self._deadline == math.inf:
            self._halt(State.WAITING, reason, READY_WITHIN)
        self.reason = reason

    def _yield(self) -> None:
        reason = "an operator has taken over"
        if self.settings.resume_after:
            self._halt(State.YIELDING, reason, self.settings.resume_after)
        else:
            self.pause(reason)

    def _advance(self, area: Area, position: Point) -> None:
        if self._leg and not self._permitted(self._leg.goal.point):
            self._wait("the area changed")
        elif self._leg:
            self._supervise(area, position, self._leg)
        elif self.state is State.PLANNING:
            self._await_plan(position)
        elif self.state is State.WAITING or self._now >= self._deadline:
            self._plan(area, position)

    def _plan(self, area: Area, position: Point) -> None:
        progress, avoid = self.progress, self._failures.avoided(self._now)
        if not progress.goals_sent:
            progress.home = position
        home = progress.home if self._homing else None
        self._planner.request(
            PlanRequest(position, progress.travelled, avoid, self._radius(area), home, self.ending)
        )
        self._enter(State.PLANNING, "choosing a goal", PLAN_WITHIN)

    def _await_plan(self, position: Point) -> None:
        plan = self._planner.poll()
        if plan is None:
            if self._now >= self._deadline:
                self._enter(State.BLOCKED, "the planner did not answer", LONGEST_PAUSE)
        elif plan.obstacle:
            self._failures.forgive_oldest(self._now)
            self._enter(State.BLOCKED, plan.obstacle, LONGEST_PAUSE)
        elif plan.waypoint is None or self._as_good_as_home(position, plan):
            self.ending = self.ending or plan.ending or SPENT
            self.finish(self.ending + self._whereabouts(position))
        elif not self._permitted(plan.waypoint):
            self._enter(State.BLOCKED, "the planner chose a goal outside the area", LONGEST_PAUSE)
        else:
            self.route, self.ending = plan.route, self.ending or plan.ending
            self._send(position, plan.waypoint)

    def _as_good_as_home(self, position: Point, plan: Plan) -> bool:
        """Whether what is left of the way home is finer than a navigator can drive."""
        gaps = [math.dist(position, point) for point in (plan.waypoint, *plan.route) if point]
        return plan.ending is not None and max(gaps) <= self.settings.goal_tolerance

    def _whereabouts(self, position: Point) -> str:
        if not (self._homing and self.progress.home):
            return ""
        gap = math.dist(position, self.progress.home)
        if gap <= 2 * self.settings.goal_tolerance:
            return ", and the robot is home"
        return f", and the robot is {gap:.1f} m from home, as near as it may go"

    def _send(self, position: Point, point: Point) -> None:
        self._leg = Leg(self._now, position, point, self.settings.goal_tolerance)
        self.progress.goals_sent += 1
        self._set_out_at = self.progress.travelled
        self._navigator.send(self._leg.goal)
        verb = "heading for" if self._navigator.drives else "suggesting"
        why = f" on the way home, as {self.ending}" if self.ending else ""
        self._enter(State.DRIVING, f"{verb} ({point[0]:.2f}, {point[1]:.2f}){why}")

    def _supervise(self, area: Area, position: Point, leg: Leg) -> None:
        status = self._navigator.poll(position)
        if status is Status.SUCCEEDED:
            self._check_arrival(area, position, leg)
        elif not self._navigator.drives:
            if self._now - leg.started >= SUGGEST_EVERY:
                self._leg = None
                self._plan(area, position)
        elif status is Status.PREEMPTED:
            self._yield()
        elif where := leg.strayed(*trespass(position, area, self._planner.zones)):
            self._fail(area, leg, Status.UNREACHABLE, where)
        elif status is Status.ACTIVE:
            idle = leg.idle(self._now, position, self._navigator.remaining())
            if idle >= self.settings.progress_timeout:
                self._fail(area, leg, status, "the robot made no progress")
        elif status is not Status.PENDING or self._now - leg.started >= ACKNOWLEDGE_WITHIN:
            self._fail(area, leg, status, f"the goal was {status.value}")

    def _check_arrival(self, area: Area, position: Point, leg: Leg) -> None:
        if leg.bears_out_success(position):
            self._leg = None
            self.progress.goals_reached += 1
            # Odometry leaves jumps out, but a robot that has arrived has come at least this far.
            least = self._set_out_at + math.dist(leg.start, position) - leg.goal.tolerance
            self.progress.travelled = max(self.progress.travelled, least)
            self._failures.record_success()
            if self.settings.dwell and not self.ending:
                self._enter(State.DWELLING, "letting the sensor settle", self.settings.dwell)
            else:
                self._plan(area, position)
        elif self.state is State.DRIVING:
            self._enter(State.ARRIVING, "checking the arrival", ARRIVE_WITHIN)
        elif self._now >= self._deadline:
            short = math.dist(position, leg.goal.point)
            self._fail(area, leg, Status.SUCCEEDED, f"the robot stopped {short:.2f} m short")

    def _fail(self, area: Area, leg: Leg, status: Status, reason: str) -> None:
        self.progress.goals_failed += 1
        duration, radius = self._now - leg.started, self._radius(area)
        pause = self._failures.record(self._now, leg.goal.point, status, duration, radius)
        self._halt(State.RETRYING, reason, pause)

    def _halt(self, state: State, reason: str, timeout: float = math.inf) -> None:
        if self._leg:
            self._leg, here = None, self._position
            self._navigator.cancel(here if here and self._permitted(here) else None)
        self.route = ()
        self._enter(state, reason, timeout)

    def _enter(self, state: State, reason: str, timeout: float = math.inf) -> None:
        self.state, self.reason, self._deadline = state, reason, self._now + timeout

    def _permitted(self, point: Point) -> bool:
        area = self._planner.area
        if area is None or not all(map(math.isfinite, point)):
            return False
        return not any(trespass(point, area, self._planner.zones))

    def _radius(self, area: Area) -> float:
        smallest, largest = (share * float(area.side) for share in _AVOID_RADIUS)
        radius = min(max(self.settings.goal_tolerance, smallest), largest)
        return min(radius, self.settings.longest_leg(area.side) / 4)
