"""What the inputs say of the robot at one moment."""

from __future__ import annotations

from dataclasses import dataclass

from ssp_explorer.arrays import Point
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.mission.costmap import Costmap


@dataclass(frozen=True)
class RobotState:
    """Positions are in metres in the global frame."""

    now: float  # seconds
    position: Point | None  # None unless the pose is fresh
    odometer: float  # metres, from any starting figure
    sensor_live: bool = True  # readings arrive, valid or not
    sensor_valid: bool = True  # some of the recent readings are valid
    battery: float | None = None  # from 0 to 1
    battery_awaited: bool = False  # there is one, but it has not reported yet
    costmap: Costmap | None = None
    costmap_awaited: bool = False  # there is one, but it cannot be used yet
    datum: Datum | None = None  # where the global frame lies on Earth, once that is certain
    clock_jumped: bool = False  # since the last state
    heading: float | None = None  # radians, if the poses have one
    sensor_offset: Point = (0.0, 0.0)  # from the robot's position to the sensor
    awaited: str | None = None  # why the fleet would have the robot wait before it plans
