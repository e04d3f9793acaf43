"""The simulator as a ROS node: a stand-in for a robot, its sensor and Nav2."""

from __future__ import annotations

import math
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from geometry_msgs.msg import Pose, PoseStamped, TransformStamped, Vector3
from nav_msgs.msg import OccupancyGrid, Odometry
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Temperature
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.planning import Obstacles
from ssp_explorer.ros.arguments import quote_text
from ssp_explorer.ros.grids import grid_message
from ssp_explorer.ros.outputs.publishers import LATCHED
from ssp_explorer.ros.poses import pose_message
from ssp_explorer.ros.simulated_nav2 import SimulatedNav2
from ssp_explorer.settings import SPECS, SettingError, Spec
from ssp_explorer.sim import SimSettings, Simulator
from ssp_explorer.sim.nav2 import RECOVERY_TIME
from ssp_explorer.sim.settings import SIM_SPECS

MAP_FRAME, ODOM_FRAME, BASE_FRAME = "map", "odom", "base_link"

NODE_SPECS = {
    **SIM_SPECS,
    "seed": SPECS["seed"],
    "recovery_time": Spec(
        RECOVERY_TIME, "Seconds of recoveries before a goal with no path is aborted.", minimum=0
    ),
    "sample_service": Spec(
        "",
        "A std_srvs/Trigger service to offer. If named, the sensor reads only when it is called.",
    ),
    "map_to_odom": Spec(
        (),
        "Pose of the odom frame in the map: x, y in metres and yaw in radians. If empty, "
        "odometry is published in the map frame.",
    ),
}


class SimulatorNode(Node):
    """Publishes `odom`, `measurement`, `/tf` and any `costmap`, and serves `navigate_to_pose`."""

    def __init__(self) -> None:
        super().__init__("simulator")
        values: dict[str, Any] = {}
        for name, spec in NODE_SPECS.items():
            descriptor = ParameterDescriptor(
                description=spec.help, dynamic_typing=True, read_only=True
            )
            default = None if spec.default == () else spec.default  # An empty list has no type.
            value = self.declare_parameter(name, default, descriptor).value
            values[name] = spec.coerce(name, spec.default if value is None else value)
        seed, map_to_odom = values.pop("seed"), values.pop("map_to_odom")
        recovery_time, service = values.pop("recovery_time"), values.pop("sample_service")
        if len(map_to_odom) not in (0, 3):
            raise SettingError("map_to_odom", "three numbers: x, y, yaw", list(map_to_odom))
        x, y, yaw = map_to_odom or (0.0, 0.0, 0.0)
        self._odom_yaw: float = yaw
        self._odom_origin = np.array([x, y])
        self._odom_axes = Rotation.from_euler("z", self._odom_yaw).as_matrix()[:2, :2]
        self._odom_frame = ODOM_FRAME if map_to_odom else MAP_FRAME

        self._simulator = Simulator(SimSettings(**values), seed=seed)
        self._nav2 = SimulatedNav2(self, self._simulator, self._locate, recovery_time)
        self._odometry = self.create_publisher(Odometry, "odom", 10)
        self._measurement = self.create_publisher(Temperature, "measurement", 10)
        self._on_demand, self._asked = bool(service), False
        if service:
            self.create_service(Trigger, service, self._on_sample)
        self._tf = self.create_publisher(TFMessage, "/tf", 100)
        self._last_tick = self.get_clock().now()
        if (obstacles := self._simulator.world.obstacles) is not None:
            header = Header(stamp=self._last_tick.to_msg(), frame_id=MAP_FRAME)
            self._costmap = self.create_publisher(OccupancyGrid, "costmap", LATCHED)
            self._costmap.publish(_grid(header, obstacles))
        self.create_timer(1 / self._simulator.rate, self._tick)
        field = self._simulator.field
        self.get_logger().info(f"Simulating {field.name} over {field.width:g} x {field.height:g} m")

    def _locate(self, goal: PoseStamped) -> tuple[Floats, float] | None:
        point = np.array([goal.pose.position.x, goal.pose.position.y])
        heading = 2 * math.atan2(goal.pose.orientation.z, goal.pose.orientation.w)
        if goal.header.frame_id == MAP_FRAME:
            return point, heading
        if goal.header.frame_id == self._odom_frame:
            return self._odom_origin + self._odom_axes @ point, heading + self._odom_yaw
        return None

    def _on_sample(self, _request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._asked = response.success = True
        return response

    def _tick(self) -> None:
        now = self.get_clock().now()
        elapsed = max(0.0, (now - self._last_tick).nanoseconds * 1e-9)
        self._last_tick = now
        _, values = self._simulator.advance(np.array([elapsed]))
        stamp = now.to_msg()

        robot = self._simulator.robot
        odometry = Odometry(
            header=Header(stamp=stamp, frame_id=self._odom_frame), child_frame_id=BASE_FRAME
        )
        odometry.pose.pose = _pose(
            self._odom_axes.T @ (robot.position - self._odom_origin), robot.heading - self._odom_yaw
        )
        odometry.twist.twist.linear.x = robot.speed if robot.remaining else 0.0
        map_header = Header(stamp=stamp, frame_id=MAP_FRAME)
        transforms = [_transform(odometry.header, BASE_FRAME, odometry.pose.pose)]
        if self._odom_frame != MAP_FRAME:
            odom_in_map = _pose(self._odom_origin, self._odom_yaw)
            transforms.append(_transform(map_header, ODOM_FRAME, odom_in_map))

        self._tf.publish(TFMessage(transforms=transforms))
        self._odometry.publish(odometry)
        if self._asked or not self._on_demand:
            self._asked = False
            self._measurement.publish(
                Temperature(
                    header=Header(stamp=stamp, frame_id=BASE_FRAME),
                    temperature=float(values[0]),
                    variance=self._simulator.noise**2,
                )
            )
        self._nav2.update(PoseStamped(header=map_header, pose=_pose(robot.position, robot.heading)))


def _pose(position: Floats, yaw: float) -> Pose:
    return pose_message("", (float(position[0]), float(position[1])), yaw).pose


def _grid(header: Header, obstacles: Obstacles) -> OccupancyGrid:
    (x, y, yaw), (height, width) = map(float, obstacles.origin), obstacles.cells.shape
    grid = MapGrid((x, y), obstacles.resolution, width, height)
    message = grid_message(header, grid, obstacles.cells)
    message.info.origin = pose_message("", (x, y), yaw).pose
    return message


def _transform(header: Header, child_frame: str, pose: Pose) -> TransformStamped:
    message = TransformStamped(header=header, child_frame_id=child_frame)
    message.transform.translation = Vector3(x=pose.position.x, y=pose.position.y)
    message.transform.rotation = pose.orientation
    return message


def main() -> int:
    """Run the node until SIGINT or SIGTERM, and return the exit status."""
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: received.append(number))
    with tempfile.TemporaryDirectory(prefix="ssp_explorer_") as scratch:
        arguments = quote_text(sys.argv, NODE_SPECS, Path(scratch))
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = SimulatorNode()
    except ValueError as error:
        print(f"simulator: {error}", file=sys.stderr)
        return 2
    else:
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not received:
            executor.spin_once(timeout_sec=0.1)
        node.destroy_node()
        return 0
    finally:
        rclpy.try_shutdown()


if __name__ == "__main__":
    sys.exit(main())
