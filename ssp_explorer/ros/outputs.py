"""The latched publishers: grids with their scale and legend, the route and the waypoint."""

from __future__ import annotations

import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from ssp_explorer.mission.maps import LAYERS, Maps
from ssp_explorer.mission.poses import Point
from ssp_explorer.ros.endpoints import advertise
from ssp_explorer.ros.grids import encode_grid, encode_scale, value_range
from ssp_explorer.ros.markers import map_markers
from ssp_explorer.ros.poses import pose_message

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_REPEAT_EVERY = 2.0  # seconds; RViz subscribes volatile by default and misses latched messages


def _header(node: Node, frame: str) -> Header:
    return Header(stamp=node.get_clock().now().to_msg(), frame_id=frame)


class WaypointTopic:
    """`~/waypoint`: the goal, for people to see and for simple robots to follow."""

    def __init__(self, node: Node, frame: str) -> None:
        self.name: str = node.resolve_topic_name("~/waypoint")
        self._node = node
        self._frame = frame
        self._publisher = advertise(node, PoseStamped, "~/waypoint", LATCHED)

    @property
    def listeners(self) -> int:
        """The number of subscribers."""
        return int(self._publisher.get_subscription_count())

    def publish(self, point: Point, heading: float) -> None:
        """Publish a waypoint."""
        message = pose_message(self._frame, point, heading)
        message.header = _header(self._node, self._frame)
        self._publisher.publish(message)

    def delivered(self) -> bool:
        """Whether every reliable subscriber has acknowledged the last waypoint."""
        return bool(self._publisher.wait_for_all_acked(Duration(nanoseconds=1_000_000)))


class MapTopics:
    """Publishes the maps and the route when they change, and repeats them when they do not."""

    def __init__(self, node: Node, frame: str, units: str) -> None:
        self.ranges: dict[str, tuple[float, float]] = {}  # of each layer as last published
        self._node = node
        self._frame = frame
        self._units = units
        kinds: dict[str, Any] = dict.fromkeys(LAYERS, OccupancyGrid)
        kinds.update(scale=DiagnosticArray, markers=MarkerArray, plan=Path)
        self._publishers = {
            name: advertise(node, kind, f"~/{name}", LATCHED) for name, kind in kinds.items()
        }
        self._maps: Maps | None = None
        self._route: tuple[Point, ...] = ()
        self._ending: str | None = None
        self._published = -math.inf

    def update(
        self,
        maps: Maps | None,
        route: tuple[Point, ...],
        ending: str | None,
        position: Point | None,
    ) -> bool:
        """Publish what is new or due; return whether the grids were among it."""
        news = maps is not self._maps or ending != self._ending
        due = news or time.monotonic() - self._published >= _REPEAT_EVERY
        if due or route != self._route:
            self._route = route
            self._publish_route()
        if due:
            self._maps, self._ending, self._published = maps, ending, time.monotonic()
            if maps:
                self._publish_maps(maps)
        return due

    def _publish_maps(self, maps: Maps) -> None:
        header = _header(self._node, self._frame)
        self.ranges = {name: value_range(values) for name, values in maps.layers.items()}
        self._publishers["scale"].publish(encode_scale(header, self.ranges))
        for name, values in maps.layers.items():
            self._publishers[name].publish(encode_grid(header, maps.grid, values))
        markers = map_markers(header, maps, self.ranges, maps.zones, self._ending)
        self._publishers["markers"].publish(markers)

    def _publish_route(self) -> None:
        poses = [pose_message(self._frame, point) for point in self._route]
        self._publishers["plan"].publish(Path(header=_header(self._node, self._frame), poses=poses))
