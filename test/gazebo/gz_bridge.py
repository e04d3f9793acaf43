"""Stands in for ros_gz_bridge, for the types that a configuration of ours names.

Usage: gz_bridge.py CONFIG.yaml [--ros-args ...]
"""

# Gazebo's libraries must be loaded before ROS's, as they need the newer C++ runtime.
from gz.transport14 import Node as GazeboNode

# isort: split
import signal
import sys
from importlib import import_module
from pathlib import Path

import rclpy
import yaml
from geometry_msgs.msg import TransformStamped


def copy(source, target, names):
    for name in names:
        setattr(target, name, getattr(source, name))


def copy_header(source, target):
    """Return the child frame, which Gazebo keeps in the header too."""
    frames = {item.key: item.value[0] for item in source.data}
    target.stamp.sec, target.stamp.nanosec = source.stamp.sec, source.stamp.nsec
    target.frame_id = frames["frame_id"]
    return frames.get("child_frame_id")


def clock(source, target):
    target.clock.sec, target.clock.nanosec = source.sim.sec, source.sim.nsec


def number(source, target):
    target.data = source.data


def twist(source, target):
    copy(source.linear, target.linear, "xyz")
    copy(source.angular, target.angular, "xyz")


def odometry(source, target):
    target.child_frame_id = copy_header(source.header, target.header)
    copy(source.pose.position, target.pose.pose.position, "xyz")
    copy(source.pose.orientation, target.pose.pose.orientation, "xyzw")
    twist(source.twist, target.twist.twist)


def transforms(source, target):
    for pose in source.pose:
        link = TransformStamped()
        link.child_frame_id = copy_header(pose.header, link.header)
        copy(pose.position, link.transform.translation, "xyz")
        copy(pose.orientation, link.transform.rotation, "xyzw")
        target.transforms.append(link)


def scan(source, target):
    copy_header(source.header, target.header)
    copy(source, target, ("angle_min", "angle_max", "range_min", "range_max"))
    target.angle_increment, target.ranges = source.angle_step, list(source.ranges)


# For each pair of types: the module of Gazebo's, and how to copy one message into the other.
CONVERSIONS = {
    ("gz.msgs.Clock", "rosgraph_msgs/msg/Clock"): ("clock", clock),
    ("gz.msgs.Double", "std_msgs/msg/Float64"): ("double", number),
    ("gz.msgs.LaserScan", "sensor_msgs/msg/LaserScan"): ("laserscan", scan),
    ("gz.msgs.Odometry", "nav_msgs/msg/Odometry"): ("odometry", odometry),
    ("gz.msgs.Pose_V", "tf2_msgs/msg/TFMessage"): ("pose_v", transforms),
    ("gz.msgs.Twist", "geometry_msgs/msg/Twist"): ("twist", twist),
}


def connect(gazebo, node, *, gz_topic_name, ros_topic_name, gz_type_name, ros_type_name, direction):
    module, convert = CONVERSIONS[gz_type_name, ros_type_name]
    gz_type = getattr(import_module(f"gz.msgs11.{module}_pb2"), gz_type_name.split(".")[-1])
    package, _, name = ros_type_name.split("/")
    ros_type = getattr(import_module(f"{package}.msg"), name)

    def relay(kind, publisher):
        def forward(source):
            convert(source, target := kind())
            publisher.publish(target)

        return forward

    if {"GZ_TO_ROS": True, "ROS_TO_GZ": False}[direction]:
        publisher = node.create_publisher(ros_type, ros_topic_name, 10)
        gazebo.subscribe(gz_type, gz_topic_name, relay(ros_type, publisher))
    else:
        publisher = gazebo.advertise(gz_topic_name, gz_type)
        node.create_subscription(ros_type, ros_topic_name, relay(gz_type, publisher), 10)


if __name__ == "__main__":
    rclpy.init()
    # Gazebo's threads call into Python for as long as it lives, so there is no orderly way out.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gazebo, node = GazeboNode(), rclpy.create_node("bridge")
    for entry in yaml.safe_load(Path(sys.argv[1]).read_text()):
        connect(gazebo, node, **entry)
    rclpy.spin(node)
