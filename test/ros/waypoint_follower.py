"""A robot that follows `~/waypoint` over a hill. It needs no interfaces beyond ROS's own."""

import math

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from ros_rig import PATIENT, point_of
from sensor_msgs.msg import Temperature
from std_msgs.msg import Header

from ssp_explorer.ros.outputs.publishers import LATCHED
from ssp_explorer.sim.robot import Robot

PEAK = (6.25, 1.75)  # the centre of a cell in the published grid, which has 0.5 m cells
SETTINGS = {"area": [0, 0, 8, 6], "budget": 60, "grid_size": 16, "navigator": "topic", **PATIENT}
_SPEED, _PERIOD = 10.0, 0.01  # m/s and s


def hill(x, y):
    return 20 + 5 * np.exp(-((x - PEAK[0]) ** 2 + (y - PEAK[1]) ** 2) / (2 * 1.2**2))


class Follower:
    """Publishes `odom` and `measurement`.

    `odom_in_map` gives the x, y and yaw of the odom frame at a stamp. Without it, poses are in map.
    """

    def __init__(self, node, odom_in_map=None):
        self._node, self._odom_in_map = node, odom_in_map
        self._robot = Robot((0.5, 5.5), _SPEED)
        self._odometry = node.create_publisher(Odometry, "odom", 100)
        self._sensor = node.create_publisher(Temperature, "measurement", 100)
        node.create_subscription(PoseStamped, "ssp_explorer/waypoint", self._on_waypoint, LATCHED)
        node.create_timer(_PERIOD, self._tick)

    def _on_waypoint(self, waypoint):
        assert waypoint.header.frame_id == "map"
        self._robot.follow(point_of(waypoint))

    def _tick(self):
        # A step for each tick, so that a busy machine slows the robot and leaves no gap in its map.
        x, y = self._robot.drive(np.array([_PERIOD]))[0].tolist()
        stamp = self._node.get_clock().now().to_msg()
        reading = Temperature(header=Header(stamp=stamp), temperature=float(hill(x, y)))
        odometry = Odometry(header=Header(stamp=stamp, frame_id="map"))
        if self._odom_in_map:
            east, north, yaw = self._odom_in_map(stamp)
            place = complex(x - east, y - north) * complex(math.cos(yaw), -math.sin(yaw))
            x, y, odometry.header.frame_id = place.real, place.imag, "odom"
        odometry.pose.pose.position.x, odometry.pose.pose.position.y = x, y
        self._odometry.publish(odometry)
        self._sensor.publish(reading)


def check_the_hill_is_mapped(rig):
    """Wait for the end of a mission with `SETTINGS`, and compare its map with the truth."""
    rig.wait_to_hear("finished: the budget is spent")
    taken = rig.count("readings")
    rig.wait(lambda: rig.count("mapped_readings") >= taken)
    xs, ys, mean = rig.latest_map("mean")
    truth = hill(xs, ys[:, None])
    assert np.sqrt(np.mean((mean - truth) ** 2)) < 0.2 * truth.std()
    assert math.dist((rig.count("best_x"), rig.count("best_y")), PEAK) < 0.6
    assert rig.count("goals_reached") >= 3
