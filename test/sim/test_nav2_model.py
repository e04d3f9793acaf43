"""What was measured on Nav2 1.3.13, with NavFn and its default behaviour tree."""

import math

import numpy as np
import pytest
from rooms import save_map, save_rooms

from ssp_explorer.sim import SimSettings, Simulator
from ssp_explorer.sim.nav2 import Arrival, Nav2Model
from ssp_explorer.sim.world import Refusal

STEP = 0.1


class Drive:
    def __init__(self, path, start=(2, 1)):
        simulator = Simulator(SimSettings(map=str(path), start=start, speed=1))
        self.robot, self.now = simulator.robot, 0.0
        self.navigator = Nav2Model(simulator.world, self.robot)

    def to(self, x, y, heading=0.0, seconds=math.inf):
        self.navigator.go(np.array([x, y], dtype=float), heading)
        return self.on(seconds)

    def on(self, seconds=math.inf):
        end = self.now + seconds
        while not (ending := self.navigator.update(self.now)) and self.now < end:
            self.robot.drive(np.array([STEP]))
            self.now += STEP
        if ending:
            self.navigator.stop()
        return ending


@pytest.fixture
def drive(tmp_path):
    return Drive(save_rooms(tmp_path))


def test_the_robot_stops_a_tolerance_short_and_turns_to_the_goals_heading(drive):
    assert drive.to(4, 1, heading=2) is Arrival.REACHED
    assert (*drive.robot.position, drive.robot.heading) == pytest.approx((3.75, 1, 2))


def test_a_goal_within_the_tolerance_succeeds_without_a_move(drive):
    assert drive.to(2.15, 1) is Arrival.REACHED
    assert drive.now == drive.robot.travelled == 0


def test_a_goal_in_a_wall_succeeds_beside_it(drive):
    assert drive.to(4.95, 1) is Arrival.REACHED
    assert 0.45 < math.dist(drive.robot.position, (4.95, 1)) < 0.75


def test_a_goal_off_the_map_is_refused_at_once(drive):
    assert drive.to(-3, 1) is Refusal.OUTSIDE
    assert drive.now == drive.navigator.recoveries == 0


def test_a_goal_with_no_path_is_refused_after_twenty_seconds_of_recoveries(drive):
    assert drive.to(11, 3, seconds=19.5) is None
    assert (drive.navigator.recoveries, drive.navigator.remaining) == (15, 0)
    assert drive.on(1) is Refusal.NO_PATH
    assert (*drive.robot.position, drive.robot.heading) == pytest.approx((2, 0.7, 3.14), abs=0.01)


def test_a_new_goal_ends_the_recoveries(drive):
    drive.to(11, 3, seconds=2)
    assert drive.to(3, 1) is Arrival.REACHED
    assert drive.navigator.recoveries == 0 and drive.now < 3.5


def test_the_old_path_is_driven_and_reported_until_the_next_plan(drive):
    drive.to(2, 5, seconds=0.45)
    assert drive.to(-3, 1, seconds=0.25) is None
    assert drive.navigator.remaining == pytest.approx(3.2)
    assert drive.on(0.5) is Refusal.OUTSIDE


def test_a_goal_in_unknown_space_is_driven_to(tmp_path):
    pixels = np.full((40, 80), 254, dtype=np.uint8)
    pixels[:, 40:] = 205
    drive = Drive(save_map(tmp_path, pixels))
    assert drive.to(7, 1) is Arrival.REACHED
    assert drive.robot.position == pytest.approx((6.75, 1))
