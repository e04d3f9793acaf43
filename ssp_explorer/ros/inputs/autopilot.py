"""What MAVROS tells of an ArduPilot or PX4 vehicle: its mode, and where its frame lies."""

from __future__ import annotations

import math
import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import NavSatFix

from ssp_explorer.arrays import Floats
from ssp_explorer.ros.endpoints import Mailbox
from ssp_explorer.ros.inputs.georeference import Georeference
from ssp_explorer.ros.inputs.topics import SENSOR_QOS, load_type
from ssp_explorer.sensing.messages import fix_of, stamp_of
from ssp_explorer.settings import SettingError

POSE, FIX, BATTERY = "local_position/pose", "global_position/global", "battery"
_STATE, _EXTENDED_STATE = "state", "extended_state"

# In seconds of steady time.
_SILENT_AFTER = 3.0  # Heartbeats come every second, and MAVROS itself waits for ten.
_ASK_EVERY = 5.0

_STANDBY = 3  # MAV_STATE, which is how an armed ArduCopter says that it has not taken off
_NOT_FLYING = (1, 3, 4)  # MAV_LANDED_STATE: on the ground, taking off and landing
# The MAVLink messages behind each topic, with their rates in Hz.
_STREAMS = {
    POSE: {32: 10.0, 30: 10.0},  # LOCAL_POSITION_NED and ATTITUDE
    FIX: {33: 2.0, 24: 1.0},  # GLOBAL_POSITION_INT and GPS_RAW_INT
    BATTERY: {147: 1.0},  # BATTERY_STATUS
}
_REMEMBERED = 100  # poses and fixes, among which two of the same time are sought


class LocalPose(NamedTuple):
    """A pose in the autopilot's own frame, whose axes point east, north and up."""

    stamp: float
    x: float
    y: float
    z: float
    yaw: float


class Autopilot:
    """Listens to the MAVROS whose namespace is `mavros`, a name that may be remapped.

    An autopilot chooses a new origin each time that it starts, and measures on a sphere, so its
    frame is not quite the global one. `offset` leads from it into the global frame at the
    vehicle's place. It comes from the fixes, and is None while they are needed and missing.
    """

    def __init__(self, node: Node, earth: Georeference) -> None:
        names = ("msg/State", "msg/ExtendedState", "srv/MessageInterval")
        state, extended, self._interval = (load_type(f"mavros_msgs/{name}") for name in names)
        if state is None:
            raise SettingError("navigator", "another, as mavros_msgs is not installed", "mavros")
        self.offset: Floats | None = None
        self._earth, self._namespace = earth, node.resolve_topic_name("mavros")
        self._state, self._extended = state(), extended()
        self._poses: deque[LocalPose] = deque(maxlen=_REMEMBERED)
        self._fixes: deque[tuple[float, float, float]] = deque(maxlen=_REMEMBERED)
        self._heard: dict[str, float] = {}
        self._asked = -math.inf
        self._requests: list[Any] = []
        self._client = node.create_client(self._interval, self.name("set_message_interval"))
        # These are volatile, since a latched state says nothing of the link as it is now.
        self._mailboxes = [
            Mailbox(node, kind, self.name(topic), callback, SENSOR_QOS)
            for kind, topic, callback in (
                (state, _STATE, self._on_state),
                (extended, _EXTENDED_STATE, self._on_extended_state),
                (NavSatFix, FIX, self._on_fix),
            )
        ]

    def name(self, topic: str) -> str:
        """The full name of one of MAVROS's topics."""
        return f"{self._namespace}/{topic}"

    @property
    def mode(self) -> str | None:
        """MAVROS's name for the mode, or None without a link."""
        return str(self._state.mode) if self._state.connected and self._fresh(_STATE) else None

    @property
    def armed(self) -> bool:
        """Whether the motors were armed at the last heartbeat."""
        return bool(self._state.armed)

    @property
    def grounded(self) -> bool:
        """Whether it is an aircraft that is on the ground, taking off or landing."""
        told = self._fresh(_EXTENDED_STATE) and self._extended.landed_state in _NOT_FLYING
        return bool(told or self._state.system_status == _STANDBY)

    @property
    def pose(self) -> LocalPose | None:
        """The newest pose, unless they have stopped."""
        return self._poses[-1] if self._fresh(POSE) else None

    @property
    def speed(self) -> float:
        """Metres a second over the ground, between the last two poses."""
        if len(self._poses) < 2:
            return 0.0
        before, last = self._poses[-2], self._poses[-1]
        return math.hypot(last.x - before.x, last.y - before.y) / (last.stamp - before.stamp)

    def update(self) -> None:
        """Take in what has arrived, and ask for what does not, as ArduPilot may send nothing."""
        for mailbox in self._mailboxes:
            mailbox.collect()
        due = time.monotonic() - self._asked >= _ASK_EVERY
        if due and self.mode is not None and self._client.service_is_ready():
            self._ask()

    def hear(self, topic: str) -> None:
        """Note that a message has come on `topic`."""
        self._heard[topic] = time.monotonic()

    def place(self, stamps: Floats, positions: Floats, rotations: Floats) -> Floats | None:
        """Take in n local poses, and return their (n, 3) positions in the global frame."""
        x, y, z, w = rotations.T
        yaws = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        rows = np.column_stack([stamps, positions, yaws])
        for row in rows[np.isfinite(rows).all(axis=1)].tolist():
            self._add(LocalPose(*row))
        self._align()
        return None if self.offset is None else positions + np.append(self.offset, 0.0)

    def problem(self) -> str | None:
        """Why the vehicle's mode or place is unknown."""
        if not self._fresh(_STATE):
            return f"no heartbeat on {self.name(_STATE)}: check MAVROS and its link"
        if not self._state.connected:
            return "MAVROS has no link to the autopilot"
        if self.pose is None:
            return f"no pose on {self.name(POSE)}: wait for the autopilot's position estimate"
        if self.offset is None:
            return f"no satellite fix on {self.name(FIX)}"
        return None

    def _add(self, pose: LocalPose) -> None:
        if not self._fresh(POSE):  # The autopilot may have restarted, with another origin.
            self._poses.clear()
            self.offset = None
        while self._poses and self._poses[-1].stamp >= pose.stamp:
            self._poses.pop()
        self._poses.append(pose)
        self.hear(POSE)

    def _align(self) -> None:
        """Compare the newest fix that lies between two poses with the pose at its time."""
        if self.offset is None and not self._earth.needed:
            self.offset = np.zeros(2)
        poses = self._poses
        timely = [fix for fix in self._fixes if poses and poses[0][0] <= fix[0] <= poses[-1][0]]
        if timely:
            stamp, *degrees = timely[-1]
            times, *axes = np.array(poses).T[:3]
            local = np.array([np.interp(stamp, times, axis) for axis in axes])
            self.offset = self._earth.locate(degrees, local) - local
            while self._fixes.popleft() is not timely[-1]:
                pass

    def _ask(self) -> None:
        self._asked = time.monotonic()
        for request in self._requests:
            self._client.remove_pending_request(request)
        self._requests = [
            self._client.call_async(self._interval.Request(message_id=number, message_rate=rate))
            for topic, rates in _STREAMS.items()
            if not self._fresh(topic)
            for number, rate in rates.items()
        ]

    def _fresh(self, topic: str) -> bool:
        return time.monotonic() - self._heard.get(topic, -math.inf) <= _SILENT_AFTER

    def _on_state(self, message: Any) -> None:
        if self.mode is None:  # The streams get a moment to begin by themselves.
            self._asked = time.monotonic() - _ASK_EVERY + 1.0
        self._state = message
        self.hear(_STATE)

    def _on_extended_state(self, message: Any) -> None:
        self._extended = message
        self.hear(_EXTENDED_STATE)

    def _on_fix(self, message: Any) -> None:
        self.hear(FIX)
        if (fix := fix_of(message)) and (stamp := stamp_of(message)):
            self._fixes.append((stamp, *fix))
