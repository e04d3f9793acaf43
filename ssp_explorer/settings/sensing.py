"""Settings of where the robot is and what its sensor reads."""

from dataclasses import dataclass

from ssp_explorer.mission.fields import FieldError, parse_path
from ssp_explorer.settings.spec import Group, SettingError, setting


@dataclass(frozen=True)
class SensingSettings(Group):
    """How messages become placed readings."""

    global_frame: str = setting("map", "Frame of the area, the maps and the goals.", required=True)
    measurement_field: str = setting(
        "",
        "Dotted path to the number in the measurement message, such as data[2] or vector.z. "
        "Standard sensor messages need none.",
        live=True,
    )
    pose_timeout: float = setting(
        2.0, "Seconds without a pose after which the robot is stopped.", minimum=0.1
    )
    sensor_timeout: float = setting(
        5.0, "Seconds without a valid reading after which the robot is stopped.", minimum=0.1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.measurement_field:
            try:
                parse_path(self.measurement_field)
            except FieldError as error:
                raise SettingError(
                    "measurement_field", str(error), self.measurement_field
                ) from None
