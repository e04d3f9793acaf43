"""Our side of the transform handling, against a stand-in for tf2_ros."""

import math
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from geometry_msgs.msg import TransformStamped

from ssp_explorer.ros.inputs.frames import TfFrames


class Buffer:
    def __init__(self):
        self.asked, self.message = [], TransformStamped()

    def lookup_transform(self, target_frame, source_frame, time):
        self.asked.append((target_frame, source_frame, time.nanoseconds))
        if self.message is None:
            raise LookupError
        return self.message


@pytest.fixture
def buffer(monkeypatch):
    buffer = Buffer()
    tf2_ros = SimpleNamespace(Buffer=lambda _: buffer, TransformException=LookupError)
    monkeypatch.setitem(sys.modules, "tf2_ros", tf2_ros)
    return buffer


@pytest.mark.parametrize("frame", ["map", "/map", ""])
def test_the_global_frame_needs_no_tf(buffer, frame):
    assert TfFrames(Mock(), "map", 30).lookup(frame, 1.0).apply((3, 4, 0)) == (3, 4)
    assert buffer.asked == []


def test_a_pose_is_rotated_then_shifted_into_the_global_frame(buffer):
    motion = buffer.message.transform
    motion.translation.x, motion.translation.y = 10.0, 20.0
    motion.rotation.z = motion.rotation.w = math.sqrt(0.5)
    buffer.message.header.stamp.sec = 7
    transform = TfFrames(Mock(), "map", 30).lookup("odom", 6.5)
    assert transform.apply((1, 2, 0)) == pytest.approx((8, 21))
    assert transform.stamp == 7
    assert buffer.asked == [("map", "odom", 6_500_000_000)]


def test_a_static_transform_never_ages(buffer):
    assert TfFrames(Mock(), "map", 30).lookup("odom", None).stamp is None
    assert buffer.asked == [("map", "odom", 0)]


def test_every_stamp_between_a_frame_and_the_global_one_is_listed_until_tf_restarts(buffer):
    node = Mock()
    node.get_clock().now().nanoseconds = 0
    buffer.set_transform = Mock()
    frames = TfFrames(node, "map", 30)
    frames.lookup("odom", None)

    def receive(parent, child, *seconds):
        for second in seconds:
            transform = TransformStamped(child_frame_id=child)
            transform.header.frame_id, transform.header.stamp.sec = parent, second
            frames._take("tf", SimpleNamespace(transforms=[transform]))

    receive("earth", "map", 99)
    receive("map", "odom", 100, 102)
    receive("odom", "base_link", 101, 102, 103)
    assert frames.stamps("odom", -math.inf).tolist() == [100, 102]
    assert frames.stamps("base_link", 100).tolist() == [101, 102, 103]
    receive("map", "odom", 1)
    assert frames.stamps("base_link", -math.inf).tolist() == [1]


def test_a_broken_or_missing_transform_is_unknown(buffer):
    frames = TfFrames(Mock(), "map", 30)
    buffer.message.transform.translation.x = math.nan
    assert frames.lookup("odom", 1.0) is None
    buffer.message = None
    assert frames.lookup("odom", 1.0) is None
    assert "no recent transform" in frames.explain("odom")
