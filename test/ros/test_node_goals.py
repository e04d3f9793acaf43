import math
import shutil
import signal
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from nav2_msgs.action import NavigateToPose
from ros_rig import AREA, PATIENT, point_of

NO_NAV2 = ["nav2_msgs", "tf2_ros"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_a_signal_cancels_the_goal_and_exits_zero(rig, robot, number):
    node = rig.start(area=AREA, **PATIENT)
    rig.wait(lambda: robot.goals)
    node.send_signal(number)
    assert rig.wait_for_exit(node) == 0
    assert (len(robot.goals), robot.cancelled) == (1, 1)


def test_failed_goals_are_survived_and_readings_flow_while_driving(rig, robot):
    robot.script = ["reject", "abort", "occupied", "arrive"]
    rig.start(area=AREA, **PATIENT)
    rig.wait(lambda: rig.count("goals_sent") == len(robot.goals) == 5)
    assert (rig.count("goals_failed"), rig.count("goals_reached")) == (3, 1)
    points = [point_of(goal) for goal in robot.goals]
    assert math.dist(points[2], points[3]) > 0.5, "the occupied place is avoided"
    assert ("error code 206" in rig.log) == hasattr(NavigateToPose.Result(), "error_code")
    assert all(0 <= value <= 10 for point in points for value in point)
    rig.wait(lambda: point_of(rig.heard["waypoint"][-1]) == points[-1])
    rig.wait(lambda: points[-1] in map(point_of, rig.heard["plan"][-1].poses))

    readings = rig.count("readings")
    rig.wait(lambda: rig.count("readings") > readings + 10)
    assert rig.figures["state"] == "driving"


def test_autostart_holds_and_releases_the_robot(rig, robot):
    rig.start(area=AREA, autostart=False, **PATIENT)
    rig.wait(lambda: rig.count("readings") > 10)
    assert (rig.figures["state"], robot.goals) == ("paused", [])
    rig.set(autostart=True)
    rig.wait(lambda: robot.goals)
    rig.set(autostart=False)
    rig.wait(lambda: robot.cancelled)


def test_the_topic_navigator_drives_and_stops_without_nav2(rig, robot):
    node = rig.start(area=AREA, navigator="topic", without=NO_NAV2, **PATIENT)
    robot.position = point_of(rig.wait(lambda: rig.heard["waypoint"])[0])
    rig.wait(lambda: point_of(rig.heard["waypoint"][-1]) != robot.position)
    node.terminate()
    assert rig.wait_for_exit(node) == 0
    rig.wait(lambda: point_of(rig.heard["waypoint"][-1]) == robot.position)
    assert robot.goals == []


def test_no_navigator_maps_a_polygon_with_a_legend(rig, robot):
    rig.start(area=[0, 0, 8, 0, 0, 4], navigator="none", grid_size=16, without=NO_NAV2)
    rig.wait(lambda: rig.heard["waypoint"] and rig.count("mean_max") > 19)
    for name in ("mean", "variance", "acquisition"):
        xs, ys, values = rig.latest_map(name)
        np.testing.assert_array_equal(np.isnan(values), xs / 8 + ys[:, None] / 4 > 1)
        assert values.shape == (8, 16)
    rig.wait(lambda: any("mean=20" in m.text for m in rig.heard["markers"][-1].markers))
    assert robot.goals == []


def test_a_curve_begins_at_the_robots_heading_and_the_goal_faces_along_it(rig):
    if find_spec("tf2_ros") is None:
        shutil.copy(Path(__file__).with_name("tf2_stand_in.py"), rig.folder / "tf2_ros.py")
    scene = {"start": [20, 17], "map_to_odom": [3.0, -2.0, 0.7], "speed": 0.001}
    rig.start(module="ssp_explorer.ros.simulator", **scene)
    rig.start(area=[0, 0, 40, 34], turning_radius=2.0, **PATIENT)
    plan = rig.wait(lambda: next((plan for plan in rig.heard["plan"] if plan.poses), None))
    goal = rig.wait(lambda: rig.heard["waypoint"])[0]
    points = np.array([point_of(pose) for pose in plan.poses]) @ [1, 1j]
    bearings, there = np.angle(np.diff(points)), np.abs(points - complex(*point_of(goal))).argmin()
    assert abs(bearings[0]) < 0.2 and there > 1
    assert points[there] == pytest.approx(complex(*point_of(goal)))
    facing = 2 * np.arctan2(goal.pose.orientation.z, goal.pose.orientation.w)
    assert np.cos(facing - bearings[there - 1]) > np.cos(0.2)
