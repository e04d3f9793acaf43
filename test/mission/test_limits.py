"""Time and battery limits include the way home."""

import math
from dataclasses import replace

import numpy as np
import pytest
from field_trial import Trial

from ssp_explorer.mission.endurance import Gauge, Pace


def limited_trial(seed):
    """A random site and robot, and the seconds that three to seven sides would take it."""
    rng = np.random.default_rng(seed)
    side, aspect = np.exp(rng.uniform(np.log(10), np.log(300))), rng.uniform(1, 1.7)
    size, speed = np.array([side * aspect, side / aspect]), side / rng.uniform(20, 80)
    seconds = rng.uniform(3, 7) * side / speed
    limit = {"time_limit": seconds} if seed % 2 else {}
    trial = Trial(
        rng.uniform(0.02, 0.98, 2) * size,
        speed=speed,
        turn_rate=rng.uniform(0.7, 3),
        current=rng.uniform(-0.2, 0.2, 2) * speed * (seed % 3 == 0),
        area=[0, 0, *size],
        objective=["map", "map", "seek", "map", "ssp_mi"][seed % 5],
        resolution=side / 20,
        return_home=True,
        **limit,
    )
    return rng, trial, seconds


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(50))
def test_the_robot_is_home_within_the_limit_and_has_used_most_of_it(seed):
    rng, trial, seconds = limited_trial(seed)
    home, full, idle = trial.position, rng.uniform(0.6, 1), rng.uniform(0.3, 1)

    def used():
        driving = trial.metres / trial.speed
        return (trial.now if seed % 2 else idle * trial.now + (1 - idle) * driving) / seconds

    if not seed % 2:  # A noisy gauge that reports whole percents.
        trial.battery = lambda _: round(full - (full - 0.2) * used() + rng.normal(0, 0.004), 2)
    reason = trial.run(3 * seconds).machine.reason
    limit = "the time is up" if seed % 2 else "the battery is low"
    assert reason == f"{limit}, and the robot is home"
    assert math.dist(trial.position, home) <= trial.settings.goal_tolerance
    assert 0.88 <= used() <= 1


@pytest.mark.slow
def test_a_time_limit_shapes_the_route_as_a_budget_does():
    def widest_gap(**limit):
        trial = Trial((1, 1), speed=1, turn_rate=50, area=[0, 0, 60, 60], return_home=True, **limit)
        track = np.array(trial.run(1000).track)[:, :2]
        places = trial.area.lattice(3.0)
        return np.linalg.norm(places[:, None] - track, axis=2).min(axis=1).mean(), trial.now

    gap, seconds = widest_gap(budget=240)
    assert widest_gap(time_limit=seconds / 0.95)[0] < 1.2 * gap


def test_speed_turn_rate_and_stops_are_told_apart():
    pace, rng, heading = Pace(), np.random.default_rng(0), 0.0
    for metres, turn in zip(rng.uniform(2, 20, 60), rng.uniform(-3, 3, 60)):
        heading += turn
        pace.stand(30)
        pace.add(metres, 2 + metres / 0.5 + abs(turn) / 0.4)
        pace.end_leg(metres * np.array([np.cos(heading), np.sin(heading)]))
    assert (pace.speed, pace.turn_rate) == pytest.approx((0.5, 0.4), rel=0.15)
    assert pace.delay == pytest.approx(32 / 11, rel=0.2)
    assert pace.seconds(20, 1, np.array([20, 0])) == pytest.approx(2 + 40 + np.pi / 0.4, rel=0.1)


def test_the_planner_is_given_seconds_and_the_rates_that_were_set():
    trial = Trial((1, 1), area=[0, 0, 20, 20], time_limit=100, speed=1.0)
    settings = replace(trial.settings, speed=0.8, turn_rate=0.3)
    trial.mission.configure(settings, ["speed", "turn_rate"])
    explorer = trial.run(1).mission.backend.current_explorer(settings, trial.mission.workspace)
    assert (explorer.time_limit, explorer.speed, explorer.turn_rate) == (100, 0.8, 0.3)
    assert explorer.budget == math.inf


def test_the_way_home_against_a_current_is_known_to_take_longer():
    pace, rng = Pace(), np.random.default_rng(0)
    for move in rng.normal(0, 10, (30, 2)):
        metres = np.linalg.norm(move)
        pace.add(metres, 2 + metres / (1 + 0.3 * move[0] / metres))
        pace.end_leg(move)
    assert pace.seconds(100, 5, np.array([-100, 0])) == pytest.approx(10 + 100 / 0.7, rel=0.05)


def test_the_drain_is_measured_through_dips_pauses_and_a_new_battery():
    gauge, charge = Gauge(), 0.9
    for second in np.arange(0, 300, 0.5):
        driving = not 100 <= second < 150
        charge = 1.0 if second == 120 else charge - 0.5 * (0.002 if driving else 0.0005)
        gauge.add(charge - 0.3 * (second % 40 > 38), 0.5, driving=driving)
        if second > 20 and not 120 <= second < 125:
            assert gauge.level == pytest.approx(charge, abs=0.01)
            assert gauge.drain == pytest.approx(0.002, rel=0.05)
