"""The node in a process of its own, with a Nav2 that fails in the ways that users have reported."""

import math
import shutil
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import OccupancyGrid
from ros_rig import AREA, PATIENT, point_of
from scripted_nav2 import ABORTED, CANCELED, SUCCEEDED, UNKNOWN, ScriptedNav2
from std_msgs.msg import Header

from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.ros.grids import grid_message
from ssp_explorer.ros.outputs.publishers import LATCHED

ACTION = "scripted/go"  # The robot's own server keeps the default name.
REMAP = ("-r", f"navigate_to_pose:={ACTION}")


@pytest.fixture
def commander(rig):
    """The real BasicNavigator where it is installed, and otherwise a stand-in."""
    if find_spec("nav2_simple_commander") is None:
        (package := rig.folder / "nav2_simple_commander").mkdir()
        shutil.copy(Path(__file__).with_name("basic_navigator.py"), package / "robot_navigator.py")


def next_goal(rig, server, after=None):
    """Wait for a running goal other than `after`, whose result has been asked for."""
    return rig.wait(lambda: [g for g in server.running if g.result_asked and g is not after])[0]


def reach(robot, server, goal):
    robot.position = point_of(goal.pose)
    server.end(goal, SUCCEEDED)


@pytest.mark.parametrize("navigator", ["nav2", "commander"])
def test_a_mission_waits_for_nav2_maps_while_driving_and_yields_to_an_operator(
    rig, robot, commander, navigator
):
    initial_poses = []
    rig.node.create_subscription(PoseWithCovarianceStamped, "initialpose", initial_poses.append, 9)
    options = {"navigator": navigator, "resume_after": 0.2, "max_speed": 0, **PATIENT}
    node = rig.start(*REMAP, "-r", "__node:=ssp_explorer", area=AREA, **options)

    # It maps while there is no Nav2, and needs nothing but the action server.
    rig.wait_to_hear("no action server")
    rig.wait(lambda: rig.count("mapped_readings"))
    server = ScriptedNav2(rig.node, ACTION)
    first = next_goal(rig, server)
    header = first.pose.header
    assert (header.frame_id, header.stamp.sec, header.stamp.nanosec) == ("map", 0, 0)
    assert math.dist(point_of(first.pose), robot.position) > 0.5
    names = [
        name for name, space in rig.node.get_node_names_and_namespaces() if space == rig.namespace
    ]
    assert names.count("ssp_explorer") == 1
    assert ("ssp_explorer_commander" in names) == (navigator == "commander")

    # Readings flow while a goal runs.
    readings = rig.count("readings")
    rig.wait(lambda: rig.count("readings") > readings + 5)

    # A goal that we withdrew ends as an abort, after the next has begun.
    server.stops_at_once = False
    rig.call("pause")
    rig.wait(lambda: first.cancel_asked)
    rig.call("resume")
    second = next_goal(rig, server, after=first)
    assert first.status == ABORTED
    server.stops_at_once = True

    theirs = server.operator()
    rig.wait(lambda: rig.figures["state"] == "yielding")
    assert server.received == [first, second]
    server.end(theirs, SUCCEEDED)
    reach(robot, server, next_goal(rig, server))
    rig.wait(lambda: rig.count("goals_reached") == 1)
    assert not rig.count("goals_failed") and not theirs.cancel_asked

    server.end(next_goal(rig, server), UNKNOWN)
    rig.wait(lambda: rig.count("goals_failed") == 1)
    last = next_goal(rig, server)
    node.terminate()
    assert rig.wait_for_exit(node) == 0
    assert last.cancel_asked and not initial_poses and not robot.goals


def test_whom_failures_are_blamed_on(rig, robot):
    server, cells = ScriptedNav2(rig.node, ACTION), np.zeros((32, 32), np.int8)
    cells[:, :10] = 100  # everything left of x = 18.5
    window = grid_message(Header(frame_id="map"), MapGrid((16.0, 16.0), 0.25, 32, 32), cells)
    rig.node.create_publisher(OccupancyGrid, "costmap", LATCHED).publish(window)
    robot.position = (20.0, 20.0)
    rig.start(*REMAP, area=[0, 0, 40, 40], autostart=False, max_speed=0, **PATIENT)
    rig.wait(lambda: rig.count("costmaps"))

    # An overloaded or inactive Nav2 is tried again, ever more slowly, with the same place.
    server.active = False
    rig.call("resume")
    rig.wait(lambda: len(server.received) == 2)
    server.active = True
    goal = next_goal(rig, server)
    assert math.dist(point_of(goal.pose), point_of(server.received[0].pose)) < 1

    # Success without arrival counts as a failure, and the place is avoided.
    server.end(goal, SUCCEEDED)
    rig.wait_to_hear("m short")
    assert math.dist(point_of(next_goal(rig, server).pose), point_of(goal.pose)) > 1
    assert not rig.count("goals_reached")

    # Goals lie in the free part of the window, though the maps cover the whole area.
    points = np.array([point_of(goal.pose) for goal in server.received])
    assert ((points > (18.5, 16)) & (points < 24)).all()
    xs, ys, variance = rig.latest_map("variance")
    assert (xs[0], xs[-1]) == pytest.approx((0.2, 39.8))

    # Readings are placed where the robot was, which is at none of its goals.
    row, column = np.unravel_index(variance.argmin(), variance.shape)
    assert math.dist((xs[column], ys[row]), robot.position) < 1


def test_the_goal_of_a_killed_run_is_cancelled_and_a_new_area_withdraws_one(rig, robot):
    server = ScriptedNav2(rig.node, ACTION)
    node = rig.start(*REMAP, area=AREA, **PATIENT)
    orphan = next_goal(rig, server)
    rig.kill(node)

    rig.start(*REMAP, area=AREA, **PATIENT)
    goal = next_goal(rig, server, after=orphan)
    assert orphan.status == CANCELED
    rig.set(area=[-5.0, -5.0, -1.0, -1.0])
    rig.wait(lambda: goal.cancel_asked)


@pytest.mark.parametrize("distro", ["kilted", "lyrical"])
def test_commander_survives_rejection_a_restart_and_a_mute_server(
    rig, robot, commander, distro, monkeypatch
):
    monkeypatch.setenv("COMMANDER_DISTRO", distro)
    server = ScriptedNav2(rig.node, ACTION)
    server.active = False
    node = rig.start(*REMAP, area=AREA, navigator="commander", **PATIENT)
    rig.wait_to_hear("rejected")
    server.active = True
    next_goal(rig, server)
    if distro == "lyrical":
        sent = len(server.received)
        server.crash()
        server.alive, server.accepting = True, False
        rig.wait(lambda: len(server.received) > sent)
    node.terminate()
    assert rig.wait_for_exit(node) == 0


def test_commander_asks_for_no_result_of_its_own(rig, robot, commander):
    """It would hear the answer late, and rclpy would warn of a second action server."""
    server = ScriptedNav2(rig.node, ACTION)
    rig.start(*REMAP, area=AREA, navigator="commander", max_speed=0, **PATIENT)
    for _ in range(4):
        reach(robot, server, next_goal(rig, server))
    # The node asks again about a goal that is silent for long.
    assert min(goal.result_asked for goal in server.received[:3]) == 1


def test_commander_without_its_package_is_refused(rig):
    node = rig.start(area=AREA, navigator="commander", without=["nav2_simple_commander"])
    assert rig.wait_for_exit(node) == 2
    assert "nav2_simple_commander cannot be imported" in rig.log
