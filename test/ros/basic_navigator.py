"""Stands in for nav2_simple_commander.robot_navigator, which is on no registry.

Like the real class it is a node of its own, waits without limit, and spins the global executor.
COMMANDER_DISTRO chooses what `goToPose` does about an acceptance and a rejection.
"""

import os
from enum import Enum

import rclpy
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from rclpy.node import Node

DISTRO = os.environ.get("COMMANDER_DISTRO", "jazzy")


class RunningTask(Enum):
    NONE = 0
    NAVIGATE_TO_POSE = 1


class BasicNavigator(Node):
    def __init__(self, node_name="basic_navigator", namespace=""):
        super().__init__(node_name=node_name, namespace=namespace)
        self.goal_handle = self.result_future = self.feedback = None
        self.nav_to_pose_client = ActionClient(self, NavigateToPose, "navigate_to_pose")
        self.initial_pose_pub = self.create_publisher(PoseWithCovarianceStamped, "initialpose", 10)

    def waitUntilNav2Active(self):
        while True:  # No test has AMCL.
            self.initial_pose_pub.publish(PoseWithCovarianceStamped())
            rclpy.spin_once(self, timeout_sec=1.0)

    def goToPose(self, pose, behavior_tree=""):
        while not self.nav_to_pose_client.wait_for_server(timeout_sec=1.0):
            pass
        goal = NavigateToPose.Goal(pose=pose, behavior_tree=behavior_tree)
        future = self.nav_to_pose_client.send_goal_async(goal, self._on_feedback)
        rclpy.spin_until_future_complete(self, future)
        self.goal_handle = future.result()
        if not self.goal_handle.accepted:
            if DISTRO == "kilted":
                raise AttributeError("type object 'NavigateToPose' has no attribute 'UNKNOWN'")
            return False if DISTRO == "jazzy" else None
        self.result_future = self.goal_handle.get_result_async()
        return True if DISTRO == "jazzy" else RunningTask.NAVIGATE_TO_POSE

    def _on_feedback(self, message):
        self.feedback = message.feedback
