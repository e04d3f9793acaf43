"""What must hold before the robot is sent anywhere. Each check says what does not, in words."""

from __future__ import annotations

import math

from ssp_explorer.arrays import Point
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.workspace import AreaSource, Workspace
from ssp_explorer.mission.limits import BATTERY_LOW
from ssp_explorer.mission.navigator import Navigator
from ssp_explorer.mission.plausibility import mistake_in_units
from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.settings import Settings

SENSOR_FAILED = "the sensor stays invalid on ground that read well before"


class Preconditions:
    """Remembers which area has been found to be in metres, and where the robot was last sent."""

    def __init__(self) -> None:
        self.last_goal: Point = (math.inf, math.inf)
        self._trusted: Area | None = None
        self._doubt: tuple[str, Area] | None = None  # about the units of an area

    def to_explore(
        self, settings: Settings, robot: RobotState, sensor_failed: bool, *, leaving: bool
    ) -> str | None:
        """The battery counts only when `leaving` for a new goal, so a dip cancels none."""
        if not robot.sensor_live:
            return "no live sensor"
        if sensor_failed:
            return SENSOR_FAILED
        if leaving and settings.min_battery and robot.battery_awaited:
            return "the battery has not reported yet"
        if leaving and robot.battery is not None and robot.battery < settings.min_battery:
            return BATTERY_LOW
        return robot.awaited if leaving else None

    def to_drive(
        self,
        settings: Settings,
        workspace: Workspace,
        robot: RobotState,
        position: Point,
        navigator: Navigator,
    ) -> str | None:
        """These hold for the way home too."""
        area = workspace.area
        if robot.costmap_awaited:
            return "no usable costmap"
        if workspace.source is AreaSource.GIVEN and area != self._trusted:
            if mistake := mistake_in_units(area, position, robot.costmap):
                self._doubt = mistake, area
                return mistake
            self._trusted = area if robot.costmap else None
        # The way in may lead round a zone, and farther out for a while.
        longest = settings.longest_leg(area.side) if navigator.drives else math.inf
        if math.dist(position, self.last_goal) > longest < workspace.trespass(position)[0]:
            return "the robot is farther from the area than max_leg"
        return navigator.problem()

    def overrule(self, reason: str) -> None:
        """An operator has read this reason for waiting, and wants the robot to go on."""
        if self._doubt and self._doubt[0] == reason:
            self._trusted = self._doubt[1]
