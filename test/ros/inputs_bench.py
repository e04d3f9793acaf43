"""`Inputs` on a real node in this process, fed by a second node on a clock that the test sets."""

import itertools
import os
import time
from types import SimpleNamespace

import rclpy
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Temperature
from tf2_msgs.msg import TFMessage

from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.workspace import AreaSource, Workspace
from ssp_explorer.readings import NO_READINGS, Readings
from ssp_explorer.ros.inputs.robot import Inputs
from ssp_explorer.settings import Settings

BEST_EFFORT = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_PATIENCE = 60.0  # seconds; only a failing test waits this long
_numbers = itertools.count()


class Bench:
    def __init__(self, context, saved=None, **settings):
        self.namespace = f"/inputs_{os.getpid()}_{next(_numbers)}"
        common = {"context": context, "namespace": self.namespace, "enable_rosout": False}
        self.robot = rclpy.create_node("robot", start_parameter_services=False, **common)
        self.node = rclpy.create_node(
            "inputs",
            cli_args=["--ros-args", "-r", "/clock:=clock"],
            parameter_overrides=[Parameter("use_sim_time", value=True)],
            start_parameter_services=False,
            **common,
        )
        self.inputs = Inputs(self.node, Settings(**settings), saved)
        self.now, self.readings, self.state = 1000.0, NO_READINGS, None
        area = settings.get("area")
        self._workspace = area and Workspace(Area.from_flat(area), source=AreaSource.GIVEN)
        self._publishers = {}
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._executor.add_node(self.robot)

    @property
    def problems(self):
        return "; ".join(self.inputs.problems(self.state))

    def count(self, key):
        return self.inputs.figures()[key]

    def stamped(self, message, frame="", stamp=None):
        message.header.frame_id = frame
        message.header.stamp = Time(seconds=self.now if stamp is None else stamp).to_msg()
        return message

    def send(self, topic, message, qos=BEST_EFFORT):
        if topic not in self._publishers:
            self._publishers[topic] = self.robot.create_publisher(type(message), topic, qos)
        self._publishers[topic].publish(message)

    def odometry(self, x, y, frame="map", stamp=None):
        message = self.stamped(Odometry(child_frame_id="base_link"), frame, stamp)
        message.pose.pose.position.x, message.pose.pose.position.y = float(x), float(y)
        self.send("odom", message)

    def reading(self, value, frame="", stamp=None):
        self.send("measurement", self.stamped(Temperature(temperature=float(value)), frame, stamp))

    def transform(self, parent, child, x, y, topic="tf", stamp=None, facing_north=False):
        message = self.stamped(TransformStamped(child_frame_id=child), parent, stamp)
        motion = message.transform
        motion.translation.x, motion.translation.y = float(x), float(y)
        if facing_north:
            motion.rotation.z = motion.rotation.w = 0.5**0.5
        qos = LATCHED if topic.endswith("static") else BEST_EFFORT
        self.send(topic, TFMessage(transforms=[message]), qos)

    def until(self, condition, *acts, step=0.1):
        """Advance the clock, do each of `acts` and update, until `condition` holds."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            self.now += step
            stamp = Time(seconds=self.now)
            while self.node.get_clock().now().nanoseconds != stamp.nanoseconds:
                assert time.monotonic() < deadline, "the clock was not received"
                self.send("clock", Clock(clock=stamp.to_msg()))
                self.spin()
            for act in acts:
                act()
            self.spin()
            self.state, readings = self.inputs.update(self._workspace)
            self.readings = Readings.concatenate([self.readings, readings])
            if condition():
                return
            assert time.monotonic() < deadline, f"{self.problems}\n{self.inputs.figures()}"

    def spin(self):
        for _ in range(6):
            self._executor.spin_once(timeout_sec=0.002)

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()
        self.robot.destroy_node()


class _Buffer:
    """Enough of tf2_ros's: one step at a time, no interpolation, and as deaf to the past."""

    def __init__(self, cache_time):
        self._links = {}

    def set_transform(self, transform, authority):
        link = (transform.header.frame_id, transform.child_frame_id)
        if transform.header.stamp.sec >= self._links.get(link, transform).header.stamp.sec:
            self._links[link] = transform

    def set_transform_static(self, transform, authority):
        timeless = TransformStamped(transform=transform.transform)
        self._links[transform.header.frame_id, transform.child_frame_id] = timeless

    def lookup_transform(self, target_frame, source_frame, time):
        return self._links[target_frame, source_frame]


TF2_STAND_IN = SimpleNamespace(Buffer=_Buffer, TransformException=KeyError)
