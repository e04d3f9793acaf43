"""The costmap subscription, and what is wrong with it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import QoSProfile

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.ros.endpoints import subscribe
from ssp_explorer.ros.inputs.frames import TfFrames
from ssp_explorer.ros.inputs.topics import load_type
from ssp_explorer.sensing.messages import stamp_of

_TOPIC, _TYPE = "costmap", "nav_msgs/msg/OccupancyGrid"
_PATCH_TYPE = "map_msgs/msg/OccupancyGridUpdate"
_PATCH_DEPTH = 50  # unlike a grid, a patch does not make up for the one before
_YAWED = 1e-3  # radians
_EXPECTED_WITHIN = 5.0  # seconds from finding a publisher, in which no goal is chosen without it
_DISCOVER_EVERY = 2.0  # seconds, once there is a grid


class Costmaps:
    """Keeps the newest sound grid, patched. After `update`, `latest` is it in the global frame."""

    def __init__(self, node: Node, frames: TfFrames) -> None:
        self.name: str = node.resolve_topic_name(_TOPIC)
        self.latest: Costmap | None = None
        self.received = self.dropped = self.patches = self.dropped_patches = 0
        self._node = node
        self._frames = frames
        self._grid: Costmap | None = None
        self._frame = ""
        self._stamp: float | None = None
        self._offers: set[tuple[str, int, int]] = set()
        self._found = self._searched = -math.inf
        self._unreadable: dict[str, str] = {}
        self._bad_patch: str | None = None
        self._malformed: str | None = None
        self._unplaced: str | None = None

    @property
    def awaited(self) -> bool:
        """Whether a goal chosen now would overlook obstacles that someone is telling us about."""
        due = self._grid is None and time.monotonic() - self._found < _EXPECTED_WITHIN
        return due or self._unplaced is not None

    def update(self) -> None:
        """Look for publishers, and place the grid by the newest transform."""
        if self._grid is None or time.monotonic() - self._searched >= _DISCOVER_EVERY:
            self._discover()
        if self._grid is None:
            return
        transform = self._frames.lookup(self._frame, None)
        if transform is None:
            self._unplaced = self._frames.explain(self._frame, f"grids on {self.name}")
            return
        try:
            self.latest, self._unplaced = self._grid.moved(transform), None
        except ValueError as error:
            self._unplaced = f"the grid on {self.name} is of no use in global_frame: {error}"

    def restart(self) -> None:
        """Forget the grid's stamp, as the clock has jumped."""
        self._stamp = None

    def problems(self) -> list[str]:
        """Say, naming the topic, why its grids are not being used."""
        silent = bool(self._offers) and not (self.received or self.dropped or self.awaited)
        silence = f"{self.name} has a publisher but is silent" if silent else None
        found = [*self._unreadable.values(), self._malformed, self._bad_patch, self._unplaced]
        found.append(silence)
        if self._grid is not None and abs(self._grid.origin[2]) > _YAWED:
            found.append(
                f"the grid on {self.name} has a yaw in its origin, which is honoured here but "
                "which Nav2's costmaps ignore: save the map unrotated"
            )
        return [problem for problem in found if problem]

    def _discover(self) -> None:
        self._searched, self._unreadable = time.monotonic(), {}
        if self._listen(self.name, _TYPE, self._on_grid, 1):
            self._found = self._searched
        if self._grid is not None:  # Only now, so that a latched patch comes after its grid.
            self._listen(f"{self.name}_updates", _PATCH_TYPE, self._on_patch, _PATCH_DEPTH)

    def _listen(self, topic: str, wanted: str, callback: Callable[[Any], None], depth: int) -> bool:
        """Subscribe to match each publisher, and return whether there was a new kind of one."""
        # No one quality of service gets a latched grid and receives from a volatile publisher, and
        # two standing subscriptions would convert every large grid twice.
        known = len(self._offers)
        for publisher in self._node.get_publishers_info_by_topic(topic):
            offer = (topic, publisher.qos_profile.reliability, publisher.qos_profile.durability)
            if publisher.topic_type != wanted:
                problem = f"{topic} has type {publisher.topic_type}: expected {wanted}"
                self._unreadable[topic] = problem
            elif (kind := load_type(wanted)) is None:
                self._unreadable[topic] = (
                    f"{topic} cannot be read: install map_msgs, or set always_send_full_costmap"
                )
            elif offer not in self._offers:
                self._offers.add(offer)
                qos = QoSProfile(depth=depth, reliability=offer[1], durability=offer[2])
                subscribe(self._node, kind, topic, callback, qos)
        return len(self._offers) > known

    def _on_grid(self, message: OccupancyGrid) -> None:
        info, data = message.info, np.asarray(message.data, dtype=np.int8)
        p, q = info.origin.position, info.origin.orientation
        pose = Transform((p.x, p.y, p.z), (q.x, q.y, q.z, q.w))
        try:
            self._grid = Costmap.checked(data, info.width, info.height, info.resolution, pose)
        except ValueError as error:
            self.dropped += 1
            self._malformed = f"ignoring a grid on {self.name}: {error}"
        else:
            self.received += 1
            self._searched = -math.inf if self.received == 1 else self._searched
            self._frame, self._stamp = message.header.frame_id, stamp_of(message)
            self._malformed = self._bad_patch = None

    def _on_patch(self, message: Any) -> None:
        # A patch belongs to the last grid sent, so not to ours if it is older or ours is outdated.
        # Humble leaves its stamp at zero.
        older = (stamp_of(message) or math.inf) < (self._stamp or 0.0)
        if self._grid is None or self._malformed or older:
            self.dropped_patches += 1
        elif message.width and message.height:
            data = np.asarray(message.data, dtype=np.int8)
            try:
                grid = self._grid.patched(message.x, message.y, data, message.width, message.height)
            except ValueError as error:
                self.dropped_patches += 1
                self._bad_patch = f"ignoring a patch on {self.name}_updates: {error}"
            else:
                self.patches += 1
                self._grid, self._bad_patch = grid, None
