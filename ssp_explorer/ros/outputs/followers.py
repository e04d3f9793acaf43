"""Tells the subscribers that may act on a topic from those that only show or record it."""

from __future__ import annotations

import math
import re
import time
from typing import Any

from rclpy.node import Node

_VIEWER = re.compile(
    r"rviz|mapviz|foxglove|plotjuggler|rosboard|rosbag|recorder|^rqt|^_ros2cli", re.IGNORECASE
)
_UNNAMED = "_NODE_NAME_UNKNOWN_"  # DDS announces a subscription before ROS says whose it is.

# In seconds of steady time.
_NAMED_WITHIN = 5.0
_LOOK_EVERY = 0.25


def is_viewer(node_name: str) -> bool:
    """Whether this is the usual name of a viewer, a recorder or a command-line tool."""
    return _VIEWER.search(node_name) is not None


class Followers:
    """The subscriptions to a publisher's topic, less those of viewers and recorders."""

    def __init__(self, node: Node, publisher: Any) -> None:
        self.viewers: list[str] = []  # their nodes' names, as of the last call to `present`
        self._node, self._publisher = node, publisher
        self._followers: frozenset[bytes] = frozenset()
        self._first_seen: dict[bytes, float] = {}
        self._looked = -math.inf

    def present(self) -> frozenset[bytes]:
        """The identity of each follower's subscription."""
        if not self._publisher.get_subscription_count():
            self.viewers, self._followers = [], frozenset()
        elif (now := time.monotonic()) - self._looked >= _LOOK_EVERY:
            self._look(now)
        return self._followers

    def _look(self, now: float) -> None:
        found = self._node.get_subscriptions_info_by_topic(self._publisher.topic_name)
        names = {bytes(info.endpoint_gid): info.node_name for info in found}
        self._looked = now
        self._first_seen = {identity: self._first_seen.get(identity, now) for identity in names}
        self.viewers = sorted(set(filter(is_viewer, names.values())))
        self._followers = frozenset(
            identity
            for identity, name in names.items()
            if not is_viewer(name)
            and (name != _UNNAMED or now - self._first_seen[identity] >= _NAMED_WITHIN)
        )
