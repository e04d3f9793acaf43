"""The parts of the mavros navigator that need no process."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from ssp_explorer.mission.navigator import Route
from ssp_explorer.planning import routes
from ssp_explorer.ros.navigators.mavros_control import Control
from ssp_explorer.ros.navigators.mavros_pursuit import Pursuit, lookahead
from ssp_explorer.settings import SettingError, Settings


def drive(pursuit, settings, seconds, stops_within=0.0):
    """The track of a vehicle that heads for the setpoint at 5 m/s."""
    track = [np.zeros(2)]
    for _ in range(10 * seconds):
        pursuit.advance(tuple(track[-1]), 0.1, settings)
        gap = math.dist(pursuit.setpoint, track[-1])
        assert gap <= lookahead(settings) + 1.0
        share = min(0.5 / gap, 1.0) if gap > stops_within else 0.0
        track.append(track[-1] + share * (pursuit.setpoint - track[-1]))
    return np.array(track)


def test_a_hairpin_is_driven_and_not_skipped():
    points = ((30.0, 0.0), (30.0, 4.0), (0.0, 4.0))
    pursuit = Pursuit(Route(points, math.pi, 0.5, 2), (0, 0), 0.0)
    track = drive(pursuit, Settings(), 15)
    assert pursuit.arrived and track[:, 0].max() > 28
    assert routes.distances_to(np.array([(0, 0), *points]), track).max() < 1.5


def test_a_given_speed_is_kept():
    pursuit = Pursuit(Route(((100.0, 0.0),), 0.0, 1.0), (0, 0), 0.0)
    assert drive(pursuit, Settings(speed=1.5), 10)[-1, 0] == pytest.approx(15, abs=0.2)


@pytest.mark.parametrize(("radius", "goal"), [(4.0, 1.8), (0.0, 3.0)])
def test_a_rover_that_stops_short_of_its_setpoint_ends_a_short_leg(radius, goal):
    pursuit = Pursuit(Route(((goal, 0.0), (20.0, 0.0)), 0.0, goal / 2), (0, 0), 0.0)
    track = drive(pursuit, Settings(turning_radius=radius, goal_tolerance=2.5), 4, stops_within=2)
    assert pursuit.arrived and track[-1, 0] > 0.5 and pursuit.setpoint == (goal, 0)


def test_a_vehicle_that_is_stuck_has_not_arrived():
    pursuit = Pursuit(Route(((2.9, 0.0),), 0.0, 1.4), (0, 0), 0.0)
    drive(pursuit, Settings(goal_tolerance=2.5), 10, stops_within=3)
    assert not pursuit.arrived


def test_a_copter_in_guided_is_left_to_take_off_and_to_be_moved_while_idle():
    autopilot = SimpleNamespace(mode="GUIDED", armed=True, grounded=True, problem=lambda: None)
    control, ticks = Control(autopilot), iter(np.arange(0, 100, 0.1))

    def fly(heights, idle=True):
        for z in heights:
            autopilot.pose = SimpleNamespace(z=z)
            control.update(next(ticks), idle=idle)
        return control.height

    assert fly([0.0] * 50) is None and "not taken off" in control.problem()
    autopilot.grounded = False
    assert fly(np.linspace(0, 10, 200)) is None and not control.taken_over
    assert fly([10.0] * 25) == 10 and control.problem() is None
    assert fly([8.0] * 25, idle=False) == 10
    assert fly([15.0] * 25) == 15
    autopilot.armed = False
    assert fly([15.0]) is None and control.taken_over
    autopilot.mode = None
    assert not control.taken_over


@pytest.mark.parametrize("wrong", [{"robot_frame": "base_link"}, {"datum": (10, 20, 1)}])
def test_settings_that_contradict_mavros_are_refused(wrong):
    with pytest.raises(SettingError, match="MAVROS"):
        Settings(navigator="mavros", **wrong)
