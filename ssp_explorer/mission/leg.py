"""One goal, watched from when it is sent until it ends."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.mission.ports import Goal
from ssp_explorer.mission.poses import Point
from ssp_explorer.planning import Area, Workspace

_PROGRESS_STEP = 0.1  # of the goal's tolerance
_LEAST_DRIVEN = 0.1  # of a leg


def trespass(position: Point, area: Area, zones: Sequence[Area]) -> tuple[float, float]:
    """The metres by which the position is outside the area, and inside a keep-out zone."""
    point = np.array([position])
    outside = 0.0 if area.contains(point)[0] else area.depth(point)[0]
    inside = [zone.depth(point)[0] for zone in zones if zone.contains(point)[0]]
    return float(outside), float(max(inside, default=0.0))


class Leg:
    """The way from `start` to `point`, begun at `now`."""

    def __init__(self, now: float, start: Point, point: Point, tolerance: float) -> None:
        length = math.dist(start, point)
        heading = math.atan2(point[1] - start[1], point[0] - start[0])
        # Halving makes sure that no goal can be reached by standing still.
        self.goal = Goal(point, heading, min(tolerance, length / 2))
        self.start = start
        self.started = self._progressed = now
        self._margin = tolerance
        self._nearest = [length, math.inf]  # in a straight line, and along the navigator's path
        self._least = [math.inf, math.inf]  # trespass so far; a robot may be on its way in
        self._checked: Floats | None = None  # the navigator's path that was last found safe

    def recheck(self, workspace: Workspace, position: Point) -> bool:
        """Whether the rest of the leg may be driven, now that the area or its zones are new."""
        self._checked, self._least = None, [math.inf, math.inf]
        inside = workspace.area.contains(self.goal.point)[0]
        return bool(inside and workspace.allows(position, self.goal.point)[0])

    def crosses_zone(self, workspace: Workspace, path: Floats | None) -> bool:
        """Whether the path that the navigator has planned enters a keep-out zone."""
        if path is None or path is self._checked:
            return False
        self._checked = path
        return workspace.first_entry(path) is not None

    def bears_out_success(self, position: Point) -> bool:
        """Whether a robot at `position` agrees with a navigator that reports its arrival.

        Nav2 stops as soon as it is within its own tolerance, which may be most of a short leg.
        """
        farthest = (1 - _LEAST_DRIVEN) * math.dist(self.start, self.goal.point)
        return math.dist(position, self.goal.point) <= min(self._margin, farthest)

    def idle(self, now: float, position: Point, remaining: float | None) -> float:
        """Seconds since the robot last came nearer, by either measure."""
        for index, distance in enumerate((math.dist(position, self.goal.point), remaining)):
            if distance and distance < self._nearest[index] - _PROGRESS_STEP * self.goal.tolerance:
                self._nearest[index], self._progressed = distance, now
        return now - self._progressed

    def strayed(self, workspace: Workspace, position: Point) -> str | None:
        """Where the robot has gone that it must not."""
        outside, in_zone = trespass(position, workspace.area, workspace.zones)
        self._least = [min(self._least[0], outside), min(self._least[1], in_zone)]
        if outside > self._least[0] + self._margin and workspace.area.contains(self.goal.point)[0]:
            return "the robot left the area"
        if in_zone > (self._least[1] and self._least[1] + self._margin):
            return "the robot entered a keep-out zone"
        return None
