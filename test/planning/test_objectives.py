"""The posterior, and not the distance to the track, decides where the route goes."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.stats import t as student
from surveys import SQUARE, along, bump, hills, lanes, noisy, scatter

from ssp_explorer import Explorer
from ssp_explorer.model import Hyperparameters
from ssp_explorer.planning import routes
from ssp_explorer.planning.demand import Demand
from ssp_explorer.planning.objectives import Objective, improvement
from ssp_explorer.planning.relax import _project


def drive(explorer, sense, start=(0.0, 0.0)):
    route = [np.array(start)]
    while (stretch := explorer.next_route(route[-1])) is not None:
        points = along([route[-1], *stretch])
        explorer.observe(points, noisy(sense(points), 0.01, seed=len(route)))
        route += list(stretch)
    return np.array(route)


def second_half(route):
    return routes.split(route, routes.length_of(route) / 2)[1]


def test_improvement_is_the_expected_excess():
    draws = 0.3 + 2 * student.ppf((np.arange(200_000) + 0.5) / 200_000, 4)
    expected = np.maximum(draws - 1.5, 0).mean()
    assert improvement(np.array(0.3), np.array(4.0), 1.5) == pytest.approx(expected, rel=1e-3)


def test_a_threshold_cares_for_doubt_near_it_and_the_map_for_all_doubt():
    mean, variance = np.array([0.0, 0.0, 5.0]), np.array([0.01, 1.0, 1.0])
    np.testing.assert_allclose(Objective().loss(mean, variance), variance / variance.sum())
    sure, unsure, on_it = Objective(0.0, threshold=5.0).loss(mean, variance)
    assert sure < 1e-3 * unsure < 1e-4 * on_it


@pytest.mark.parametrize("seed", range(3))
def test_gaps_to_a_route_are_those_to_its_points_in_the_kernels_metric(seed):
    stretch = tuple(np.random.default_rng(seed).normal(0, 0.4, 2))
    kernel, route = Hyperparameters(0.0, 1.0, 20.0, stretch=stretch), scatter(6, seed)
    demand = Demand(scatter(300, 9), np.ones(300), np.full(300, np.inf), kernel, 0.5)
    slow = kernel.distance(demand.places[:, None] - along(route, 0.05)).min(axis=1)
    np.testing.assert_allclose(_project(demand, route)[0], slow, atol=0.5)


@pytest.mark.slow
@pytest.mark.parametrize("centre", [(30, 60), (70, 35)])
def test_a_threshold_draws_the_route_to_its_contour(centre):
    explorer = Explorer(SQUARE, objective="threshold", threshold=0.5, budget=1000)
    route = drive(explorer, lambda points: bump(points, centre, 13))
    off = np.abs(np.linalg.norm(along(second_half(route)) - centre, axis=1) - 13 * 1.177)
    assert np.mean(off < 6) > 0.3  # such a ring is a ninth of the ground
    asked = scatter(4000)
    wrong = (explorer.model.exceedance(asked, 0.5) > 0.5) != (bump(asked, centre, 13) > 0.5)
    assert wrong.mean() < 0.005


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [0, 90, 110])
def test_lanes_are_laid_across_streaks(degrees):
    across = np.array([-np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])

    def streaks(points):
        u, v = points @ across, points @ (across[1], -across[0])
        return np.sin(u / 3.1 + np.sin(v / 30)) + np.sin(u / 5.3 + 1) * np.cos(v / 25)

    steps = np.diff(second_half(drive(Explorer(SQUARE, budget=1300), streaks)), axis=0)
    assert np.abs(steps @ across).sum() > 0.75 * np.linalg.norm(steps, axis=1).sum()


@pytest.mark.slow
@pytest.mark.parametrize("objective", ["map", "threshold"])
@pytest.mark.parametrize("at", [150, 700])
def test_the_robot_goes_back_to_tell_a_source_from_glitches(objective, at):
    taken = []

    def sense(points):
        numbers = len(taken) + np.arange(len(points))
        taken.extend(points)
        source = 20 * bump(points, taken[at], 0.15) if len(taken) > at else 0
        return hills(points) + source + 20 * np.isin(numbers, [400, 401, 402])

    explorer = Explorer(SQUARE, objective=objective, threshold=1.0, budget=900)
    drive(explorer, sense)
    places = np.array([taken[at], taken[401]])
    source, burst = explorer.model.predict(places)[0] - hills(places)
    assert source > 10 and abs(burst) < 1


def test_ground_that_has_grown_uncertain_is_visited_again():
    def changing(points, times):
        return hills(points) + np.sin(points[:, 0] / 15 + times / 3000) * np.cos(points[:, 1] / 20)

    explorer, survey = Explorer(SQUARE), lanes(8, 2.0)
    right = survey[survey[:, 0] > 50]
    points = np.vstack([survey, survey[:, ::-1], survey, right, right])
    times = np.linspace(0, 9000, len(points))
    explorer.observe(points, noisy(changing(points, times), 0.02), times)
    assert explorer.model.hyperparameters.change
    explorer.next_route((50, 50), travelled=3500)
    assert np.mean(along(explorer.plan)[:, 0] < 50) > 0.55


def test_turning_that_costs_time_gives_a_gentler_route():
    turning = [
        routes.turning_of(drive(Explorer(SQUARE, time_limit=700, speed=1, turn_rate=rate), hills))
        for rate in (10, 0.1)
    ]
    assert turning[1] < 0.8 * turning[0]


def test_a_strip_is_driven_from_end_to_end_without_zigzags():
    explorer = Explorer([(0, 1000), (0, 1)], budget=1000)
    route = drive(explorer, lambda points: np.sin(points[:, 0] / 30))
    assert cKDTree(route).query([(1000, 0.5)])[0][0] < 15 and len(route) < 40
