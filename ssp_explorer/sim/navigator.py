"""The navigator of an offline mission, which drives the simulated robot exactly to each goal."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ssp_explorer.arrays import Floats, Point
from ssp_explorer.mission.navigator import GoalStatus, Route
from ssp_explorer.planning import routes
from ssp_explorer.sim.robot import Robot
from ssp_explorer.sim.world import Refusal

# From a position and a goal to the (k, 2) corners of a path, both ends included.
PathPlanner = Callable[[Floats, Floats], Floats | Refusal]


class SimulatedNavigator:
    """A mission's `Navigator`. `track` holds the start, and the corners of every finished leg."""

    drives, hands_over = True, False

    def __init__(self, robot: Robot, plan_path: PathPlanner) -> None:
        self.track: list[Point] = [(float(robot.position[0]), float(robot.position[1]))]
        self._robot, self._plan_path = robot, plan_path
        self._path: Floats | None = None  # of the leg that is under way
        self._set_out_at = 0.0  # metres travelled before that leg
        self._status = GoalStatus.PENDING

    def problem(self) -> str | None:
        return None

    def taken_over(self) -> bool:
        return False

    def settled(self) -> bool:
        return True

    def remaining(self) -> float | None:
        return self._robot.remaining

    def path(self) -> Floats | None:
        return self._path

    def send(self, route: Route) -> None:
        self._end_leg()
        path = self._plan_path(self._robot.position, np.array(route.goal))
        if route.goal_index and not isinstance(path, Refusal):  # It keeps to the planned curve.
            path = route.way_from(tuple(self._robot.position))
        if isinstance(path, Refusal):
            self._status = GoalStatus.UNREACHABLE
        else:
            self._path, self._set_out_at = path, self._robot.travelled
            self._status = GoalStatus.ACTIVE
            self._robot.follow(path[1:])

    def poll(self, position: Point) -> GoalStatus:
        if self._status is GoalStatus.ACTIVE and not self._robot.remaining:
            self._end_leg()
            self._status = GoalStatus.SUCCEEDED
        return self._status

    def cancel(self, stop_at: Point | None) -> None:
        self._end_leg()
        self._status = GoalStatus.CANCELED

    def _end_leg(self) -> None:
        robot, path, self._path = self._robot, self._path, None
        if path is not None and (driven := robot.travelled - self._set_out_at):
            corners = routes.split(path, driven)[0] if robot.remaining else path
            self.track.extend((x, y) for x, y in corners[1:].tolist())
        robot.stop()
