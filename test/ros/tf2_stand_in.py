"""Stands in for tf2_ros, which the ROS wheels lack, between a frame and its parent in a plane.

Like tf2, it interpolates, never extrapolates, and takes the time zero to mean the newest.
"""

import math
from collections import defaultdict

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.time import Time


class TransformException(Exception):
    pass


class Buffer:
    def __init__(self, cache_time):
        self._links = defaultdict(dict)  # for each parent and child, x, y and yaw by nanosecond

    def set_transform(self, transform, authority):
        shift, turn = transform.transform.translation, transform.transform.rotation
        link = self._links[transform.header.frame_id, transform.child_frame_id]
        stamp = Time.from_msg(transform.header.stamp).nanoseconds
        link[stamp] = shift.x, shift.y, 2 * math.atan2(turn.z, turn.w)

    def lookup_transform(self, target_frame, source_frame, time):
        link = self._links[target_frame, source_frame]
        stamps = sorted(link)
        if not stamps or not stamps[0] <= (stamp := time.nanoseconds or stamps[-1]) <= stamps[-1]:
            raise TransformException(f"no transform from {source_frame} to {target_frame} then")
        xs, ys, yaws = np.transpose([link[each] for each in stamps])
        offsets = np.array(stamps) - stamp
        x, y, yaw = (float(np.interp(0, offsets, each)) for each in (xs, ys, np.unwrap(yaws)))
        message = TransformStamped(child_frame_id=source_frame)
        message.header.frame_id = target_frame
        message.header.stamp = Time(nanoseconds=stamp).to_msg()
        motion = message.transform
        motion.translation.x, motion.translation.y = x, y
        motion.rotation.z, motion.rotation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        return message
