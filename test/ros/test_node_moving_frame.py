"""A mission during which localisation keeps moving the odom frame in the map."""

import math
import shutil
from importlib.util import find_spec
from pathlib import Path

from geometry_msgs.msg import TransformStamped
from tf2_msgs.msg import TFMessage
from waypoint_follower import SETTINGS, Follower, check_the_hill_is_mapped


def test_the_hill_is_in_the_right_place_while_the_odom_frame_drifts_and_turns(rig):
    if find_spec("tf2_ros") is None:
        shutil.copy(Path(__file__).with_name("tf2_stand_in.py"), rig.folder / "tf2_ros.py")
    clock = rig.node.get_clock()
    start = clock.now().nanoseconds * 1e-9

    def odom_in_map(stamp):
        # A transform that is one second out of date misplaces the hill by about a metre.
        seconds = stamp.sec + stamp.nanosec * 1e-9 - start
        return 3 + 2 * math.sin(seconds / 5), -2 * math.cos(seconds / 5), 0.7 + 0.15 * seconds

    def broadcast():
        message = TransformStamped(child_frame_id="odom")
        message.header.frame_id, message.header.stamp = "map", clock.now().to_msg()
        motion = message.transform
        motion.translation.x, motion.translation.y, yaw = odom_in_map(message.header.stamp)
        motion.rotation.z, motion.rotation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        publisher.publish(TFMessage(transforms=[message]))

    publisher = rig.node.create_publisher(TFMessage, "tf", 100)
    rig.node.create_timer(0.1, broadcast)  # Most readings fall between two transforms.
    Follower(rig.node, odom_in_map)
    rig.start(**SETTINGS)
    check_the_hill_is_mapped(rig)
