"""The node's subscriptions, and what is wrong with them."""

from __future__ import annotations

import importlib
import math
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from ssp_explorer.mission.fields import FieldError, Reader, make_reader, stamp_of
from ssp_explorer.mission.locator import Locator, Reading
from ssp_explorer.mission.machine import Situation
from ssp_explorer.planning import Area
from ssp_explorer.ros.costmaps import Costmaps
from ssp_explorer.ros.endpoints import subscribe
from ssp_explorer.ros.frames import TfFrames
from ssp_explorer.settings import SettingError, Settings

# Best effort matches every publisher. The depth rides out a busy moment at 1 kHz.
_SENSOR_QOS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
_ODOM, _MEASUREMENT = "odom", "measurement"


class Inputs:
    """Turns messages into placed readings and a `Situation`."""

    def __init__(
        self, node: Node, settings: Settings, datum: tuple[float, ...] | None = None
    ) -> None:
        self.datum = datum
        self.area: Area | None = None
        self.zones: list[Area] = []
        self._node = node
        self._settings = settings
        self._frames = TfFrames(node, settings.global_frame)
        self.locator = Locator(self._frames, settings.pose_timeout)
        self.costmaps = Costmaps(node, self._frames)
        self.error: str | None = None  # why the measurement topic cannot be read at all
        self._field = settings.measurement_field
        self._type_name = ""
        self._reader: Reader | None = None
        self._pose_frame = ""
        # When each last happened, on the node's clock.
        self._pose_heard = self._pose_valid = -math.inf
        self._reading_heard = self._reading_valid = self._reading_placed = -math.inf
        subscribe(node, Odometry, _ODOM, self._on_odometry, _SENSOR_QOS)

    def use_field(self, path: str) -> None:
        """Read the measurement from the field at `path` from now on."""
        if path != self._field:
            self._field, self._reader = path, None

    def update(self) -> tuple[Situation, list[Reading]]:
        """Return the present situation, and the readings placed since the last call."""
        if not self._type_name:
            self._discover()
        self.costmaps.update()
        now = self._now()
        readings = self.locator.place(now)
        if readings:
            self._reading_placed = now
        timeout = self._settings.sensor_timeout
        live = all(
            0 <= now - then <= timeout for then in (self._reading_valid, self._reading_placed)
        )
        position, metres = self.locator.position(now), self.locator.odometer.metres
        return Situation(now, position, live, metres, self.costmaps.awaited), readings

    def figures(self) -> dict[str, float]:
        """The counters."""
        return {
            "readings": self.locator.placed,
            "dropped_readings": self.locator.dropped_readings,
            "dropped_poses": self.locator.dropped_poses,
            "unplaced_readings": self.locator.unplaced,
            "costmaps": self.costmaps.received,
            "dropped_costmaps": self.costmaps.dropped,
        }

    def problems(self, situation: Situation) -> list[str]:
        """Say, naming the topic, why there is no fresh pose, live sensor or usable costmap."""
        found = (self._pose_problem(situation), self._sensor_problem(situation))
        return [problem for problem in found if problem] + self.costmaps.problems()

    def _pose_problem(self, situation: Situation) -> str | None:
        if situation.position is not None:
            return None
        topic, timeout = self._node.resolve_topic_name(_ODOM), self._settings.pose_timeout
        latest = self.locator.poses.latest
        if situation.now - self._pose_heard > timeout:
            return f"{topic} is silent: expected nav_msgs/msg/Odometry"
        if latest is None or situation.now - self._pose_valid > timeout:
            return f"{topic} carries only NaN or infinite poses"
        if abs(situation.now - latest[0]) > timeout:
            return (
                f"stamps on {topic} are more than {timeout:g} s from this node's clock: "
                "check use_sim_time and clock synchronisation"
            )
        return self._frames.explain(self._pose_frame)

    def _sensor_problem(self, situation: Situation) -> str | None:
        if situation.sensor_live or self.error:
            return self.error
        topic, timeout = self._node.resolve_topic_name(_MEASUREMENT), self._settings.sensor_timeout
        if situation.now - self._reading_heard > timeout:
            return f"{topic} is silent" + ("" if self._type_name else ": it has no publisher")
        if situation.now - self._reading_valid > timeout:
            return f"{topic} carries only NaN, infinite or out-of-range readings"
        if situation.position is not None:
            return f"no pose matches the stamps on {topic}: check the sensor's clock"
        return None

    def _discover(self) -> None:
        for publisher in self._node.get_publishers_info_by_topic(_MEASUREMENT):
            module, _, name = publisher.topic_type.replace("/", ".").rpartition(".")
            try:
                kind = getattr(importlib.import_module(module), name)
            except (ImportError, AttributeError, ValueError):
                self.error = (
                    f"{self._node.resolve_topic_name(_MEASUREMENT)} has type "
                    f"{publisher.topic_type}, which is not installed: source its workspace"
                )
            else:
                self._type_name, self.error = publisher.topic_type, None
                subscribe(self._node, kind, _MEASUREMENT, self._on_reading, _SENSOR_QOS)
                return

    def _on_odometry(self, message: Odometry) -> None:
        now = self._pose_heard = self._now()
        point, frame = message.pose.pose.position, message.header.frame_id
        if self.locator.add_pose(stamp_of(message) or now, frame, (point.x, point.y, point.z)):
            self._pose_valid, self._pose_frame = now, frame

    def _on_reading(self, message: Any) -> None:
        now = self._reading_heard = self._now()
        if self._reader is None:
            try:
                self._reader, self.error = make_reader(self._type_name, message, self._field), None
            except FieldError as error:
                self.error = str(SettingError("measurement_field", str(error), self._field))
                return
        if self.locator.add_reading(now, stamp_of(message) or now, self._reader(message)):
            self._reading_valid = now

    def _now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds * 1e-9)
