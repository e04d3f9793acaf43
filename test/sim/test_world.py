import numpy as np
import pytest

from ssp_explorer.settings import SettingError
from ssp_explorer.sim import SimSettings, Simulator
from ssp_explorer.sim.robot import Robot


def test_the_robot_drives_at_its_speed_and_stops_on_the_goal():
    robot = Robot([1, 1], speed=2.5)
    robot.follow([4.0, 5.0])
    np.testing.assert_allclose(robot.drive(np.array([1.0])), [[2.5, 3]])
    assert robot.remaining == pytest.approx(2.5)
    np.testing.assert_allclose(robot.drive(np.array([0.5, 9.0])), [[3.25, 4], [4, 5]])
    assert robot.remaining == 0
    assert robot.travelled == pytest.approx(5)
    assert robot.heading == pytest.approx(np.arctan2(4, 3))


def test_the_robot_stands_while_it_turns_the_shorter_way():
    robot = Robot([0, 0], speed=1, turn_rate=np.pi / 4)
    robot.follow([[0, -2], [-3, -2]])
    assert robot.seconds_left == pytest.approx(2 + 2 + 2 + 3)
    np.testing.assert_allclose(robot.drive(np.array([1.0, 3.0, 5.0])), [[0, 0], [0, -1], [0, -2]])
    assert robot.heading == pytest.approx(-3 * np.pi / 4)
    np.testing.assert_allclose(robot.drive(np.array([2.0, 9.0])), [[-1, -2], [-3, -2]])


def test_the_robot_turns_corners_between_readings():
    robot = Robot([0, 0], speed=1)
    robot.follow([[2, 0], [2, 0], [2, 3], [0, 3]])
    np.testing.assert_allclose(robot.drive(np.array([1.0, 3.0])), [[1, 0], [2, 1]])
    assert (robot.remaining, robot.heading) == pytest.approx((4, np.pi / 2))
    robot.stop()
    np.testing.assert_allclose(robot.drive(np.array([1.0])), [[2, 1]])


def test_a_goal_under_the_robot_is_reached_at_once():
    robot = Robot([1, 1], speed=1)
    robot.follow([1.0, 1.0])
    np.testing.assert_array_equal(robot.drive(np.array([1.0])), [[1, 1]])
    assert robot.remaining == 0


def test_noise_is_a_share_of_the_fields_spread():
    simulator = Simulator(SimSettings(noise=0.1, start=(5, 5)))
    points, values = simulator.advance(np.arange(5000.0))
    misses = (values - simulator.field.sample(points)) / simulator.field.spread
    assert misses.mean() == pytest.approx(0, abs=0.01)
    assert misses.std() == pytest.approx(0.1, rel=0.05)


def test_the_seed_fixes_the_noise():
    first, again, other = (
        Simulator(SimSettings(), seed=seed).advance(np.zeros(3))[1].tolist() for seed in (1, 1, 2)
    )
    assert first == again != other


def test_the_default_speed_gives_200_readings_a_side():
    simulator = Simulator(SimSettings(rate=7))
    assert simulator.field.side / simulator.robot.speed * 7 == pytest.approx(200)


@pytest.mark.parametrize(
    "bad", [{"speed": -1}, {"rate": 0}, {"noise": "nan"}, {"start": [1]}, {"start": [-5, 0]}]
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(SettingError, match=f"'{next(iter(bad))}': expected"):
        Simulator(SimSettings(**bad))
