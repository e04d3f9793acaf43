import numpy as np
import pytest
from pose_tracks import driven, length, route, wander

from ssp_explorer.sensing.noise import PoseNoise

SEEDS = range(5)


def errors(rate, speed, leg, noise):
    """The odometer's relative error on a few routes. `noise` gives that of so many poses."""
    for random in map(np.random.default_rng, SEEDS):
        points = route(random, rate, speed, leg, legs=8)
        metres = driven(points + noise(random, len(points)), rate)
        yield metres / length(points) - 1


@pytest.mark.parametrize("sigma", [0, 0.01, 3])
def test_the_noise_is_measured_through_turns_and_uneven_stamps(sigma):
    random = np.random.default_rng(0)
    times = np.cumsum(random.uniform(0.5, 1.5, 300))
    points = 9 * np.exp(0.02j * times) + random.normal(0, sigma, (300, 2)) @ (1, 1j)
    assert PoseNoise().add(times, points)[0][-1] == pytest.approx(sigma, rel=0.3)


def test_the_noise_of_a_batch_is_that_of_its_poses_one_by_one():
    random, noise = np.random.default_rng(0), PoseNoise()
    times = np.cumsum(random.choice([-0.1, 0, 1], 600, p=[0.05, 0.05, 0.9]))
    points = random.normal(size=(600, 2)) @ (1, 1j)
    slow = np.hstack([noise.add(times[[row]], points[[row]]) for row in range(600)])
    np.testing.assert_allclose(PoseNoise().add(times, points), slow)


@pytest.mark.parametrize("sigma", [0.01, 0.1, 3])
@pytest.mark.parametrize("rate", [1, 10, 200])
def test_a_parked_robot_drives_nowhere(rate, sigma):
    noises = (np.random.default_rng(seed).normal(0, sigma, (1000, 2)) for seed in SEEDS)
    metres = [driven(noise, rate) for noise in noises]
    assert np.median(metres) == 0 and max(metres) < 20 * sigma


@pytest.mark.parametrize("rate", [1, 5])
def test_a_wandering_fix_is_mostly_not_distance(rate):
    fixes = [wander(np.random.default_rng(seed), 300 * rate, rate, 1.0) for seed in SEEDS]
    assert np.mean([driven(fix, rate) / length(fix) for fix in fixes]) < 0.1


def test_smooth_drift_is_not_distance_while_the_twist_says_so_but_being_carried_is():
    turn = np.linspace(0, 20, 500)
    points = np.vstack([np.c_[np.arange(-10, 0), np.zeros(10)], np.c_[np.sin(turn), 0 * turn]])
    speeds = 1.0 * (np.arange(510) <= 10)
    assert driven(points, 1, speeds) == pytest.approx(10)
    points[10:, 0] = 5 * turn
    assert driven(points, 1, speeds) == pytest.approx(110, abs=5)


@pytest.mark.parametrize(
    ("rate", "speed", "leg"), [(1, 0.05, 3), (1, 1, 3), (10, 0.5, 3), (200, 2, 3), (10, 20, 50)]
)
def test_clean_poses_are_exact(rate, speed, leg):
    assert max(map(abs, errors(rate, speed, leg, lambda *_: 0))) < 0.01


def test_clean_poses_count_at_once():
    points = np.c_[np.arange(100) * 0.01, np.zeros(100)]
    for count in range(10, 100, 7):
        assert driven(points[:count], 10) == pytest.approx(count / 100, abs=0.07)


@pytest.mark.parametrize(
    ("rate", "speed", "leg", "sigma"),
    [
        *[(1, 0.05, 5, 0.1), (1, 0.5, 10, 0.1), (1, 1, 50, 1), (1, 20, 600, 3)],
        *[(10, 0.5, 5, 0.1), (10, 2, 40, 1), (10, 20, 200, 3), (200, 5, 5, 0.1)],
    ],
)
def test_noisy_poses_are_within_a_few_percent(rate, speed, leg, sigma):
    found = list(errors(rate, speed, leg, lambda random, n: random.normal(0, sigma, (n, 2))))
    assert abs(np.mean(found)) < 0.05 and max(map(abs, found)) < 0.1


@pytest.mark.parametrize(("rate", "speed"), [(1, 1), (5, 2)])
def test_driving_with_a_wandering_fix(rate, speed):
    found = errors(rate, speed, 30, lambda random, n: wander(random, n, rate, 1.0))
    assert abs(np.mean(list(found))) < 0.05


def test_a_long_rest_does_not_hide_the_drive_after_it():
    random = np.random.default_rng(0)
    points = np.vstack([np.zeros((5000, 2)), route(random, 10, 0.5, 5)])
    metres = driven(points + random.normal(0, 0.1, points.shape), 10)
    assert metres == pytest.approx(length(points), rel=0.06)
