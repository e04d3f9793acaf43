"""What the mission needs from the world: something that plans and something that drives.

No call here may block. The mission starts work with one call and polls for the answer.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

from ssp_explorer.arrays import Floats
from ssp_explorer.mission.poses import Point
from ssp_explorer.planning import Area


@dataclass(frozen=True)
class Goal:
    """Where to drive, the heading to arrive with (radians), and how near counts (metres)."""

    point: Point
    heading: float
    tolerance: float

    def reached_from(self, position: Point) -> bool:
        """Whether a robot at `position` has arrived."""
        return math.dist(position, self.point) <= self.tolerance


class Status(Enum):
    """What has become of the last goal."""

    PENDING = "not acknowledged"
    ACTIVE = "under way"
    SUCCEEDED = "reached"
    REJECTED = "rejected"
    CANCELED = "cancelled by someone else"
    PREEMPTED = "replaced by someone else's"
    UNREACHABLE = "unreachable"  # the place is to blame
    FAULT = "aborted by a fault in the navigator"  # the system is to blame
    ABORTED = "aborted"  # no cause given


class Navigator(Protocol):
    """Takes the robot to one goal at a time."""

    drives: bool  # False if goals are only suggestions, which nobody has to follow

    def problem(self) -> str | None:
        """Why no goal can be taken now, or None if one can."""

    def taken_over(self) -> bool:
        """Whether the robot is pursuing someone else's goal."""

    def remaining(self) -> float | None:
        """Metres of path to the last goal, if the navigator reports them."""

    def path(self) -> Floats | None:
        """The (k, 2) path that it has planned to the last goal: one object until it replans."""

    def send(self, goal: Goal) -> None:
        """Start for `goal`. Nothing that is later heard of an earlier goal may be reported."""

    def poll(self, position: Point) -> Status:
        """The status of the last goal, with the robot at `position`."""

    def cancel(self, stop_at: Point | None) -> None:
        """Withdraw the last goal. `stop_at` is the robot's last known position."""

    def settled(self) -> bool:
        """Whether every cancellation has been delivered."""


@dataclass(frozen=True)
class PlanRequest:
    """Plan from `position`, with `travelled` metres spent, keeping `radius` away from `avoid`.

    With `home`, the mission ends there. With `ending`, exploring has stopped for that reason.
    `range` is the metres that time and battery still allow. With `retreat`, the robot is to go back
    to ground that read well: to `refuge`, or else to a place that the planner chooses.
    """

    position: Point
    travelled: float
    avoid: tuple[Point, ...]
    radius: float
    home: Point | None = None
    ending: str | None = None
    range: float = math.inf
    retreat: bool = False
    refuge: Point | None = None


@dataclass(frozen=True)
class Plan:
    """The next waypoint and the route from there on.

    With no waypoint, `obstacle` says what is in the way; with neither, the mission is over.
    `ending` says why exploring has stopped. A waypoint that comes with it leads home.
    `detour` is the metres by which the way home from this leg exceeds a straight line. A plan with
    a `refuge` is a retreat to there, and has no waypoint once the robot has arrived.
    """

    waypoint: Point | None = None
    route: tuple[Point, ...] = ()
    obstacle: str | None = None
    ending: str | None = None
    detour: float = 0.0
    refuge: Point | None = None


class Planner(Protocol):
    """Chooses waypoints."""

    @property
    def area(self) -> Area | None:
        """Where they lie, once that is known. It is up to date before a plan is."""

    @property
    def zones(self) -> Sequence[Area]:
        """Where they must not lie."""

    def request(self, request: PlanRequest) -> None:
        """Start planning, in place of any earlier request."""

    def poll(self) -> Plan | None:
        """The answer to the last request, once there is one."""
