"""Drives the simulated robot to one goal at a time, as Nav2 does with its default tree.

The figures are those of Nav2 1.3.13 with NavFn and the tolerances of its bringup parameters.
"""

from __future__ import annotations

import bisect
import math
from enum import Enum

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.planning import routes
from ssp_explorer.sim.robot import Robot
from ssp_explorer.sim.world import Refusal, World

GOAL_TOLERANCE = 0.25  # m from the end of its path at which the robot stops
REPLAN_EVERY = 1.0  # s
RECOVERY_TIME = 20.0  # s for which a goal with no path is tried

# When the count of recoveries rises, in seconds of RECOVERY_TIME, and those that move the robot.
_RECOVERIES = (0.2, 1, 1.3, 2.2, 3.1, 5.1, 6.1, 11.3, 12.2, 14.4, 15, 15.2, 16.2, 17.1, 19)
_SPINS, _BACK_UP = (5, 14), 9
_SPIN_ANGLE, _BACK_UP_DISTANCE = 1.57, 0.3


class Arrival(Enum):
    """How a goal ends if it is not refused."""

    REACHED = "reached"


class Nav2Model:
    """Call `go` for each goal, and then `update` until it returns the ending."""

    def __init__(self, world: World, robot: Robot, recovery_time: float = RECOVERY_TIME) -> None:
        self.recoveries = 0
        self._world, self._robot, self._recovery_time = world, robot, recovery_time
        self._goal, self._heading = robot.position, 0.0
        self._replan_at = math.inf
        self._planned_at = -math.inf
        self._stuck_since: float | None = None
        self._spare: float | None = None  # metres of the path that are not driven; None if no path

    @property
    def remaining(self) -> float:
        """Metres of path. Until a goal is planned, that is 0 or what is left of the last one's."""
        return 0.0 if self._spare is None else self._robot.remaining + self._spare

    def go(self, goal: Floats, heading: float) -> None:
        """Take a goal. A robot that is under way keeps to its old path until the next plan."""
        self._goal, self._heading = goal, heading
        self.recoveries, self._stuck_since = 0, None
        self._replan_at = self._planned_at + REPLAN_EVERY

    def stop(self) -> None:
        """Give the goal up."""
        self._robot.stop()
        self._spare, self._planned_at = None, -math.inf

    def update(self, now: float) -> Arrival | Refusal | None:
        """How the goal has ended, or None while it goes on."""
        if now >= self._replan_at or (self._replan_at < math.inf and not self._robot.remaining):
            self.stop()
            self._replan_at = math.inf
            way = self._world.way(self._robot.position, self._goal, venture=True)
            if way is Refusal.NO_PATH:
                self._stuck_since = now
            elif isinstance(way, Refusal):
                return way  # No recovery would help.
            else:
                self._follow(way, now)
        if self._stuck_since is not None:
            return self._recover(now - self._stuck_since)
        if self._robot.remaining:
            return None
        self._robot.heading = self._heading
        return Arrival.REACHED

    def _follow(self, way: Floats, now: float) -> None:
        length = routes.length_of(way)
        self._spare, self._planned_at = min(length, GOAL_TOLERANCE), now
        if length > GOAL_TOLERANCE:
            self._robot.follow(routes.split(way, length - GOAL_TOLERANCE)[0][1:])

    def _recover(self, seconds: float) -> Refusal | None:
        if seconds >= self._recovery_time:
            return Refusal.NO_PATH
        robot = self._robot
        due = bisect.bisect(_RECOVERIES, seconds * RECOVERY_TIME / self._recovery_time)
        while self.recoveries < due:
            self.recoveries += 1
            if self.recoveries in _SPINS:
                robot.heading += _SPIN_ANGLE
            elif self.recoveries == _BACK_UP:
                ahead = np.array([math.cos(robot.heading), math.sin(robot.heading)])
                behind = robot.position - _BACK_UP_DISTANCE * ahead
                if self._world.ground.clear(robot.position[None], behind[None])[0]:
                    robot.follow(behind, backwards=True)
        return None
