"""What the mission needs of whatever drives the robot."""

from __future__ import annotations

import math
from dataclasses import dataclass
from enum import Enum
from typing import Protocol

import numpy as np

from ssp_explorer.arrays import Floats, Point
from ssp_explorer.geometry.workspace import Workspace


@dataclass(frozen=True)
class Route:
    """The stretch that may be driven without a stop. The navigators drive as far as its goal."""

    points: tuple[Point, ...]
    heading: float  # radians, to arrive at the goal with
    tolerance: float  # metres from the goal that count as there
    goal_index: int = 0  # Any points before the goal are those of a curve that leads there.

    @property
    def goal(self) -> Point:
        """The point at which the mission plans again."""
        return self.points[self.goal_index]

    def way_from(self, start: Point) -> Floats:
        """The (k, 2) points from `start` to the goal."""
        return np.array([start, *self.points[: self.goal_index + 1]])

    def allowed_in(self, workspace: Workspace, start: Point) -> bool:
        """Whether every leg from `start` on may be driven, and the straight line to the goal."""
        starts, ends = [start, start, *self.points[:-1]], [self.goal, *self.points]
        return bool(workspace.allows(starts, ends).all())

    def reached_from(self, position: Point) -> bool:
        """Whether a robot at `position` has arrived at the goal."""
        return math.dist(position, self.goal) <= self.tolerance


class GoalStatus(Enum):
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
    """Takes the robot to one goal at a time. No call may block."""

    drives: bool  # False if goals are only suggestions, which nobody has to follow
    hands_over: bool  # True if `send` may replace a goal under way, and the robot then drives on

    def problem(self) -> str | None:
        """Why no goal can be taken now, or None if one can."""

    def taken_over(self) -> bool:
        """Whether the robot is pursuing someone else's goal."""

    def remaining(self) -> float | None:
        """Metres of path to the last goal, if the navigator reports them."""

    def path(self) -> Floats | None:
        """The (k, 2) path that it has planned to the last goal: one object until it replans."""

    def send(self, route: Route) -> None:
        """Start on the route. Nothing that is later heard of an earlier goal may be reported."""

    def poll(self, position: Point) -> GoalStatus:
        """The status of the last goal, with the robot at `position`."""

    def cancel(self, stop_at: Point | None) -> None:
        """Withdraw the last goal. `stop_at` is the robot's last known position."""

    def settled(self) -> bool:
        """Whether every cancellation has been delivered."""
