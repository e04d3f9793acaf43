"""A robot with a turning radius. Routes are judged by shapely and by their own bends alone."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from shapely.geometry import LineString, box
from steered import tightest_bend
from surveys import SQUARE, hills, noisy, scatter

from ssp_explorer import Explorer
from ssp_explorer.planning import OBJECTIVES, Area, NoGoal, Obstacles, routes
from ssp_explorer.planning.curves import arrivals, dubins, posed

RADIUS = 5.0
WITHIN = box(0, 0, 100, 100).buffer(1e-9)


def drive(explorer, start=(0.0, 0.0), heading=None, field=None):
    """The whole route. After the first stretch, the heading is that of the last leg."""
    route = np.array([start], dtype=float)
    while (ahead := explorer.next_route(route[-1], heading)) is not None:
        points = ahead[-1:] if explorer.samples else ahead
        explorer.observe(points, noisy(field(points)) if field else np.full(len(points), np.nan))
        route = np.vstack([route, ahead])
        heading = routes.final_heading(route)
    return route


def random_poses(count, seed):
    return np.random.default_rng(seed).uniform(-7, 7, (count, 3))


def test_every_dubins_path_ends_at_its_pose():
    starts, ends = random_poses(200, 0), random_poses(200, 1)
    paths = dubins(starts, ends, 2.0)
    exists = np.isfinite(paths.costs(0.0))
    assert exists.reshape(-1, 6)[:, :2].all() and exists.reshape(-1, 6).any(axis=0).all()
    misses = paths[exists].poses(0.3, 1.0)[:, -1] - ends.repeat(6, axis=0)[exists]
    assert np.abs(misses[:, :2]).max() < 1e-4 and np.cos(misses[:, 2]).min() > 1 - 1e-9


@pytest.mark.parametrize(
    ("end", "length"),
    [((9, 0, 0), 9), ((0, 4, np.pi), 2 * np.pi), ((7, -2, -np.pi / 2), 5 + np.pi), ((0, 0, 0), 0)],
)
def test_the_shortest_dubins_path_makes_no_needless_loop(end, length):
    paths = dubins(np.zeros((1, 3)), np.array([end], dtype=float), 2.0)
    assert paths.costs(0.0).min() == pytest.approx(length, abs=1e-6)


def test_no_heading_reaches_a_far_point_sooner_than_an_arc_and_a_line():
    point = np.array([20.0, 5.0])
    for start in random_poses(20, 2)[:, None]:
        best, other = (
            dubins(start.repeat(len(headings), 0), posed(point[None], headings), 2.0).costs(0).min()
            for headings in (arrivals(start, point, 2.0), np.linspace(0, 7, 100))
        )
        assert other - 0.01 < best <= other + 1e-6


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_mission_from_a_corner_and_back_has_no_tight_bend(objective):
    options = {"objective": objective, "threshold": 1.0, "budget": 600, "return_home": True}
    route = drive(Explorer(SQUARE, turning_radius=RADIUS, **options), field=hills)
    assert tightest_bend(route) >= RADIUS and WITHIN.covers(LineString(route))
    assert 570 < routes.length_of(route) <= 600 and np.linalg.norm(route[-1]) < 1


def test_lanes_closer_than_two_radii_still_cover_the_ground():
    route = drive(Explorer(SQUARE, turning_radius=RADIUS, budget=1600))
    assert tightest_bend(route) >= RADIUS and WITHIN.covers(LineString(route))
    assert cKDTree(route).query(scatter(2000))[0].mean() < 1.35 * 100 / 16 / 4


@pytest.mark.parametrize(
    ("start", "heading"), [((0, 0), 0), ((0, 0), np.pi / 2), ((5.2, 50), np.pi), ((4, 8), -2.2)]
)
def test_the_first_curve_leaves_along_the_heading(start, heading):
    explorer = Explorer(SQUARE, turning_radius=RADIUS, budget=200, return_home=True)
    route = drive(explorer, start, heading)
    behind = route[0] - 0.75 * np.array([np.cos(heading), np.sin(heading)])
    assert tightest_bend(np.vstack([behind, route])) >= RADIUS and WITHIN.covers(LineString(route))
    assert routes.length_of(route) > 170


@pytest.mark.parametrize(
    ("bounds", "start", "heading"), [(SQUARE, (3, 50), np.pi), ([(0, 200), (0, 8)], (1, 4), None)]
)
def test_a_robot_without_room_to_turn_is_told_so(bounds, start, heading):
    with pytest.raises(NoGoal, match="no room to turn with a turning radius of 5 m"):
        Explorer(bounds, turning_radius=RADIUS).next_route(start, heading)


def test_a_channel_too_narrow_to_turn_in_is_driven_through():
    banks = [Area.from_bounds([(40, 60), ys]) for ys in [(-1, 47), (53, 101)]]
    explorer = Explorer(SQUARE, turning_radius=RADIUS, budget=700, keep_out=banks, return_home=True)
    route = drive(explorer, (5, 5))
    assert tightest_bend(route) >= RADIUS and route[:, 0].max() > 80
    assert not LineString(route).intersects(box(40, 0, 60, 100).difference(box(40, 47, 60, 53)))
    assert routes.length_of(route) <= 700 and np.linalg.norm(route[-1] - (5, 5)) < 1


def test_curves_keep_clear_of_obstacles_once_they_have_left_the_quay():
    cells = np.zeros((200, 200), np.int8)
    cells[:140, 60], cells[80:120, 120:160] = 100, 100
    explorer = Explorer(SQUARE, turning_radius=RADIUS, budget=700, clearance=2, return_home=True)
    explorer.set_obstacles(Obstacles(cells, 0.5))
    route = drive(explorer, (29, 20), np.pi / 2)
    walls = box(30, 0, 30.5, 70).union(box(60, 40, 80, 60))
    assert LineString(route).distance(walls) > 0.5 and LineString(route[15:]).distance(walls) > 1.4
    assert tightest_bend(route) >= RADIUS and 650 < routes.length_of(route) <= 700


def test_each_site_ends_a_curve():
    explorer = Explorer(SQUARE, turning_radius=RADIUS, samples=20, return_home=True)
    route = drive(explorer, field=hills)
    assert explorer.sampled == 20
    assert tightest_bend(route) >= RADIUS and routes.length_of(route) < 750


def test_a_waypoint_is_the_end_of_the_stretch_within_the_longest_leg():
    one, other = (Explorer(SQUARE, turning_radius=RADIUS, budget=300, max_leg=20) for _ in "ab")
    here = np.zeros(2)
    while (ahead := one.next_route(here)) is not None:
        np.testing.assert_array_equal(other.next_waypoint(here), ahead[-1])
        assert np.linalg.norm(ahead[-1] - here) <= 20
        here = ahead[-1]
    assert other.next_waypoint(here) is None
    assert 290 < one.travelled == other.travelled <= 300


@pytest.mark.parametrize("share", [1.0, 0.6], ids=["to the end", "part of the way"])
def test_a_robot_that_steers_roughly_finishes_at_home(share):
    explorer = Explorer(SQUARE, turning_radius=RADIUS, budget=500, return_home=True)
    random, here, heading = np.random.default_rng(0), np.array([10.0, 10.0]), 0.0
    while (ahead := explorer.next_route(here, heading)) is not None:
        assert WITHIN.covers(LineString([here, *ahead])) and explorer.travelled < 550
        ahead = ahead[: max(int(share * len(ahead)), 10)]
        explorer.observe(ahead, np.full(len(ahead), np.nan))
        heading = routes.final_heading(np.vstack([here, ahead])) + random.uniform(-0.05, 0.05)
        here = ahead[-1] + random.uniform(-0.1, 0.1, 2)
    assert explorer.travelled > 450 and np.linalg.norm(here - (10, 10)) < RADIUS
