import numpy as np
import pytest
from surveys import SQUARE, along, bump, hills, lanes, noisy, rms, scatter

from ssp_explorer import Explorer
from ssp_explorer.planning import Area, NoGoal, Obstacles
from ssp_explorer.planning.legs import Legs
from ssp_explorer.planning.ssp_mi import MutualInformationRule
from ssp_explorer.planning.terrain import Terrain


def drive(explorer, field, start=(0.0, 0.0)):
    route = [np.array(start)]
    while (goal := explorer.next_waypoint(route[-1])) is not None:
        points = along([route[-1], goal])
        explorer.observe(points, noisy(field(points), seed=len(route)))
        route.append(goal)
    return np.array(route)


def length(route):
    return np.linalg.norm(np.diff(route, axis=0), axis=1).sum()


def test_mapping_spends_the_budget_and_learns_the_field():
    explorer, asked = Explorer(SQUARE, budget=800), scatter(300)
    assert 750 < length(drive(explorer, hills)) <= 800
    assert rms(explorer.model.predict(asked)[0] - hills(asked)) < 0.12


def test_the_same_seed_gives_the_same_route():
    first, second = (drive(Explorer(SQUARE, budget=200, seed=3), hills) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_goals_stay_in_a_polygon():
    area = Area([(0, 0), (100, 0), (100, 30), (30, 30), (30, 100), (0, 100)])
    route = drive(Explorer(area.bounds, area=area, budget=300), hills, start=(-10, 5))
    assert len(route) > 3
    assert area.contains(route[1:]).all()


def test_algorithm_1_goes_to_the_highest_known_ground():
    explorer, points = Explorer(SQUARE, objective="ssp_mi"), lanes(8)
    explorer.observe(points, noisy(bump(points, (70, 30), 12)))
    assert np.linalg.norm(explorer.next_waypoint((0, 0)) - (70, 30)) < 5
    xs = ys = np.linspace(0, 100, 11)
    assert np.unravel_index(explorer.acquisition(xs, ys).argmax(), (11, 11)) == (3, 7)


def test_the_rule_is_algorithm_1():
    rule, mean, variance = MutualInformationRule(), np.array([1.0, 0.0]), np.array([0.0, 4.0])
    assert rule.choose(mean, variance) == 1
    assert rule.gamma == 4
    np.testing.assert_allclose(rule.score(mean, variance), [1, np.sqrt(8) - 2])
    assert rule.choose(mean, variance) == 0


def test_avoided_places_are_not_offered_and_blocked_is_not_finished():
    explorer = Explorer(SQUARE)
    first = explorer.next_waypoint((0, 0))
    explorer.avoid([first], 20)
    assert np.linalg.norm(explorer.next_waypoint((0, 0)) - first) > 20
    explorer.avoid([(50, 50)], 200)
    with pytest.raises(NoGoal):
        explorer.next_waypoint((0, 0))
    explorer.avoid([], 0)
    assert explorer.next_waypoint((0, 0)) is not None


def test_measured_distance_overrides_straight_lines():
    assert Explorer(SQUARE, budget=100).next_waypoint((0, 0), travelled=100) is None


@pytest.mark.parametrize("options", [{"objective": "roam"}, {"budget": -1}, {"min_leg": 0}])
def test_a_bad_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Explorer(SQUARE, **options)


def test_a_way_along_the_very_edge_has_a_goal():
    area = Area([(0, 0), (30, 0), (30, 0.6), (10, 0.6), (10, 10), (0.6, 10), (0.6, 30), (0, 30)])
    ground = Terrain(area).around(np.array([5.0, 5.0]))
    edge = np.column_stack([np.full(600, 20.0), np.linspace(0, 0.6, 600)])
    y = edge[ground.passable(edge) & ~ground.free(edge)][-1, 1]
    way = np.array([(20, y), (12, y)])
    legs = Legs(ground, way[0], np.inf, None, 0.2, 3.0, np.empty((0, 2)), 0.0)
    assert any(legs.usable(stops).any() for stops in legs.stops(way))


def test_a_river_is_ground_from_end_to_end():
    bank = np.array([(0, 0), (1500, 1220), (2000, 2820), (3500, 3520)])
    river = Area([*bank, *(bank + (30, -20))[::-1]])
    assert Terrain(river).around(np.array([20.0, 0.0])).side > 0.8 * river.side


@pytest.mark.parametrize(
    ("size", "grid"),
    [
        (500, Obstacles(np.zeros((60, 60), np.int8), 0.1, (-2, -2, 0))),
        (20, Obstacles(np.full((200, 200), -1, np.int8), 0.1)),
    ],
    ids=["rolling and small", "all unknown"],
)
def test_a_costmap_that_bars_nothing_never_blocks(size, grid):
    explorer = Explorer([(0, size)] * 2, objective="ssp_mi")
    explorer.set_obstacles(grid)
    assert grid.off_centre(explorer.next_waypoint((1, 1))[None])[0] < 1


def test_a_very_long_mission_plans_no_finer():
    explorer = Explorer(SQUARE)
    explorer.next_waypoint((0, 0), travelled=1e6)
    assert len(explorer.plan) < 2000


def test_a_changed_budget_is_planned_for_at_once():
    explorer = Explorer(SQUARE, budget=400)
    explorer.next_waypoint((0, 0))
    explorer.budget = 200
    explorer.next_waypoint((0, 0))
    assert length(explorer.plan) < 250


def test_the_best_place_is_inside_the_area():
    explorer, points = Explorer([(0, 60), (0, 100)]), lanes(8)
    explorer.observe(points, points[:, 0])
    assert 55 < explorer.best().point[0] <= 60


@pytest.mark.parametrize("objective", ["seek", "ssp_mi"])
def test_the_search_for_a_peak_keeps_off_ground_that_gave_no_readings(objective):
    points, blind = lanes(12), []
    for seed in range(3):
        explorer = Explorer(SQUARE, objective=objective, seed=seed)
        values = noisy(points[:, 0] / 50, seed=seed)  # it rises towards the blind half
        explorer.observe(points, np.where(points[:, 0] < 50, values, np.nan))
        blind.append(explorer.next_waypoint((10, 50), travelled=1200)[0] > 55)
    assert not any(blind)
