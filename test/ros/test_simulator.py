"""The simulator node, in a process of its own, as an action client and a subscriber see it."""

import math

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.action import ActionClient
from rooms import save_rooms
from sensor_msgs.msg import Temperature
from tf2_msgs.msg import TFMessage

from ssp_explorer.ros.outputs.publishers import LATCHED
from ssp_explorer.ros.poses import pose_message
from ssp_explorer.sim import Field
from ssp_explorer.sim.map_file import read_map


class Client:
    def __init__(self, rig, **parameters):
        self.process = rig.start(module="ssp_explorer.ros.simulator", **parameters)
        self.node, self.wait_for = rig.node, rig.wait
        self.action = ActionClient(self.node, NavigateToPose, "navigate_to_pose")
        self.odometry, self.readings, self.tf, self.feedback = [], [], [], []
        self.node.create_subscription(Odometry, "odom", self.odometry.append, 100)
        self.node.create_subscription(Temperature, "measurement", self.readings.append, 100)
        self.node.create_subscription(TFMessage, "/tf", self.tf.append, 100)

    def finish(self, future):
        self.wait_for(future.done)
        return future.result()

    def send(self, x, y, frame="map", tree=""):
        self.wait_for(lambda: self.action.server_is_ready() and self.odometry)
        goal = NavigateToPose.Goal(pose=pose_message(frame, (float(x), float(y))))
        goal.behavior_tree = tree
        return self.finish(self.action.send_goal_async(goal, self.feedback.append))

    def outcome(self, handle):
        response = self.finish(handle.get_result_async())
        return response.status, getattr(response.result, "error_code", 0)

    def position(self):
        """The position in an odometry message from after this call."""
        now = self.node.get_clock().now().nanoseconds
        self.wait_for(lambda: self.odometry and nanoseconds(self.odometry[-1]) > now)
        position = self.odometry[-1].pose.pose.position
        return position.x, position.y


def nanoseconds(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def test_it_drives_to_a_goal_and_reads_the_field_on_the_way(rig):
    client = Client(rig, speed=10, rate=50, noise=0, start=[2, 3])
    assert client.outcome(client.send(10, 9)) == (GoalStatus.STATUS_SUCCEEDED, 0)
    assert client.position() == pytest.approx((9.8, 8.85))  # 0.25 m short
    remaining = [message.feedback.distance_remaining for message in client.feedback]
    planned = remaining[1:] if remaining[0] == 0 else remaining  # The first may be missed.
    assert planned and planned == sorted(planned, reverse=True) and planned[-1] >= 0.25

    places = {nanoseconds(message): message.pose.pose.position for message in client.odometry}
    readings = [message for message in client.readings if nanoseconds(message) in places]
    points = [(places[nanoseconds(m)].x, places[nanoseconds(m)].y) for m in readings]
    assert len(set(points)) > 2
    assert [m.temperature for m in readings] == pytest.approx(Field.load().sample(points))
    client.process.terminate()
    assert rig.wait_for_exit(client.process) == 0


def test_a_new_goal_aborts_the_old_one_unless_its_tree_differs(rig):
    client = Client(rig, speed=1)
    old = client.send(40, 30)
    assert client.outcome(client.send(1, 1, tree="other.xml"))[0] == GoalStatus.STATUS_ABORTED
    assert client.position() != client.position()
    new = client.send(0.5, 0)
    assert client.outcome(old) == (GoalStatus.STATUS_ABORTED, 0)
    assert client.outcome(new) == (GoalStatus.STATUS_SUCCEEDED, 0)
    assert math.dist(client.position(), (0.5, 0)) < 0.251


def test_cancelling_stops_the_robot(rig):
    client = Client(rig, speed=1)
    handle = client.send(40, 30)
    client.wait_for(lambda: len(client.feedback) > 1)
    assert client.finish(handle.cancel_goal_async()).goals_canceling
    assert client.outcome(handle)[0] == GoalStatus.STATUS_CANCELED
    assert client.position() == client.position() != (0, 0)


def test_impossible_goals_are_aborted_with_nav2s_codes(rig):
    client = Client(rig)
    has_codes = hasattr(NavigateToPose.Result(), "error_code")
    for goal, code in [((-1, 5), 204), ((math.nan, 5), 204), ((5, 5, "moon"), 0)]:
        assert client.outcome(client.send(*goal)) == (GoalStatus.STATUS_ABORTED, code * has_codes)
    assert client.outcome(client.send(5, 5, tree="absent.xml")) == (GoalStatus.STATUS_ABORTED, 0)
    assert client.position() == (0, 0)


def test_a_goal_in_an_unknown_frame_takes_over_the_one_under_way(rig):
    client = Client(rig, speed=2)
    old, new = client.send(4, 0), client.send(5, 5, "moon")
    assert client.outcome(old) == (GoalStatus.STATUS_ABORTED, 0)
    assert client.outcome(new) == (GoalStatus.STATUS_SUCCEEDED, 0)
    assert client.position() == pytest.approx((3.75, 0))


def test_a_map_is_published_and_its_walls_are_driven_around(rig, tmp_path):
    path = save_rooms(tmp_path)
    client = Client(rig, map=str(path), start=[3, 1], speed=15, rate=100, recovery_time=0.5)
    grids = []
    has_codes = hasattr(NavigateToPose.Result(), "error_code")
    for goal, code in [((-1, 5), 204), ((11, 3), 208)]:
        assert client.outcome(client.send(*goal)) == (GoalStatus.STATUS_ABORTED, code * has_codes)
    assert client.feedback[-1].feedback.number_of_recoveries > 0
    assert client.outcome(client.send(7, 1)) == (GoalStatus.STATUS_SUCCEEDED, 0)
    assert math.dist(client.position(), (7, 1)) == pytest.approx(0.25, abs=0.02)
    assert max(message.feedback.distance_remaining for message in client.feedback) > 4

    client.node.create_subscription(OccupancyGrid, "costmap", grids.append, LATCHED)
    client.wait_for(lambda: grids)
    info = grids[0].info
    assert (grids[0].header.frame_id, info.resolution) == ("map", pytest.approx(0.1))
    cells = np.reshape(grids[0].data, (info.height, info.width))
    np.testing.assert_array_equal(cells, read_map(path).cells)


def test_odometry_is_in_a_shifted_and_rotated_frame(rig):
    client = Client(rig, speed=50, map_to_odom=[3.0, -2.0, math.pi / 2])
    client.outcome(client.send(4, 5))
    assert math.dist(client.position(), (7, -1)) == pytest.approx(0.25)
    assert client.odometry[-1].header.frame_id == "odom"
    client.outcome(client.send(10, -3, frame="odom"))
    assert math.dist(client.position(), (10, -3)) == pytest.approx(0.25)

    client.wait_for(lambda: client.tf)
    links = {(t.header.frame_id, t.child_frame_id): t.transform for t in client.tf[-1].transforms}
    assert set(links) == {("map", "odom"), ("odom", "base_link")}
    shift, turn = links["map", "odom"].translation, links["map", "odom"].rotation
    assert (shift.x, shift.y, turn.z, turn.w) == pytest.approx((3, -2, 0.5**0.5, 0.5**0.5))


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"speed": "fast"}, "'speed': expected a number"),
        ({"map_to_odom": [1, 2]}, "'map_to_odom': expected three numbers"),
        ({"field": "absent.npz"}, "'absent.npz' as a field: No such file"),
    ],
)
def test_a_bad_parameter_stops_the_node(rig, parameters, cause):
    assert rig.wait_for_exit(Client(rig, **parameters).process) == 2
    assert cause in rig.log
