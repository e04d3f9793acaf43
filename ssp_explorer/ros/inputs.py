"""The node's subscriptions, and what is wrong with them."""

from __future__ import annotations

import math
import time
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import BatteryState

from ssp_explorer.mission.battery import Battery
from ssp_explorer.mission.fields import FieldError, Reader, make_reader, stamp_of
from ssp_explorer.mission.geo import Datum
from ssp_explorer.mission.locator import Locator, Reading, history
from ssp_explorer.mission.machine import Situation
from ssp_explorer.planning import Area
from ssp_explorer.ros.costmaps import Costmaps
from ssp_explorer.ros.endpoints import Mailbox
from ssp_explorer.ros.frames import TfFrames
from ssp_explorer.ros.georeference import Georeference
from ssp_explorer.ros.topics import SENSOR_QOS, Topic, seconds
from ssp_explorer.ros.tracker import Tracker
from ssp_explorer.settings import SettingError, Settings

_SLEW = 0.5  # seconds that a clock may be set back without it counting as a jump
_LEAP = 5.0  # seconds forward, beyond what the fastest simulation explains
_FASTEST = 100.0  # times real time
_BATTERY_WITHIN = 5.0  # seconds from finding its publisher, in which no goal is sent without it


class Inputs:
    """Turns messages into placed readings and a `Situation`.

    `datum` is that of a resumed mission. A bad `area_file` or `datum` raises `SettingError`.
    """

    def __init__(
        self, node: Node, settings: Settings, datum: tuple[float, ...] | None = None
    ) -> None:
        self._node = node
        self._settings = settings
        self._saved = Datum(*datum) if datum else None
        self._earth = Georeference(node, settings, self._saved)
        self.frames = TfFrames(node, settings.global_frame, history(settings))
        self.locator = Locator(self.frames, settings)
        self.costmaps = Costmaps(node, self.frames)
        self._tracker = Tracker(node, settings, self._now, self.frames, self._earth, self.locator)
        self._sensor = Topic(node, "measurement", self._now, self._on_reading)
        self._battery = Battery()
        self._battery_topic = node.resolve_topic_name("battery_state")
        self._area = Area.from_flat(settings.area) if settings.area else None
        self._field = settings.measurement_field
        self._field_error: str | None = None
        self._reader: Reader | None = None
        self._header_frame = ""
        self._last_placed = self._last_blind = -math.inf
        self._first_blind = math.inf  # when the first invalid reading was placed
        self._battery_found = math.inf  # when its publisher was, on a steady clock
        self._battery_heard = False
        self._clocks: tuple[float, float] | None = None  # the node's and a steady one, last read
        self._clock_jumps = 0
        self._charges = Mailbox(node, BatteryState, "battery_state", self._on_battery, SENSOR_QOS)

    @property
    def error(self) -> str | None:
        """Why a topic cannot be read at all."""
        return self._sensor.error or self._field_error or self._tracker.topic.error

    @property
    def datum(self) -> tuple[float, ...] | None:
        """The global frame's latitude, longitude and yaw: the saved ones until they are known."""
        return self._earth.datum or self._saved

    @property
    def area(self) -> Area | None:
        """The geographic area in the global frame, once that frame's place is certain."""
        return self._earth.area

    @property
    def zones(self) -> list[Area]:
        """The holes in `area`."""
        return self._earth.zones

    def use_field(self, path: str) -> None:
        """Read the measurement from the field at `path` from now on."""
        if path != self._field:
            self._field, self._reader = path, None
            self.locator.restart()  # Readings of the old field may still wait for their poses.

    def use_area(self, area: Area | None) -> None:
        """Judge from now on by this area whether a pose is absurdly far away."""
        self._area = area

    def update(self) -> tuple[Situation, list[Reading]]:
        """Return the present situation, and the readings placed since the last call."""
        locator = self.locator
        self._now()  # a jump of the clock must clear what is old before anything new is taken in
        self.frames.update()
        self._sensor.update()
        self._earth.update()
        self._tracker.update(self._now(), self._header_frame)
        now = self._now()
        self.costmaps.update()
        self._charges.collect()
        locator.area = self.area or self._area
        readings = locator.place(now)
        if readings:
            self._last_placed = now
        if locator.blind:
            self._first_blind, self._last_blind = min(self._first_blind, now), now
        timeout = self._settings.sensor_timeout
        valid = now - min(locator.last_valid, self._last_placed) <= timeout
        # A sensor that begins with invalid readings is given as long to warm up.
        warm = self._last_placed > -math.inf or now - self._first_blind >= timeout
        blind = warm and now - min(locator.last_heard, self._last_blind) <= timeout
        situation = Situation(
            now,
            locator.position(now),
            sensor_live=valid or blind,
            odometer=locator.odometer.metres,
            costmap_awaited=self.costmaps.awaited,
            battery=self._battery.level,
            battery_awaited=self._battery_awaited(),
            sensor_valid=valid,
            costmap=self.costmaps.latest,
        )
        return situation, readings

    def figures(self) -> dict[str, float]:
        """The counters."""
        locator, costmaps = self.locator, self.costmaps
        return {
            "readings": locator.placed,
            "pending_readings": locator.pending,
            "dropped_readings": locator.dropped_readings,
            "unplaced_readings": locator.unplaced,
            "dropped_poses": locator.dropped_poses,
            "pose_glitches": locator.gate.rejected,
            "relocalisations": locator.gate.jumps,
            "clock_jumps": self._clock_jumps,
            "costmaps": costmaps.received,
            "dropped_costmaps": costmaps.dropped,
            "costmap_patches": costmaps.patches,
            "dropped_costmap_patches": costmaps.dropped_patches,
        }

    def problems(self, situation: Situation) -> list[str]:
        """Say, naming the topic, why there is no fresh pose, live sensor or usable costmap."""
        found = (
            self._earth.problem(),
            self._tracker.problem(situation.now) if situation.position is None else None,
            self._tracker.warning(),
            self._sensor_problem(situation),
        )
        return [problem for problem in found if problem] + self.costmaps.problems()

    def _sensor_problem(self, situation: Situation) -> str | None:
        settings, name = self._settings, self._sensor.name
        if self._field_error:
            return self._field_error
        if situation.sensor_valid:
            highest = self.locator.highest
            if settings.log_scale and highest != 0 and highest <= settings.log_floor:
                return f"no reading on {name} has been above log_floor: check it and sensor_scale"
            return None
        if silence := self._sensor.silence(situation.now, settings.sensor_timeout):
            return silence
        if situation.now - self.locator.last_valid > settings.sensor_timeout:
            return f"{name} carries only NaN, infinite or out-of-range readings"
        if situation.position is not None:
            return f"no pose matches the stamps on {name}: check the sensor's clock"
        return None

    def _battery_awaited(self) -> bool:
        """Whether a battery has a publisher, whose first message may still be on its way."""
        if self._battery_heard:
            return False
        if self._battery_found == math.inf and self._node.count_publishers(self._battery_topic):
            self._battery_found = time.monotonic()
        return 0 <= time.monotonic() - self._battery_found < _BATTERY_WITHIN

    def _on_battery(self, message: Any) -> None:
        self._battery_heard = True
        self._battery.hear(message)

    def _on_reading(self, now: float, message: Any) -> None:
        if self._reader is None:
            try:
                self._reader = make_reader(self._sensor.type_name, message, self._field)
            except FieldError as error:
                self._field_error = str(SettingError("measurement_field", str(error), self._field))
                return
            self._field_error = None
        self._header_frame = getattr(getattr(message, "header", None), "frame_id", "")
        self.locator.add_reading(now, stamp_of(message) or now, self._reader(message))

    def _now(self) -> float:
        """The node's time. Whoever first sees that it has jumped clears what is dated."""
        now, steady = seconds(self._node), time.monotonic()
        (before, then), self._clocks = self._clocks or (now, steady), (now, steady)
        if not -_SLEW <= now - before <= _LEAP + _FASTEST * (steady - then):
            self._clock_jumps += before > 0  # Simulated time is zero until /clock is heard.
            self._sensor.heard = self._last_placed = self._last_blind = -math.inf
            self._first_blind = math.inf
            self.frames.clear()
            self._tracker.restart()
            self.locator.restart()
            self.costmaps.restart()
        return now
