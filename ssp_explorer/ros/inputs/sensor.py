"""A sensor's topic, and the number in each of its messages."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node

from ssp_explorer.arrays import Floats
from ssp_explorer.readings import Readings
from ssp_explorer.ros.inputs.topics import Topic
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.sensing.messages import Reader, make_reader, stamp_of
from ssp_explorer.sensing.synchronizer import Synchronizer
from ssp_explorer.settings import SettingError, Settings
from ssp_explorer.settings.field_path import FieldError


class Sensor:
    """Holds what has arrived on the topic `name`. Its settings' names begin with `prefix`."""

    def __init__(
        self, node: Node, name: str, clock: Callable[[], float], field: str, prefix: str = ""
    ) -> None:
        self.topic = Topic(node, name, clock, self._on_message)
        self.frame = ""  # in the last message's header
        self._received: list[tuple[float, float, float]] = []
        self._prefix = prefix
        self._field_error: str | None = None
        self.read_field(field)

    @property
    def error(self) -> str | None:
        """Why the topic cannot be read at all."""
        return self.topic.error or self._field_error

    def read_field(self, field: str) -> None:
        """Take the number from this field from now on."""
        self._field = field
        self._reader: Reader | None = None

    def take(self) -> Floats:
        """The (3, n) stamps, numbers and times of arrival since the last call."""
        received, self._received = self._received, []
        return np.reshape(received, (-1, 3)).T

    def spot_readings(self, settings: Settings, channel: int = 0) -> Readings:
        """All that has arrived, however old its stamps are, and with no position."""
        _, raw, arrival = self.take()
        calibration, nowhere = Calibration(settings), np.full((len(raw), 2), np.nan)
        values = calibration.modelled(calibration.convert(raw))
        return Readings.of(arrival, nowhere, values, raw, channel=channel)

    def problem(
        self, settings: Settings, placing: Synchronizer, now: float, *, valid: bool, located: bool
    ) -> str | None:
        """What is wrong, given whether `valid` readings are placed and the robot is `located`."""
        name, prefix = self.topic.name, self._prefix
        # With spot samples, silence is no fault, and the mission judges each reading.
        if self._field_error or settings.samples:
            return self._field_error or self.topic.error
        if valid:
            if settings.log_scale and 0 != placing.highest <= settings.log_floor:
                return (
                    f"no reading on {name} has been above {prefix}log_floor: check it and "
                    f"{prefix}sensor_scale"
                )
            return None
        if silence := self.topic.silence(now, settings.sensor_timeout):
            return silence
        if now - placing.last_valid > settings.sensor_timeout:
            return f"{name} carries only NaN, infinite or out-of-range readings"
        if located:
            return f"no pose matches the stamps on {name}: check the sensor's clock"
        return None

    def _on_message(self, now: float, message: Any) -> None:
        if self._reader is None:
            try:
                self._reader = make_reader(self.topic.type_name, message, self._field)
            except FieldError as error:
                name = f"{self._prefix}measurement_field"
                self._field_error = str(SettingError(name, str(error), self._field))
                return
            self._field_error = None
        self.frame = getattr(getattr(message, "header", None), "frame_id", "")
        self._received.append((stamp_of(message) or now, self._reader(message), now))
