"""The simulator's settings: its command-line options and its ROS parameters."""

from __future__ import annotations

from dataclasses import dataclass

from ssp_explorer.settings import SettingError, Spec
from ssp_explorer.sim.field import DEFAULT_FIELD

READINGS_PER_SIDE = 200

SIM_SPECS = {
    "field": Spec(
        DEFAULT_FIELD,
        f"The true field: {DEFAULT_FIELD}, a fitted map, a GeoTIFF, or an .npz file with "
        "values[y, x] and cell_size.",
        required=True,
    ),
    "map": Spec(
        "", "A map_server YAML file. The field is stretched over it, and its walls block the way."
    ),
    "radius": Spec(0.2, "Metres that the robot keeps from the walls of a map.", minimum=0),
    "speed": Spec(
        0.0,
        f"The robot's speed in m/s; 0 gives {READINGS_PER_SIDE} readings per side of the ground.",
        minimum=0,
    ),
    "turn_rate": Spec(
        0.0, "Radians a second at which the robot turns; 0 turns in no time.", minimum=0
    ),
    "rate": Spec(20.0, "Readings per second.", minimum=0.1, maximum=1000),
    "noise": Spec(0.02, "Sensor noise over the field's standard deviation.", minimum=0),
    "start": Spec(
        (), "Where the robot starts: x, y in metres. By default, as far lower left as it can."
    ),
}


@dataclass(frozen=True)
class SimSettings:
    """The settings in `SIM_SPECS`, checked and converted on construction."""

    field: str = SIM_SPECS["field"].default
    map: str = SIM_SPECS["map"].default
    radius: float = SIM_SPECS["radius"].default
    speed: float = SIM_SPECS["speed"].default
    turn_rate: float = SIM_SPECS["turn_rate"].default
    rate: float = SIM_SPECS["rate"].default
    noise: float = SIM_SPECS["noise"].default
    start: tuple[float, ...] = SIM_SPECS["start"].default

    def __post_init__(self) -> None:
        for name, spec in SIM_SPECS.items():
            object.__setattr__(self, name, spec.coerce(name, getattr(self, name)))
        if len(self.start) not in (0, 2):
            raise SettingError("start", "two numbers: x, y", list(self.start))

    def speed_on(self, side: float) -> float:
        """The speed in m/s on ground whose area has the square root `side`."""
        return self.speed or self.rate * side / READINGS_PER_SIDE
