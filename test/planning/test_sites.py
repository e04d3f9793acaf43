"""Spot sampling: one reading at each site, and none on the way."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from surveys import SQUARE, bump, hills, lanes, noisy, scatter

from ssp_explorer import Explorer, FieldModel
from ssp_explorer.planning import Area, routes
from ssp_explorer.planning.objectives import MAP
from ssp_explorer.planning.sites import choose_sites
from ssp_explorer.planning.terrain import Terrain

WALL = Area([(48, -1), (52, -1), (52, 80), (48, 80)])


def sample(explorer, field=hills, start=(0.0, 0.0)):
    """The whole route of a mission, and its sites."""
    route, sites = [np.array(start)], []
    while (stretch := explorer.next_route(route[-1])) is not None:
        route += list(stretch)
        if explorer.site is not None:
            np.testing.assert_array_equal(stretch[-1], explorer.site)
            sites.append(explorer.site)
            explorer.observe(stretch[-1:], noisy(field(stretch[-1:]), seed=len(sites)))
    return np.array(route), np.array(sites)


def test_the_sites_cover_the_area_in_one_sweep():
    explorer = Explorer(SQUARE, samples=36, return_home=True)
    route, sites = sample(explorer)
    assert len(sites) == explorer.sampled == 36
    assert explorer.finished == "the samples are taken"
    assert cKDTree(sites).query(scatter(2000))[0].max() < 22  # A grid leaves 12 m.
    assert routes.length_of(route) < 1.3 * 600
    assert np.linalg.norm(route[-1]) < 1


def test_only_a_reading_at_the_site_counts_and_only_once():
    explorer = Explorer(SQUARE, samples=5)
    explorer.observe([(0, 0)], [1.0])
    site = explorer.next_waypoint((0, 0))
    explorer.observe([site / 10], [1.0])
    np.testing.assert_array_equal(explorer.next_waypoint(site / 10), site)
    assert explorer.sampled == 0
    explorer.observe([site], [np.nan])
    explorer.observe([site], [1.0])
    assert explorer.sampled == 1
    assert np.linalg.norm(explorer.next_waypoint(site) - site) > 10


def test_the_count_can_be_set():
    explorer = Explorer(SQUARE, samples=5)
    site = explorer.next_waypoint((0, 0))
    explorer.sampled = 5
    assert explorer.next_waypoint(site) is None and explorer.site is None


def test_goals_on_the_way_are_not_sites():
    explorer, here, goals = Explorer(SQUARE, samples=6, keep_out=[WALL], max_leg=15), (0, 0), 0
    while (goal := explorer.next_waypoint(here)) is not None:
        before, here, goals = explorer.sampled, goal, goals + 1
        explorer.observe([goal], [np.nan])
        assert explorer.sampled - before == (goal == explorer.site).all()
    assert goals > 12 and explorer.sampled == 6


@pytest.mark.parametrize("home", [False, True])
def test_a_short_budget_is_spread_over_the_area(home):
    explorer = Explorer(SQUARE, samples=200, budget=400, return_home=home)
    route, sites = sample(explorer)
    assert explorer.finished == "the budget is spent"
    assert 380 < routes.length_of(route) <= 400
    assert cKDTree(sites).query(scatter(2000))[0].max() < 40


def test_a_search_ends_on_the_peak():
    explorer = Explorer(SQUARE, samples=40, objective="seek")
    sites = sample(explorer, lambda points: 5 * bump(points, (70, 30), 15))[1]
    assert (np.linalg.norm(sites - (70, 30), axis=1) < 15).sum() >= 6  # A grid has 3.
    assert np.linalg.norm(explorer.best().point - (70, 30)) < 3


def test_sites_gather_on_the_contour():
    explorer = Explorer(SQUARE, samples=40, objective="threshold", threshold=7.0)
    sites = sample(explorer, lambda points: points[:, 0] / 10)[1]
    assert (np.abs(sites[:, 0] - 70) < 10).sum() >= 14  # A grid has 8.


def test_a_wild_reading_is_taken_again():
    explorer, points = Explorer(SQUARE, samples=20), lanes(4)
    values = noisy(hills(points))
    values[60] += 50
    explorer.observe(points, values)
    assert len(explorer.model.anomalies) == 1
    sites = sample(explorer)[1]
    assert np.linalg.norm(sites - points[60], axis=1).min() < 0.5
    assert len(sites) == 20 and not len(explorer.model.anomalies)


def test_rough_ground_gets_more_sites():
    model, points = FieldModel(SQUARE), Area.from_bounds(SQUARE).lattice(12.5)
    rough = np.random.default_rng(0).normal(0, 1, len(points)) * (points[:, 0] > 50)
    model.update(points, points[:, 1] / 20 + rough)
    ground = Terrain(Area.from_bounds(SQUARE)).around(points[0])
    assert (choose_sites(model, ground, points[0], 20, MAP)[:, 0] > 50).sum() >= 14
