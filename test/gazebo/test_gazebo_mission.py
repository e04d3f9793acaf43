"""The real node explores the shipped world."""

import math

import numpy as np
import pytest
import yaml
from follower import Follower, heading_of
from ros_rig import PATIENT, point_of
from scipy.spatial import KDTree
from sensor_msgs.msg import LaserScan

from ssp_explorer.settings import SPECS, Settings
from ssp_explorer.sim.map_file import read_map
from tools.gazebo_assets import ASSETS, temperature

MISSION = ASSETS / "explorer.yaml"
RADIUS = 0.22  # m


def shipped_settings():
    values = yaml.safe_load(MISSION.read_text())["/**"]["ros__parameters"]
    return Settings.from_mapping({name: values[name] for name in values if name in SPECS})


def distances_to_walls(obstacles, points):
    cells = np.argwhere(obstacles.cells > 0)[:, ::-1]
    return KDTree(obstacles.layout.to_world(cells + 0.5)).query(points)[0]


def echoes(scan, odometry):
    """The points that the lidar has hit."""
    ranges = np.array(scan.ranges)
    angles = heading_of(odometry) + scan.angle_min + scan.angle_increment * np.arange(len(ranges))
    offsets = ranges[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return point_of(odometry.pose) + offsets[np.isfinite(ranges)]


@pytest.mark.timeout(1200)
def test_the_finished_map_matches_the_true_field(rig, gazebo):
    settings, obstacles, scans = shipped_settings(), read_map(ASSETS / "map.yaml"), []
    robot = Follower(rig.node, obstacles, settings.zones())
    rig.node.create_subscription(LaserScan, "scan", scans.append, 1)
    rig.wait(lambda: scans and robot.track)
    home, hits = robot.position, echoes(scans[-1], robot.track[-1])
    assert scans[-1].header.frame_id == robot.track[-1].child_frame_id
    assert len(hits) > 60 and distances_to_walls(obstacles, hits).max() < 0.15

    rig.start("--params-file", str(MISSION), **PATIENT)
    while rig.figures.get("state") != "finished":  # The rig's patience lasts for a leg at a time.
        legs = rig.count("goals_reached")
        rig.wait(
            lambda n=legs: rig.count("goals_reached") > n or rig.figures.get("state") == "finished"
        )
    rig.wait_to_hear("the budget is spent, and the robot is home")
    taken = rig.count("readings")
    rig.wait(lambda: rig.count("mapped_readings") >= taken)
    xs, ys, mean = rig.latest_map("mean")

    places = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    free = obstacles.known_free(places)
    places, mapped = places[free], mean.ravel()[free]
    truth = temperature(*places.T)
    error = np.sqrt(np.mean((mapped - truth) ** 2)) / truth.std()
    miss = math.dist((rig.count("best_x"), rig.count("best_y")), places[truth.argmax()])
    track = np.array([point_of(odometry.pose) for odometry in robot.track])
    driven = rig.count("travelled")
    print(f"\nmap error {error:.3f}, peak missed by {miss:.2f} m, {driven:.1f} m driven")
    assert error < 0.1
    assert miss < 0.75
    assert rig.count("goals_failed") == 0
    assert driven == pytest.approx(settings.budget, rel=0.15)
    assert math.dist(robot.position, home) < settings.goal_tolerance
    assert distances_to_walls(obstacles, track).min() > RADIUS
