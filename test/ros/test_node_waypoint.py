"""The node in a process of its own, with a robot that follows `~/waypoint`."""

import math

import pytest
import rclpy
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from ros_rig import AREA, PATIENT, point_of

from ssp_explorer.ros.outputs.followers import is_viewer
from ssp_explorer.ros.outputs.publishers import LATCHED

OPTIONS = {"area": AREA, "navigator": "topic", "max_speed": 0, **PATIENT}


def last(rig):
    return rig.wait(lambda: rig.heard["waypoint"])[-1]


def test_a_pause_and_a_shutdown_stop_a_robot_outside_the_area(rig, robot):
    robot.position = (-5.0, 5.0)
    node = rig.start(**OPTIONS)
    assert point_of(last(rig)) != robot.position
    rig.call("pause")
    rig.wait(lambda: point_of(last(rig)) == robot.position)
    rig.call("resume")
    rig.wait(lambda: point_of(last(rig)) != robot.position)
    node.terminate()
    assert rig.wait_for_exit(node) == 0
    rig.wait(lambda: point_of(last(rig)) == robot.position)


def test_a_pause_stops_a_robot_that_still_drives_to_a_goal_that_counts_as_reached(rig, robot):
    rig.start(dwell=600, goal_tolerance=2.0, **OPTIONS)
    goal = point_of(last(rig))
    share = 0.9 * min(2.0 / math.dist(robot.position, goal), 0.5)
    robot.position = tuple(end + share * (start - end) for start, end in zip(robot.position, goal))
    rig.wait(lambda: rig.figures.get("state") == "dwelling")
    rig.call("pause")
    rig.wait(lambda: point_of(last(rig)) == pytest.approx(robot.position))


def test_waypoints_keep_the_height_of_a_robot_that_sags(rig, robot):
    robot.position, odometry = None, Odometry()
    odometry.header.frame_id, here = "map", odometry.pose.pose.position
    here.x, here.y, here.z = 1.0, 1.0, 12.0
    publisher = rig.node.create_publisher(Odometry, "odom", 10)

    def publish():
        odometry.header.stamp = rig.node.get_clock().now().to_msg()
        publisher.publish(odometry)

    rig.node.create_timer(0.05, publish)
    rig.start(**OPTIONS)
    for _ in range(3):
        goal = last(rig).pose.position
        here.x, here.y, here.z = goal.x, goal.y, goal.z - 0.3
        rig.wait(lambda: point_of(last(rig)) != (here.x, here.y))
    rig.call("pause")
    rig.wait(lambda: point_of(last(rig)) == (here.x, here.y))
    assert {waypoint.pose.position.z for waypoint in rig.heard["waypoint"]} == {12.0}

    # A pilot climbs, without a pause.
    rig.call("resume")
    rig.wait(lambda: point_of(last(rig)) != (here.x, here.y))
    here.z = 20.0
    rig.wait(lambda: last(rig).pose.position.z == 20.0)


def test_viewers_are_told_by_their_usual_names():
    viewers = "rviz rviz2 nav_RViz2 rosbag2_recorder foxglove_bridge _ros2cli_42 rqt_gui_py_node_7"
    assert all(map(is_viewer, viewers.split()))
    assert not any(map(is_viewer, ["setpoint_position", "bt_navigator", "relay", "robot"]))


def test_viewers_and_recorders_are_no_followers(rig, robot, ros_context):
    topic, seen, followed = f"{rig.namespace}/target", [], []
    viewers = [
        rclpy.create_node(name, context=ros_context) for name in ("rviz", "rosbag2_recorder")
    ]
    for viewer in viewers:
        viewer.create_subscription(PoseStamped, topic, seen.append, LATCHED)
    rig.start("-r", f"~/waypoint:={topic}", **OPTIONS)
    rig.wait_to_hear("but viewers (rosbag2_recorder, rviz)")
    rig.wait(lambda: rig.count("mapped_readings") > 1)
    assert not rig.count("goals_sent")

    follower = rig.node.create_subscription(PoseStamped, topic, followed.append, 1)
    rig.wait(lambda: followed and rig.figures["state"] == "driving")
    rig.node.destroy_subscription(follower)
    rig.wait(lambda: rig.figures["state"] == "waiting")
    for viewer in viewers:
        viewer.destroy_node()
