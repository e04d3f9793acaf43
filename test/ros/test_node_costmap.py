"""Obstacles, and areas that come from them."""

import array
import math

import numpy as np
import pytest
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import qos_profile_sensor_data
from ros_rig import AREA, PATIENT, point_of

from ssp_explorer.ros.outputs.publishers import LATCHED

# Stands in for tf2_ros, which the ROS wheels lack: frame "floor" is a quarter turn at (10, 0).
TF2_ROS = """
from geometry_msgs.msg import TransformStamped
TransformException, TransformListener = LookupError, lambda *_: None
class Buffer:
    def __init__(self, cache_time=None):
        pass

    def lookup_transform(self, target, source, time):
        if (target, source) != ("map", "floor"):
            raise LookupError
        message = TransformStamped()
        message.transform.translation.x = 10.0
        message.transform.rotation.z = message.transform.rotation.w = 0.5**0.5
        return message
"""


def grid(cells, origin=(0.0, 0.0, 0.0), frame="map"):
    """A message with cells of 0.25 m."""
    message = OccupancyGrid(data=array.array("b", np.asarray(cells, np.int8).tobytes()))
    message.header.frame_id, message.info.resolution = frame, 0.25
    message.info.height, message.info.width = np.shape(cells)
    pose = message.info.origin
    pose.position.x, pose.position.y, yaw = origin
    pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return message


def drive(rig, robot, goals):
    """Let the robot reach this many goals, and return them."""
    robot.script = ["arrive"] * goals
    rig.wait(lambda: len(robot.goals) > goals)
    return np.array([point_of(goal) for goal in robot.goals])


@pytest.mark.parametrize(
    "placing", [{"origin": (10.0, 0.0, math.pi / 2)}, {"frame": "floor"}], ids=["yaw", "frame"]
)
def test_goals_keep_clear_of_a_turned_latched_grid_and_of_zones(rig, robot, placing):
    cells = np.zeros((40, 40))
    cells[20:24] = 99  # a wall at x from 4 to 5, once turned
    (rig.folder / "tf2_ros.py").write_text(TF2_ROS)
    rig.node.create_publisher(OccupancyGrid, "costmap", LATCHED).publish(grid(cells, **placing))
    rig.start(area=AREA, keep_out=[[0, 7, 2, 10], [2, 7, 4.5, 10]], autostart=False, **PATIENT)
    rig.wait(lambda: rig.count("costmaps"))
    rig.set(autostart=True)
    assert (drive(rig, robot, 6) < (3.8, 7.01)).all()
    rig.wait(lambda: len(rig.markers("keep_out")) == 2)


def test_without_an_area_it_waits_then_explores_a_growing_volatile_map(rig, robot):
    cells = np.full((40, 40), -1)
    cells[:20, :20] = cells[:40, :8] = 0  # an L, whose bounds hold unknown ground
    messages = [grid(cells)]
    publisher = rig.node.create_publisher(OccupancyGrid, "costmap", qos_profile_sensor_data)
    rig.node.create_timer(0.2, lambda: publisher.publish(messages[-1]))
    rig.start(**PATIENT)
    assert rig.latest_map("mean")[0][-1] == pytest.approx(5, abs=0.5)
    rig.wait(lambda: rig.count("readings") > 10)
    assert (rig.figures["state"], robot.goals) == ("paused", [])

    rig.set(autostart=True)
    x, y = drive(rig, robot, 6).T
    assert ((x < 2) | (y < 5)).all() and x.max() < 5

    rig.set(autostart=False)
    rig.wait(lambda: robot.cancelled)
    heard = rig.count("costmaps")
    messages.append(grid(np.zeros((40, 80)), origin=(-15.0, 0.0, 0.0)))
    rig.wait(lambda: rig.count("costmaps") > heard + 10)
    robot.script = ["arrive"] * 50
    rig.set(autostart=True)
    rig.wait(lambda: robot.position[0] < 0)
    rig.wait(lambda: rig.heard["mean"][-1].info.origin.position.x < -14)


def test_bad_grids_are_named_and_blocked_is_not_finished(rig, robot):
    publisher = rig.node.create_publisher(OccupancyGrid, "costmap", LATCHED)
    publisher.publish(grid(np.zeros((40, 40)), frame="cellar"))
    rig.start(area=AREA, autostart=False, without=["tf2_ros"], **PATIENT)
    rig.wait_to_hear("costmap are in frame 'cellar'")
    rig.set(autostart=True)
    rig.wait_to_hear("waiting: no usable costmap")

    publisher.publish(grid(np.full((40, 40), 100)))
    rig.wait_to_hear("blocked: ")
    short = grid(np.zeros((40, 40)))
    short.info.height = 41
    publisher.publish(short)
    rig.wait(lambda: "costmap: it has 1600 values for 40 x 41 cells" in rig.log)
    rig.wait(lambda: rig.count("dropped_costmaps") == 1)
    assert (robot.goals, rig.figures["finish_reason"]) == ([], "")

    publisher.publish(grid(np.zeros((40, 40))))
    rig.wait(lambda: robot.goals and "ignoring" not in rig.status.message)
