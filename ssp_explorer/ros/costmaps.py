"""The costmap subscription, and what is wrong with it."""

from __future__ import annotations

import math
import time

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import QoSProfile

from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.locator import Transform
from ssp_explorer.ros.endpoints import subscribe
from ssp_explorer.ros.frames import TfFrames

_TOPIC, _TYPE = "costmap", "nav_msgs/msg/OccupancyGrid"
_EXPECTED_WITHIN = 5.0  # seconds from finding a publisher, in which no goal is chosen without it
_DISCOVER_EVERY = 2.0  # seconds, once there is a grid


class Costmaps:
    """Keeps the newest sound grid. After `update`, `latest` is that grid in the global frame."""

    def __init__(self, node: Node, frames: TfFrames) -> None:
        self.name: str = node.resolve_topic_name(_TOPIC)
        self.latest: Costmap | None = None
        self.received = self.dropped = 0
        self._node = node
        self._frames = frames
        self._grid: Costmap | None = None
        self._frame = ""
        self._offers: set[tuple[int, int]] = set()
        self._found = self._searched = -math.inf
        self._wrong_type: str | None = None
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

    def problems(self) -> list[str]:
        """Say, naming the topic, why its grids are not being used."""
        silent = bool(self._offers) and not (self.received or self.dropped or self.awaited)
        silence = f"{self.name} has a publisher but is silent" if silent else None
        found = (self._wrong_type, self._malformed, self._unplaced, silence)
        return [problem for problem in found if problem]

    def _discover(self) -> None:
        # No one quality of service both gets a latched grid and hears a volatile publisher, and
        # two standing subscriptions would convert every large grid twice.
        self._searched, self._wrong_type = time.monotonic(), None
        for publisher in self._node.get_publishers_info_by_topic(self.name):
            offer = (publisher.qos_profile.reliability, publisher.qos_profile.durability)
            if publisher.topic_type != _TYPE:
                self._wrong_type = f"{self.name} has type {publisher.topic_type}: expected {_TYPE}"
            elif offer not in self._offers:
                self._offers.add(offer)
                self._found = self._searched
                qos = QoSProfile(depth=1, reliability=offer[0], durability=offer[1])
                subscribe(self._node, OccupancyGrid, _TOPIC, self._on_grid, qos)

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
            self._frame, self._malformed = message.header.frame_id, None
