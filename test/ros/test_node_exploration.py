"""The node against the simulator, each in its own process."""

import math
import shutil
import subprocess

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from ros_rig import PATIENT, point_of

AREA = [0, 0, 12, 8]
PEAK = (8.75, 2.25)  # the centre of a cell in the published grid, which has 0.5 m cells
SETTINGS = {"area": AREA, "budget": 90, "grid_size": 24}
START = [0.5, 7.5]
MAP_TO_ODOM = [3.0, -2.0, 0.7]


def truth(xs, ys):
    return 20 + 5 * np.exp(-((xs - PEAK[0]) ** 2 + (ys[:, None] - PEAK[1]) ** 2) / (2 * 1.5**2))


def start_simulator(rig, **parameters):
    xs, ys = (np.arange(120) + 0.5) / 10, (np.arange(80) + 0.5) / 10
    file = rig.folder / "hill.npz"
    np.savez(file, values=truth(xs, ys), cell_size=0.1)
    settings = {"field": str(file), "speed": 15.0, "rate": 100.0, "start": START}
    rig.start(module="ssp_explorer.ros.simulator", **settings, **parameters)


def check_the_mission(rig):
    def error(xs, ys, mean):
        return np.sqrt(np.mean((mean - truth(xs, ys)) ** 2)) / truth(xs, ys).std()

    rig.wait(lambda: rig.count("mean_max") > 10)  # The robot is parked, and has a first map.
    before = error(*rig.latest_map("mean"))
    rig.set(autostart=True)
    rig.wait_to_hear("finished: the budget is spent")
    taken = rig.count("readings")
    rig.wait(lambda: rig.count("mapped_readings") >= taken)
    xs, ys, mean = rig.latest_map("mean")

    assert error(xs, ys, mean) < 0.2 < 0.9 < before
    row, column = np.unravel_index(mean.argmax(), mean.shape)
    # Cells are rounded to 98 levels, so a neighbour may tie with the peak's own.
    assert mean[int(PEAK[1] / 0.5), int(PEAK[0] / 0.5)] >= mean.max() - 0.15
    assert math.dist((xs[column], ys[row]), PEAK) < 0.75
    assert rig.count("goals_reached") >= 3
    assert rig.count("travelled") == pytest.approx(SETTINGS["budget"], rel=0.1)
    cells = np.array(rig.heard["mean"][-1].data)
    assert (cells.min(), cells.max()) == (1, 98)


def test_error_falls_and_the_hill_is_in_the_right_cell(rig):
    start_simulator(rig)
    rig.start(without=["tf2_ros"], autostart=False, **SETTINGS)
    check_the_mission(rig)


def test_seeking_reports_the_hill_and_returns_home(rig):
    poses = []
    rig.node.create_subscription(Odometry, "odom", lambda message: poses.append(message.pose), 1)
    start_simulator(rig)
    rig.start(objective="seek", return_home=True, **{**SETTINGS, "budget": 55}, **PATIENT)
    rig.wait_to_hear("finished: the budget is spent, and the robot is home")
    assert rig.figures["finish_reason"] == "the budget is spent"
    rig.wait(lambda: math.dist(point_of(poses[-1]), START) < 1)
    taken = rig.count("readings")
    rig.wait(lambda: rig.count("mapped_readings") >= taken)
    assert math.dist((rig.count("best_x"), rig.count("best_y")), PEAK) < 0.75
    assert rig.count("best_value") == pytest.approx(25, abs=0.6) and rig.count("best_std") > 0
    ball, label, *_ = rig.wait(lambda: rig.markers("finish_reason") and rig.markers("best"))
    assert math.dist(point_of(ball), PEAK) < 0.75 and "best=2" in label.text
    rig.wait(lambda: "the results are in" in rig.log)
    with np.load(next(rig.folder.glob("ssp_explorer/*/mission.results/map.npz"))) as saved:
        cell = np.unravel_index(saved["mean"].argmax(), saved["mean"].shape)[::-1]
        assert math.dist(saved["origin"] + saved["resolution"] * np.array(cell), PEAK) < 0.75


def test_the_same_through_a_transform_that_shifts_and_rotates(rig):
    pytest.importorskip("tf2_ros")
    start_simulator(rig, map_to_odom=MAP_TO_ODOM)
    rig.start(autostart=False, **SETTINGS)
    check_the_mission(rig)


def test_the_same_under_ros2_launch(rig):
    pytest.importorskip("tf2_ros")
    pytest.importorskip("launch_ros")
    launch = ["ros2", "launch", "ssp_explorer", "explore.launch.py"]
    if not shutil.which("ros2") or subprocess.run([*launch, "-s"], capture_output=True).returncode:
        pytest.skip("needs ros2 launch, and the package built and sourced")
    start_simulator(rig, map_to_odom=MAP_TO_ODOM)
    arguments = {**SETTINGS, "namespace": rig.namespace, "autostart": False}
    rig.run(*launch, *(f"{name}:={value}" for name, value in arguments.items()))
    check_the_mission(rig)
