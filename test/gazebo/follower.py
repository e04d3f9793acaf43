"""Stands in for Nav2: publishes a map, and steers along the shortest way to each goal."""

import math

import numpy as np
from geometry_msgs.msg import Twist
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.action import ActionServer, CancelResponse
from rclpy.task import Future
from ros_rig import point_of
from std_msgs.msg import Header

from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.planning.terrain import Terrain
from ssp_explorer.ros.grids import grid_message
from ssp_explorer.ros.outputs.publishers import LATCHED

CLEARANCE, NEAR = 0.35, 0.12  # m from walls and zones, and from a corner that counts as passed
SPEED, TURN_RATE = 0.8, 2.0  # m/s and rad/s, at most


def heading_of(odometry):
    turn = odometry.pose.pose.orientation
    return 2 * math.atan2(turn.z, turn.w)


class Follower:
    """Drives by `odom` and `cmd_vel`. `track` holds every odometry message that it has used."""

    def __init__(self, node, obstacles, zones):
        self.track = []
        self._node, self._handle, self._ended, self._way = node, None, None, []
        self._terrain = Terrain(
            obstacles.area(), keep_out=zones, obstacles=obstacles, clearance=CLEARANCE
        )
        grid = MapGrid(obstacles.origin[:2], obstacles.resolution, *obstacles.cells.shape[::-1])
        costmap = node.create_publisher(OccupancyGrid, "costmap", LATCHED)
        costmap.publish(grid_message(Header(frame_id="map"), grid, obstacles.cells))
        self._wheels = node.create_publisher(Twist, "cmd_vel", 1)
        node.create_subscription(Odometry, "odom", self._on_odometry, 1)
        self._server = ActionServer(
            node,
            NavigateToPose,
            "navigate_to_pose",
            self._execute,
            cancel_callback=lambda handle: CancelResponse.ACCEPT,
        )

    @property
    def position(self):
        return np.array(point_of(self.track[-1].pose))

    async def _execute(self, handle):
        if self._handle:
            self._end(self._handle.abort)
        ground = self._terrain.around(self.position)
        goal = ground.nearest_free(np.array(point_of(handle.request.pose)))
        self._way = list(ground.path(self.position, goal))
        self._handle, self._ended = handle, Future(executor=self._node.executor)
        await self._ended
        return NavigateToPose.Result()

    def _end(self, verdict):
        verdict()
        self._ended.set_result(None)
        self._handle, self._way = None, []

    def _on_odometry(self, odometry):
        self.track.append(odometry)
        while self._way and math.dist(self._way[0], self.position) < NEAR:
            self._way.pop(0)
        if self._handle and self._handle.is_cancel_requested:
            self._end(self._handle.canceled)
        elif self._handle and not self._way:
            self._end(self._handle.succeed)
        command = Twist()
        if self._way:
            east, north = self._way[0] - self.position
            error = math.remainder(math.atan2(north, east) - heading_of(odometry), math.tau)
            command.angular.z = float(np.clip(3 * error, -TURN_RATE, TURN_RATE))
            speed = min(SPEED, 0.2 + 1.5 * math.hypot(east, north))
            command.linear.x = speed * max(0.0, 1 - abs(error) / 0.5)
        self._wheels.publish(command)
