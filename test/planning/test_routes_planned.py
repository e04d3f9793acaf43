import numpy as np
import pytest
from surveys import SQUARE, along, bump, hills, noisy, scatter

from ssp_explorer import Explorer
from ssp_explorer.planning import Area, NoGoal, Obstacles, routes


def drive(explorer, field=None, start=(1.0, 1.0), before=lambda position: None):
    """Without a field there are no readings, only the places at which they were missed."""
    route = [np.array(start)]
    before(route[0])
    while (goal := explorer.next_waypoint(route[-1])) is not None:
        points = along([route[-1], goal])
        values = noisy(field(points), seed=len(route)) if field else np.full(len(points), np.nan)
        explorer.observe(points, values)
        route.append(goal)
        before(goal)
        assert len(route) < 400
    return np.array(route)


def widest_gap(route, places):
    return np.linalg.norm(places[:, None] - routes.resampled(route, 1.0), axis=2).min(axis=1).max()


def test_the_ground_is_covered_at_half_the_budget_and_more_finely_at_the_end():
    route = drive(Explorer(SQUARE, budget=1600))
    assert widest_gap(routes.split(route, 800)[0], scatter(500)) < 13
    assert widest_gap(route, scatter(500)) < 7
    assert len(route) < 90


@pytest.mark.slow
def test_rough_ground_gets_more_of_the_second_pass():
    def field(points):
        x, y = points.T
        return hills(points) + (x > 55) * np.sin(x / 3.1 + np.sin(y / 4)) * np.cos(y / 2.7)

    later = routes.split(drive(Explorer(SQUARE, budget=1300), field), 650)[1]
    assert np.mean(routes.resampled(later, 1.0)[:, 0] > 50) > 0.62


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.slow
def test_seeking_leaves_the_first_hill_for_the_highest(sign):
    def field(points):
        return sign * (bump(points, (15, 15), 10) + 1.6 * bump(points, (68, 57), 7))

    misses, errors = [], []
    for seed in range(3):
        explorer = Explorer(SQUARE, objective="seek", budget=800, minimize=sign < 0, seed=seed)
        assert explorer.best() is None
        drive(explorer, field, start=(1.0 + seed, 1.0))
        best = explorer.best()
        misses.append(np.linalg.norm(best.point - (68, 57)))
        errors.append(abs(best.value - field(best.point[None])[0]) - 4 * best.std)
    assert np.median(misses) < 3
    assert np.median(errors) < 0.05


@pytest.mark.slow
def test_curiosity_can_change_under_way():
    explorer = Explorer(SQUARE, budget=700)

    def turn(position):
        explorer.curiosity = 0.0 if explorer.travelled > 350 else None

    route = drive(explorer, lambda points: bump(points, (30, 20), 12), before=turn)
    assert widest_gap(route, np.array([(30, 20)])) < 1.5
    with pytest.raises(ValueError, match="curiosity"):
        explorer.curiosity = 2


@pytest.mark.slow
def test_without_a_budget_the_uncertainty_target_ends_the_mission():
    explorer = Explorer(SQUARE, target_uncertainty=0.15)
    drive(explorer, hills)
    assert "uncertainty" in explorer.finished
    assert np.mean(explorer.model.predict(scatter(500), noise=False)[1] < 0.15**2) > 0.9


@pytest.mark.parametrize("objective", ["map", "seek"])
def test_the_way_home_fits_the_budget_and_no_leg_crosses_a_keep_out_zone(objective):
    zone = Area.from_flat([30, 20, 60, 80])
    explorer = Explorer(
        SQUARE, objective=objective, budget=500, return_home=True, keep_out=[zone], clearance=1
    )
    route = drive(explorer)
    assert 420 < routes.length_of(route) <= 500
    assert np.linalg.norm(route[-1] - route[0]) < 2
    assert not zone.contains(routes.resampled(route, 0.2)).any()


def test_a_longer_trajectory_over_new_ground_tells_more():
    explorer, known = Explorer(SQUARE), along([(0, 10), (100, 10), (100, 20), (0, 20)])
    explorer.observe(known, noisy(hills(known)))
    again, short, long = (
        explorer.information([(0, y), (x, y)]) for x, y in [(100, 10), (30, 80), (100, 80)]
    )
    assert 0 < again < long and short < long


def test_goals_stay_in_a_rolling_costmap_and_still_cover_the_area():
    explorer, centres = Explorer(SQUARE, budget=500), []

    def roll(position):
        centres.append(position)
        explorer.set_obstacles(Obstacles(np.zeros((60, 60), int), 0.5, (*(position - 15), 0)))

    route = drive(explorer, before=roll)
    assert np.abs(np.diff(centres, axis=0)).max() < 15
    assert widest_gap(route, scatter(300)) < 25


@pytest.mark.slow
def test_a_growing_map_is_followed_and_unknown_cells_get_no_goal():
    explorer, cells = Explorer(SQUARE, budget=600), np.full((100, 100), -1)

    def see(position):
        x, y = position.astype(int)
        assert cells[y, x] == 0 or not (cells == 0).any()
        cells[max(y - 25, 0) : y + 25, max(x - 25, 0) : x + 25] = 0
        explorer.set_obstacles(Obstacles(cells, 1.0))

    drive(explorer, before=see)
    assert np.mean(cells == 0) > 0.8


def test_legs_have_a_greatest_length_and_a_failed_stop_is_not_offered_again():
    explorer = Explorer(SQUARE, budget=300, max_leg=12)
    first = explorer.next_waypoint((1, 1))
    explorer.avoid([first], 3)
    route = drive(explorer)
    assert np.linalg.norm(route[1:] - first, axis=1).min() > 3
    assert np.diff(routes.mileposts(route)).max() <= 12 + 1e-9
    assert routes.length_of(route) > 290


def test_a_closed_door_on_the_way_home_is_blocked_and_not_finished():
    explorer, cells = Explorer(SQUARE, return_home=True), np.zeros((100, 100), dtype=int)
    explorer.next_waypoint((1, 1))
    explorer.finished, cells[:, 50] = "called home", 100
    explorer.set_obstacles(Obstacles(cells, 1.0))
    with pytest.raises(NoGoal, match="home"):
        drive(explorer, start=(80, 80))


@pytest.mark.parametrize("start", [(-5.0, 50.0), (-0.1, 50.0)])
def test_the_way_in_is_a_leg_that_a_navigator_will_drive(start):
    explorer = Explorer(SQUARE, budget=300, keep_out=[Area.from_flat([40, 40, 60, 60])])
    goal = explorer.next_waypoint(start)
    assert np.linalg.norm(goal - start) > 2 and goal[0] > 1
