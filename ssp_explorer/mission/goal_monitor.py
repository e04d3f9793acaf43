"""Watches one goal, from when it is sent until it ends."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Floats, Point
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.navigator import GoalStatus, Navigator, Route
from ssp_explorer.planning import routes

ACKNOWLEDGE_WITHIN = 5.0  # seconds
_PROGRESS_STEP = 0.1  # of the goal's tolerance
_LEAST_DRIVEN = 0.1  # of a leg


class Failure(NamedTuple):
    """Why a goal is given up: the status that says what is to blame, and a reason in words."""

    status: GoalStatus
    reason: str


class GoalMonitor:
    """The leg from `start` to the goal of `route`, begun at `now`."""

    def __init__(self, now: float, start: Point, route: Route, tolerance: float) -> None:
        self.route, self.start = route, start
        self.started = self._progressed = now
        self._margin = tolerance
        self._way = route.way_from(start)
        # In a straight line, along the navigator's path, and along the planned curve.
        self._nearest = [math.dist(start, route.goal), math.inf, routes.length_of(self._way)]
        self._least = [math.inf, math.inf]  # trespass so far; a robot may be on its way in
        self._checked: Floats | None = None  # the navigator's path that was last found safe

    def failure(
        self,
        now: float,
        position: Point,
        workspace: Workspace,
        navigator: Navigator,
        status: GoalStatus,
        progress_timeout: float,
    ) -> Failure | None:
        """Why the goal, which has not been reached, should be given up now."""
        if where := self._strayed(workspace, position):
            return Failure(GoalStatus.UNREACHABLE, where)
        if self._crosses_zone(workspace, navigator.path()):
            return Failure(GoalStatus.UNREACHABLE, "the path crosses a keep-out zone")
        if status is GoalStatus.ACTIVE:
            stalled = self._idle(now, position, navigator.remaining()) >= progress_timeout
            return Failure(status, "the robot made no progress") if stalled else None
        if status is GoalStatus.PENDING and now - self.started < ACKNOWLEDGE_WITHIN:
            return None
        return Failure(status, f"the goal was {status.value}")

    def confirms_arrival(self, position: Point) -> bool:
        """Whether a robot at `position` agrees with a navigator that reports its arrival.

        Nav2 stops as soon as it is within its own tolerance, which may be most of a short leg.
        """
        farthest = (1 - _LEAST_DRIVEN) * math.dist(self.start, self.route.goal)
        return math.dist(position, self.route.goal) <= min(self._margin, farthest)

    def allowed_in(self, workspace: Workspace, position: Point) -> bool:
        """Whether the rest of the leg may be driven, now that the workspace is a new one."""
        self._checked, self._least = None, [math.inf, math.inf]
        inside = workspace.area.contains(self.route.goal)[0]
        ahead = self._ahead(position)
        starts, ends = [position, *ahead[:-1]], [self.route.goal, *ahead[1:]]
        return bool(inside and workspace.allows(starts, ends).all())

    def _ahead(self, position: Point) -> Floats:
        """The (k, 2) points of the way to the goal that are left, from `position` on."""
        passed = len(routes.driven_to(self._way, np.array(position))) - 1
        return np.vstack([position, self._way[passed:]])

    def _strayed(self, workspace: Workspace, position: Point) -> str | None:
        outside, in_zone = workspace.trespass(position)
        self._least = [min(self._least[0], outside), min(self._least[1], in_zone)]
        # The way in may lead round a zone, by a goal that is outside the area itself.
        if outside > self._least[0] + self._margin and workspace.area.contains(self.route.goal)[0]:
            return "the robot left the area"
        if in_zone > (self._least[1] and self._least[1] + self._margin):
            return "the robot entered a keep-out zone"
        return None

    def _crosses_zone(self, workspace: Workspace, path: Floats | None) -> bool:
        if path is None or path is self._checked:
            return False
        self._checked = path
        return workspace.first_entry(path) is not None

    def _idle(self, now: float, position: Point, remaining: float | None) -> float:
        """Seconds since the robot last came nearer, in a straight line or along a path."""
        curve = self.route.goal_index and routes.length_of(self._ahead(position))
        for index, distance in enumerate((math.dist(position, self.route.goal), remaining, curve)):
            if distance and distance < self._nearest[index] - _PROGRESS_STEP * self.route.tolerance:
                self._nearest[index], self._progressed = distance, now
        return now - self._progressed
