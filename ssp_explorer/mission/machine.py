"""The mission's state machine: when a goal may be sent, and what follows from its outcome."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ssp_explorer.mission.blindness import SensorCheck
from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.failures import FIRST_PAUSE, LONGEST_PAUSE, Failures
from ssp_explorer.mission.leg import Leg, trespass
from ssp_explorer.mission.limits import BATTERY_LOW, Limits
from ssp_explorer.mission.plausibility import mistake_in_units
from ssp_explorer.mission.ports import Goal, Navigator, Plan, Planner, PlanRequest, Status
from ssp_explorer.mission.poses import Point
from ssp_explorer.mission.progress import Progress
from ssp_explorer.planning import Area, Workspace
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


_UNDER_WAY = (State.PLANNING, State.DRIVING, State.ARRIVING, State.DWELLING, State.RETRYING)
_SENSOR_FAILED = "the sensor stays invalid on ground that read well before"


@dataclass(frozen=True)
class Situation:
    """What the inputs say at one moment."""

    now: float
    position: Point | None  # None unless the pose is fresh
    sensor_live: bool  # readings arrive, valid or not
    odometer: float  # metres, from any starting figure
    costmap_awaited: bool = False  # there is one, but it cannot be used yet
    battery: float | None = None  # from 0 to 1
    battery_awaited: bool = False  # there is one, but it has not reported yet
    sensor_valid: bool = True  # some of the recent readings are valid
    costmap: Costmap | None = None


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
        self.route: tuple[Point, ...] = ()
        self._planner, self._navigator = planner, navigator
        self._failures, self._limits = Failures(), Limits(self.progress)
        self._sensor = SensorCheck()
        self._held: str | None = None  # why
        self._workspace: Workspace | None = None
        self._trusted: Area | None = None  # an area whose units are beyond doubt
        self._doubt: str | None = None  # about the units of any other
        self._leg: Leg | None = None
        self._last_goal: Point = (math.inf, math.inf)
        self._detour = 0.0  # metres by which the way home exceeds a straight line
        self._set_out_at = 0.0  # metres travelled before the leg
        self._last: Situation | None = None
        self._now, self._deadline = 0.0, math.inf
        self._position: Point | None = None
        if self.progress.finished:
            self._enter(State.FINISHED, self.progress.finished)
        elif self.progress.paused:
            self._enter(State.PAUSED, self.progress.paused)

    @property
    def goal(self) -> Goal | None:
        """The goal being pursued."""
        return self._leg.goal if self._leg else None

    @property
    def ending(self) -> str | None:
        """Why exploring has stopped. The way home may remain."""
        return self.progress.ending

    @property
    def paused(self) -> bool:
        """Whether goals are held back until `resume` or `recall`."""
        return bool(self.progress.paused or self._held)

    @property
    def overdue(self) -> bool:
        """Whether it has waited so long for something that a person is needed."""
        return self.state is State.WAITING and self._now >= self._deadline

    def pause(self, reason: str) -> None:
        """Stop the robot, and send no goal until `resume`, even after a restart."""
        self.progress.paused = reason
        self.hold(reason)

    def hold(self, reason: str) -> None:
        """Stop the robot, and send no goal until `resume` or the next start of the node."""
        self._held = reason
        if self.state is State.FINISHED:
            self._navigator.cancel(self._position)
        else:
            self._halt(State.PAUSED, self.progress.paused or reason)

    def resume(self) -> None:
        """Go on. A limit that still holds ends the mission anew.

        A robot that was only held goes on with its way home. Any other explores again.
        """
        progress = self.progress
        if self.reason == self._doubt:
            self._trusted = self._planner.area
        if self._sensor.failed:
            self._sensor.drive_on()
        if self.ending or self.state in (State.PAUSED, State.YIELDING):
            self._halt(State.WAITING, "resuming", READY_WITHIN)
        if progress.paused or progress.finished or not self._held:
            progress.ending, progress.recalled = None, False
        self._held = progress.paused = progress.finished = None

    def recall(self) -> None:
        """Stop exploring, and drive home."""
        progress = self.progress
        self._held = progress.paused = progress.finished = None
        progress.ending, progress.recalled = self.ending or "the robot was called home", True
        self._halt(State.WAITING, progress.ending, READY_WITHIN)

    def finish(self, reason: str) -> None:
        """Cancel the goal, and send no more."""
        self.progress.ending, self.progress.finished = self.ending or reason, reason
        if self._leg:
            self._halt(State.FINISHED, reason)
        self.route = ()
        self._enter(State.FINISHED, reason)

    def step(self, situation: Situation) -> None:
        """Advance to `situation.now`."""
        jumped, metres = self._absorb(situation)
        if self.state is State.FINISHED or self.paused:
            return
        area, position = self._planner.area, situation.position
        if not self.ending:
            self._check_limits_and_sensor(situation, area, metres)
        if self.ending and not (self._homing and self.progress.goals_sent):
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
        return self.settings.return_home or self.progress.recalled

    @property
    def _retreating(self) -> bool:
        return self._sensor.retreating and not self.ending

    def _absorb(self, situation: Situation) -> tuple[bool, float]:
        """Take the situation in. Return whether the clock has jumped, and the metres driven."""
        last, self._last = self._last or situation, situation
        seconds, metres = situation.now - last.now, situation.odometer - last.odometer
        jumped = not 0 <= seconds <= LONGEST_STEP
        seconds = 0.0 if jumped else seconds
        begun = self.progress.goals_sent > 0 and self.state is not State.FINISHED
        if begun:
            self.progress.travelled += metres
            self.progress.elapsed += 0.0 if self.paused else seconds
        self._limits.measure(metres, seconds, situation.battery, begun and self.state in _UNDER_WAY)
        self._now, self._position = situation.now, situation.position or self._position
        return jumped, metres

    def _check_limits_and_sensor(
        self, situation: Situation, area: Area | None, metres: float
    ) -> None:
        if limit := self._limits.reached(self.settings, self._seconds_home(area)):
            self.progress.ending = limit
            self._halt(State.WAITING, limit, READY_WITHIN)
        elif area and situation.sensor_live and self._navigator.drives:
            turned = self._sensor.update(situation.sensor_valid, metres, area.side)
            # A retreat that the sensor has recovered from is not worth finishing.
            if turned and self.state in _UNDER_WAY:
                self._halt(State.WAITING, "checking the sensor", READY_WITHIN)

    def _seconds_home(self, area: Area | None) -> float:
        home, here = self.progress.home, self._position
        if not (self.settings.return_home and self.progress.goals_sent and area and home and here):
            return 0.0
        metres = math.dist(here, home) + self._detour
        stops = 1 + metres / self.settings.longest_leg(area.side)
        return self._limits.pace.seconds(metres, stops, np.subtract(home, here))

    def _lack(self, situation: Situation, area: Area, position: Point) -> str | None:
        """What keeps a robot with an area and a pose from driving."""
        if not self.ending:  # The way home needs no sensor, and takes what charge there is.
            if not situation.sensor_live:
                return "no live sensor"
            if self._sensor.failed:
                return _SENSOR_FAILED
            if situation.battery_awaited and self.settings.min_battery and not self._leg:
                return "the battery has not reported yet"
            charge = situation.battery
            if charge is not None and charge < self.settings.min_battery and not self._leg:
                return BATTERY_LOW
        if situation.costmap_awaited:
            return "no usable costmap"
        if area is not self._trusted:
            self._doubt = mistake_in_units(area, position, situation.costmap)
            if self._doubt:
                return self._doubt
            self._trusted = area if situation.costmap else None
        # The way in may lead round a zone, and farther out for a while.
        outside = min(trespass(position, area, ())[0], math.dist(position, self._last_goal))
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
        workspace, zones = self._workspace, tuple(self._planner.zones)
        changed = workspace is None or (workspace.area, workspace.zones) != (area, zones)
        if changed or workspace is None:
            self._workspace = workspace = Workspace(area, zones)
        if self._leg and changed and not self._leg.recheck(workspace, position):
            self._wait("the area changed")
        elif self._leg:
            self._supervise(workspace, position, self._leg)
        elif self.state is State.PLANNING:
            self._await_plan(workspace, position)
        elif self.state is State.WAITING or self._now >= self._deadline:
            self._plan(area, position)

    def _plan(self, area: Area, position: Point) -> None:
        progress = self.progress
        if not progress.goals_sent:
            progress.home = position
        request = PlanRequest(
            position,
            progress.travelled,
            self._failures.avoided(self._now),
            self._radius(area),
            home=progress.home if self._homing else None,
            ending=self.ending,
            range=self._limits.range(self.settings)[0],
            retreat=self._retreating,
            refuge=self._sensor.refuge,
        )
        self._planner.request(request)
        self._enter(State.PLANNING, "choosing a goal", PLAN_WITHIN)

    def _await_plan(self, workspace: Workspace, position: Point) -> None:
        plan = self._planner.poll()
        if plan is None:
            if self._now >= self._deadline:
                self._enter(State.BLOCKED, "the planner did not answer", LONGEST_PAUSE)
        elif plan.obstacle:
            self._failures.forgive_oldest(self._now)
            self._enter(State.BLOCKED, plan.obstacle, LONGEST_PAUSE)
        elif plan.waypoint is None and plan.refuge:
            self._stop_at_refuge()
        elif plan.waypoint is None or self._as_good_as_home(position, plan):
            self.progress.ending = reason = self.ending or self._named(plan.ending or SPENT)
            self.finish(reason + self._whereabouts(position))
        elif not all(map(math.isfinite, plan.waypoint)):
            self._enter(State.BLOCKED, "the planner chose a goal that is no place", LONGEST_PAUSE)
        elif not workspace.allows(position, plan.waypoint)[0]:
            # The robot may have moved since it asked.
            self._halt(State.BLOCKED, "the next leg would cross forbidden ground", FIRST_PAUSE)
        else:
            self._follow(plan)
            self._send(position, plan.waypoint)

    def _follow(self, plan: Plan) -> None:
        self.route, self._sensor.refuge = plan.route, plan.refuge
        self.progress.ending = self.ending or (plan.ending and self._named(plan.ending))
        if not plan.refuge:
            self._detour = plan.detour
            if self._retreating:  # No ground has read well yet.
                self._sensor.drive_on()

    def _named(self, ending: str) -> str:
        """The planner knows time and battery only as metres, so name what is really spent."""
        metres, limit = self._limits.range(self.settings)
        left = (self.settings.budget or math.inf) - self.progress.travelled
        return limit if ending == SPENT and metres < left else ending

    def _stop_at_refuge(self) -> None:
        self._leg, self._sensor.failed = None, True
        self._enter(State.WAITING, _SENSOR_FAILED, READY_WITHIN)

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
        self._set_out_at, self._last_goal = self.progress.travelled, point
        self._navigator.send(self._leg.goal)
        verb = "heading for" if self._navigator.drives else "suggesting"
        why = f" on the way home, as {self.ending}" if self.ending else ""
        why = " to check the sensor on ground that read well" if self._retreating else why
        self._enter(State.DRIVING, f"{verb} ({point[0]:.2f}, {point[1]:.2f}){why}")

    def _supervise(self, workspace: Workspace, position: Point, leg: Leg) -> None:
        area, status = workspace.area, self._navigator.poll(position)
        if status is Status.SUCCEEDED:
            self._check_arrival(area, position, leg)
        elif not self._navigator.drives:
            if self._now - leg.started >= SUGGEST_EVERY:
                self._leg = None
                self._plan(area, position)
        elif status is Status.PREEMPTED:
            self._yield()
        elif status is Status.CANCELED:
            self.pause("someone else cancelled the goal: call ~/resume")
        elif where := leg.strayed(workspace, position):
            self._fail(area, leg, Status.UNREACHABLE, where)
        elif leg.crosses_zone(workspace, self._navigator.path()):
            self._fail(area, leg, Status.UNREACHABLE, "the path crosses a keep-out zone")
        elif status is Status.ACTIVE:
            idle = leg.idle(self._now, position, self._navigator.remaining())
            if idle >= self.settings.progress_timeout:
                self._fail(area, leg, status, "the robot made no progress")
        elif status is not Status.PENDING or self._now - leg.started >= ACKNOWLEDGE_WITHIN:
            self._fail(area, leg, status, f"the goal was {status.value}")

    def _check_arrival(self, area: Area, position: Point, leg: Leg) -> None:
        refuge = self._sensor.refuge if self._retreating else None
        if refuge and math.dist(position, refuge) <= self.settings.goal_tolerance:
            self.progress.goals_reached += 1
            self._stop_at_refuge()
        elif leg.bears_out_success(position):
            self._leg = None
            self.progress.goals_reached += 1
            # Odometry leaves jumps out, but a robot that has arrived has come at least this far.
            least = self._set_out_at + math.dist(leg.start, position) - leg.goal.tolerance
            self.progress.travelled = max(self.progress.travelled, least)
            self._limits.pace.end_leg(np.subtract(position, leg.start))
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
        self._sensor.refuge = None
        duration, radius = self._now - leg.started, self._radius(area)
        pause = self._failures.record(self._now, leg.goal.point, status, duration, radius)
        self._halt(State.RETRYING, reason, pause)

    def _halt(self, state: State, reason: str, timeout: float = math.inf) -> None:
        """Stop the robot, which may still be closing in on a goal that counts as reached."""
        self._leg, self.route = None, ()
        self._navigator.cancel(self._position)
        self._enter(state, reason, timeout)

    def _enter(self, state: State, reason: str, timeout: float = math.inf) -> None:
        self.state, self.reason, self._deadline = state, reason, self._now + timeout

    def _radius(self, area: Area) -> float:
        smallest, largest = (share * float(area.side) for share in _AVOID_RADIUS)
        radius = min(max(self.settings.goal_tolerance, smallest), largest)
        return min(radius, self.settings.longest_leg(area.side) / 4)
