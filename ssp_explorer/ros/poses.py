"""Pose messages from plane coordinates."""

from __future__ import annotations

import math

from geometry_msgs.msg import PoseStamped

from ssp_explorer.arrays import Point


def pose_message(frame: str, point: Point, heading: float = 0.0) -> PoseStamped:
    """A pose with stamp zero, which tf reads as "now" however long the drive takes."""
    message = PoseStamped()
    message.header.frame_id = frame
    message.pose.position.x, message.pose.position.y = point
    message.pose.orientation.z = math.sin(heading / 2)
    message.pose.orientation.w = math.cos(heading / 2)
    return message
