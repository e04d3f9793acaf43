"""What localisation says of the past: the `trajectory` topic, slam_toolbox's graph, and tf."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.qos import QoSProfile
from visualization_msgs.msg import Marker, MarkerArray

from ssp_explorer.arrays import Floats
from ssp_explorer.closure.corrector import News
from ssp_explorer.closure.graph import PoseGraph
from ssp_explorer.closure.sampling import Sampler, usable
from ssp_explorer.ros.endpoints import Mailbox
from ssp_explorer.ros.inputs.topics import SENSOR_QOS
from ssp_explorer.sensing.messages import frame_of, stamp_of
from ssp_explorer.sensing.synchronizer import Synchronizer
from ssp_explorer.sensing.trajectory import Poses

_GRAPH = "slam_toolbox/graph_visualization"
_NODES = "slam_toolbox"  # the namespace of the graph's nodes among its markers
_PERIOD = 1.0  # seconds between two looks
_SHARE = 0.02  # of a core, for reading whole trajectories and graphs


class Corrections:
    """Gathers `News`. `problem` says why the last trajectory was of no use, if it was not."""

    def __init__(self, node: Node, global_frame: str, synchronizer: Synchronizer) -> None:
        self.problem: str | None = None
        self._node, self._frame = node, global_frame.lstrip("/")
        self._sampler, self._graph = Sampler(synchronizer), PoseGraph()
        self._mailboxes: dict[str, Mailbox] = {}
        self._trajectory: Poses | None = None
        self._initial_pose = self._has_trajectory = False
        self._next_look = self._next_read = 0.0
        # RViz and `ros2 topic pub` may send this as soon as they have a publisher.
        self._initial_poses = Mailbox(
            node, PoseWithCovarianceStamped, "initialpose", self._on_initial_pose, SENSOR_QOS
        )

    def news(self) -> News | None:
        """What has happened since the last news, if it is time to look."""
        if (now := time.monotonic()) < self._next_look:
            return None
        self._next_look = now + _PERIOD
        self._trajectory, self._initial_pose = None, False
        self._initial_poses.collect()
        if _GRAPH in self._mailboxes or self._publishers(_GRAPH, MarkerArray):
            self._collect("pose", PoseWithCovarianceStamped, self._on_pose, SENSOR_QOS.depth)
        if now >= self._next_read:
            started = time.thread_time()
            self._collect("trajectory", Path, self._on_path, 1)
            if not self._has_trajectory:
                self._collect(_GRAPH, MarkerArray, self._on_graph, 1)
            self._next_read = now + (time.thread_time() - started) / _SHARE
        fixed_map = bool(self._publishers("amcl_pose", PoseWithCovarianceStamped))
        return News(self._sampler.take(), self._trajectory, self._initial_pose, fixed_map)

    def _publishers(self, topic: str, kind: Any) -> list[Any]:
        found = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(topic))
        return [each for each in found if each.topic_type.endswith(f"/msg/{kind.__name__}")]

    def _collect(self, topic: str, kind: Any, callback: Callable[[Any], None], depth: int) -> None:
        """Take what has arrived, or subscribe, as reliably as a publisher allows."""
        if topic in self._mailboxes:
            self._mailboxes[topic].collect()
        elif publishers := self._publishers(topic, kind):
            offered = publishers[0].qos_profile
            qos = QoSProfile(
                depth=depth, reliability=offered.reliability, durability=offered.durability
            )
            self._mailboxes[topic] = Mailbox(self._node, kind, topic, callback, qos)

    def _on_initial_pose(self, message: Any) -> None:
        self._initial_pose = True

    def _on_pose(self, message: Any) -> None:
        position = message.pose.pose.position
        self._graph.add_pose(stamp_of(message) or np.nan, position.x, position.y)

    def _on_path(self, message: Any) -> None:
        if message.poses:
            stamps = [stamp_of(pose) or np.nan for pose in message.poses]
            frame = frame_of(message) or frame_of(message.poses[0])
            self._offer("trajectory", frame, Poses.level(stamps, _points(message.poses)))
            self._has_trajectory = self.problem is None

    def _on_graph(self, message: Any) -> None:
        nodes = [m for m in message.markers if m.ns == _NODES and m.action == Marker.ADD]
        if nodes:
            poses = self._graph.trajectory(np.array([node.id for node in nodes]), _points(nodes))
            if len(poses):
                self._offer(_GRAPH, frame_of(nodes[0]), poses)

    def _offer(self, topic: str, frame: str, poses: Poses) -> None:
        try:
            self._trajectory, self.problem = usable(poses, frame, self._frame), None
        except ValueError as error:
            self.problem = f"{self._node.resolve_topic_name(topic)} corrects no readings: {error}"


def _points(messages: list[Any]) -> Floats:
    return np.array([(each.pose.position.x, each.pose.position.y) for each in messages])
