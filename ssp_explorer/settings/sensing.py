"""Settings of where the robot is and what its sensor reads."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ssp_explorer.geometry.area_files import read_geo_area
from ssp_explorer.geometry.geo_area import GeoArea
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.settings.field_path import parse_path
from ssp_explorer.settings.spec import Group, SettingError, setting


@dataclass(frozen=True)
class SensingSettings(Group):
    """How messages become placed readings."""

    global_frame: str = setting("map", "Frame of the area, the maps and the goals.", required=True)
    area_latlon: tuple[float, ...] = setting(
        (),
        "Where to explore, in degrees: south, west, north, east, or a polygon's latitude, "
        "longitude pairs. In place of area.",
    )
    area_file: str = setting(
        "",
        "A file with the area and its keep-out zones: a QGroundControl .plan, a Mission Planner "
        ".poly, KML, KMZ or GeoJSON.",
    )
    datum: tuple[float, ...] = setting(
        (),
        "Latitude and longitude of the global frame's origin, in degrees, and optionally the "
        "radians from east to its x axis, anticlockwise. If empty, robot_localization or "
        "MAVROS is asked.",
    )
    robot_frame: str = setting(
        "",
        "The robot's frame, to take poses from tf alone. If empty they come from odom, or from "
        "tf's base_link while odom is silent.",
    )
    sensor_frame: str = setting(
        "", "The sensor's frame in tf. If empty, the frame in its messages' header is used."
    )
    max_speed: float = setting(
        20.0,
        "The robot's highest plausible speed, in metres a second. Below it, jumps in the pose are "
        "judged by the speed and noise that the robot has shown; 0 accepts every pose.",
        minimum=0,
    )
    measurement_field: str = setting(
        "",
        "Dotted path to the number in the measurement message, such as data[2] or vector.z. "
        "Standard sensor messages need none. It can be changed until the map holds a reading.",
        live=True,
    )
    channels: tuple[str, ...] = setting(
        (),
        "Further sensors to map. A channel humidity reads the topic humidity, publishes "
        "~/humidity/mean and so on, and takes humidity.units and the other sensor settings.",
        kind="names",
    )
    valid_range: tuple[float, ...] = setting(
        (), "The lowest and highest valid number in a message. If empty, any finite one is valid."
    )
    sensor_scale: float = setting(
        1.0, "A reading is sensor_scale * number ** sensor_exponent + sensor_offset. -1 flips it."
    )
    sensor_exponent: float = setting(1.0, "See sensor_scale. -1 turns ohms into siemens.")
    sensor_offset: float = setting(0.0, "See sensor_scale.")
    units: str = setting("", "Label of the readings' units after scaling, such as ppm.")
    log_scale: bool = setting(
        False, "Model the logarithm, as suits concentrations. The maps stay in real units."
    )
    log_floor: float = setting(
        0.001, "With log_scale, lower readings count as this. Set it to the detection limit."
    )
    sensor_delay: float = setting(
        0.0, "Seconds by which a reading's stamp is later than the measurement itself.", minimum=0
    )
    sensor_response: float = setting(
        0.0,
        "Seconds that the sensor takes to show 63% of a step. This lag is corrected.",
        minimum=0,
    )
    pose_timeout: float = setting(
        2.0, "Seconds without a pose after which the robot is stopped.", minimum=0.1
    )
    sensor_timeout: float = setting(
        5.0,
        "Seconds of silence after which the robot is stopped, and of invalid readings after which "
        "it checks the sensor.",
        minimum=0.1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.measurement_field:
            with self._naming("measurement_field"):
                parse_path(self.measurement_field)
        if self.datum:
            with self._naming("datum"):
                Datum.checked(self.datum)
        limits = self.valid_range or (-math.inf, math.inf)
        for name, sound, expected in [
            ("valid_range", len(limits) == 2 and limits[0] < limits[1], "a minimum and a maximum"),
            ("sensor_scale", self.sensor_scale != 0, "a number other than 0"),
            ("sensor_exponent", self.sensor_exponent != 0, "a number other than 0"),
            ("log_floor", self.log_floor > 0, "a number above 0"),
            ("area_file", not (self.area_file and self.area_latlon), "none beside area_latlon"),
        ]:
            if not sound:
                raise SettingError(name, expected, getattr(self, name))
        if self.area_latlon:
            self.geo_area()

    @property
    def geographic(self) -> bool:
        """Whether the area is given in latitude and longitude."""
        return bool(self.area_latlon or self.area_file)

    def geo_area(self) -> GeoArea | None:
        """The geographic area. This reads `area_file`, and raises `SettingError` if it is bad."""
        if self.area_file:
            with self._naming("area_file"):
                return read_geo_area(self.area_file).checked()
        with self._naming("area_latlon"):
            return GeoArea.from_flat(self.area_latlon).checked() if self.area_latlon else None

    @contextmanager
    def _naming(self, name: str) -> Iterator[None]:
        """Blame a setting for a `ValueError` that says what was expected."""
        try:
            yield
        except ValueError as error:
            raise SettingError(name, str(error), getattr(self, name)) from None
