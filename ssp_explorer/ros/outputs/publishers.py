"""The latched publishers: the maps and their legend, the route, the waypoint and the mask."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from ssp_explorer.arrays import Floats, Point
from ssp_explorer.formats.map_server import to_levels, value_range
from ssp_explorer.geometry.workspace import AreaSource
from ssp_explorer.mission.map_snapshot import LAYERS, MapSnapshot
from ssp_explorer.ros.clouds import encode_cloud
from ssp_explorer.ros.endpoints import advertise
from ssp_explorer.ros.grids import encode_scale, grid_message
from ssp_explorer.ros.outputs.drawing_markers import DrawingView
from ssp_explorer.ros.outputs.followers import Followers
from ssp_explorer.ros.outputs.height import HeldHeight
from ssp_explorer.ros.outputs.keepout import KeepOutMask
from ssp_explorer.ros.outputs.markers import map_markers
from ssp_explorer.ros.poses import pose_message

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
REPEAT_EVERY = 2.0  # seconds; RViz subscribes volatile by default and misses latched messages


def _header(node: Node, frame: str) -> Header:
    return Header(stamp=node.get_clock().now().to_msg(), frame_id=frame)


def _range(layer: str, values: Floats) -> tuple[float, float]:
    """The values at the ends of a layer's scale. A chance's are fixed, and a change's even."""
    if layer == "change":
        largest = value_range(np.abs(values))[1]
        return -largest, largest
    return (0.0, 1.0) if layer == "exceedance" else value_range(values)


class WaypointTopic:
    """`~/waypoint`: the goal, for people to see and for simple robots to follow.

    `height` measures the robot's z in `frame`.
    """

    def __init__(self, node: Node, frame: str, height: Callable[[], float]) -> None:
        self.name: str = node.resolve_topic_name("~/waypoint")
        self._node = node
        self._frame = frame
        self._measure, self._height = height, HeldHeight()
        self._publisher = advertise(node, PoseStamped, "~/waypoint", LATCHED)
        self.followers = Followers(node, self._publisher)

    @property
    def listeners(self) -> int:
        """The number of subscribers that a waypoint would reach, viewers among them."""
        return int(self._publisher.get_subscription_count())

    def publish(self, point: Point, heading: float) -> None:
        """Publish a waypoint at the height that the robot is held at."""
        self.update_height()
        message = pose_message(self._frame, point, heading)
        message.header = _header(self._node, self._frame)
        message.pose.position.z = self._height.metres
        self._publisher.publish(message)

    def update_height(self) -> bool:
        """Return whether someone has moved the robot to another height, which is then held."""
        return self._height.update(time.monotonic(), float(self._measure()))

    def release(self) -> None:
        """Leave the robot's height to others until the next waypoint."""
        self._height.release(self._measure())

    def delivered(self) -> bool:
        """Whether every reliable subscriber has acknowledged the last waypoint."""
        return bool(self._publisher.wait_for_all_acked(Duration(nanoseconds=1_000_000)))


class MaskTopics:
    """`~/keepout_mask` and `~/keepout_filter_info`, which is all that Nav2's filter needs."""

    def __init__(self, node: Node, frame: str) -> None:
        self._node = node
        self._frame = frame
        self._mask = KeepOutMask()
        self._publisher = advertise(node, OccupancyGrid, "~/keepout_mask", LATCHED)
        try:
            from nav2_msgs.msg import CostmapFilterInfo
        except ImportError:
            return
        # The name is absolute, as the costmaps that subscribe have namespaces of their own.
        topic = self._publisher.topic_name
        info = CostmapFilterInfo(
            header=_header(node, frame), type=0, filter_mask_topic=topic, base=0.0, multiplier=1.0
        )
        advertise(node, CostmapFilterInfo, "~/keepout_filter_info", LATCHED).publish(info)

    def update(self, maps: MapSnapshot, position: Point | None, ended: bool) -> None:
        """Publish the mask if it has changed: each one makes Nav2 warn and redraw its costmap."""
        home = maps.home if ended else None
        # An area that grows with the costmap gets no fence, which would stunt it.
        fenced = maps.workspace.source is AreaSource.GIVEN
        if self._mask.update(maps.workspace.area, maps.workspace.zones, position, home, fenced):
            header = _header(self._node, self._frame)
            self._publisher.publish(grid_message(header, *self._mask.draw()))


class GridTopics:
    """One sensor's `layers`, with their scale and the cloud, as topics that begin with `prefix`."""

    def __init__(self, node: Node, frame: str, prefix: str, layers: Sequence[str]) -> None:
        self.ranges: dict[str, tuple[float, float]] = {}  # of each layer as last published
        self._node, self._frame = node, frame
        kinds: dict[str, Any] = dict.fromkeys(layers, OccupancyGrid)
        kinds.update(scale=DiagnosticArray, cloud=PointCloud2)
        self._publishers = {
            name: advertise(node, kind, prefix + name, LATCHED) for name, kind in kinds.items()
        }
        self._cloud_wanted = False

    def publish(self, maps: MapSnapshot) -> None:
        """Publish all of them with one stamp."""
        header = _header(self._node, self._frame)
        # A layer that has gone is blanked, or its last grid would stay latched and on show.
        blank = np.full((maps.grid.height, maps.grid.width), np.nan)
        layers = dict.fromkeys(self.ranges, blank) | maps.layers
        ranges = {name: _range(name, values) for name, values in layers.items()}
        self.ranges = {name: ranges[name] for name in maps.layers}
        self._publishers["scale"].publish(encode_scale(header, ranges))
        for name, values in layers.items():
            levels = to_levels(np.append(ranges[name], values))[2:].reshape(values.shape)
            self._publishers[name].publish(grid_message(header, maps.grid, levels))
        # Once begun it goes on, or the next listener would be handed an old cloud.
        self._cloud_wanted |= self._publishers["cloud"].get_subscription_count() > 0
        if self._cloud_wanted:
            self._publishers["cloud"].publish(encode_cloud(header, maps))


class MapTopics:
    """Publishes the maps and the route when they change, and repeats them when they do not."""

    def __init__(self, node: Node, frame: str, units: str) -> None:
        self._grids = GridTopics(node, frame, "~/", LAYERS)
        self._node = node
        self._frame = frame
        self._units = units
        kinds: dict[str, Any] = {"markers": MarkerArray, "plan": Path}
        self._publishers = {
            name: advertise(node, kind, f"~/{name}", LATCHED) for name, kind in kinds.items()
        }
        self._mask = MaskTopics(node, frame)
        self._maps: MapSnapshot | None = None
        self._route: tuple[Point, ...] = ()
        self._finish_reason: str | None = None
        self._drawing = DrawingView()
        self._published = -math.inf

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The ends of each layer's scale, as last published."""
        return self._grids.ranges

    def update(
        self,
        maps: MapSnapshot | None,
        route: tuple[Point, ...],
        finish_reason: str | None,
        position: Point | None,
        drawing: DrawingView,
        outlook: Callable[[], Sequence[str]],
    ) -> bool:
        """Publish what is new or due; return whether the grids were among it.

        `outlook` gives the legend's lines about progress.
        """
        news = maps is not self._maps or finish_reason != self._finish_reason
        due = news or time.monotonic() - self._published >= REPEAT_EVERY
        if maps:
            self._mask.update(maps, position, finish_reason is not None)
        if due:
            self._maps, self._finish_reason, self._published = maps, finish_reason, time.monotonic()
            if maps:
                self._grids.publish(maps)
        if due or route != self._route or drawing != self._drawing:
            self._route, self._drawing = route, drawing
            self._publish_route(position or (0.0, 0.0), outlook())
        return due

    def _publish_route(self, position: Point, outlook: Sequence[str]) -> None:
        header, route = _header(self._node, self._frame), self._route
        poses = [pose_message(self._frame, point) for point in route]
        self._publishers["plan"].publish(Path(header=header, poses=poses))
        array = map_markers(
            header, self._maps, self.ranges, self._units, route, self._finish_reason, outlook
        )
        array.markers += self._drawing.markers(header, position)
        self._publishers["markers"].publish(array)
