import numpy as np
import pytest

from benchmarks.unknown_map import Lidar
from ssp_explorer import Explorer
from ssp_explorer.planning import Obstacles, routes
from ssp_explorer.planning.terrain import Terrain

BOUNDS = [(0.0, 24.0), (0.0, 8.0)]
HERE = np.array([2.0, 2.0])


def rooms():
    """Three in a row, whose doors are not in line."""
    cells = np.pad(np.zeros((78, 238), int), 1, constant_values=100)
    cells[:, [80, 160]] = 100
    cells[62:74, 80] = cells[6:18, 160] = 0
    return cells


def after_growth(cells, bounds=BOUNDS):
    explorer, earlier = Explorer(bounds, budget=200, clearance=0.2), cells.copy()
    earlier[0, 0] = -1
    for grid in (earlier, cells):
        explorer.set_obstacles(Obstacles(grid, 0.1))
    return explorer


def half_known():
    cells = rooms()
    cells[:, 120:] = -1
    return cells


@pytest.mark.parametrize("follows", [False, True])
def test_a_growing_map_is_opened_up_first(follows):
    truth = Obstacles(rooms(), 0.1)
    explorer, lidar, here = Explorer(BOUNDS, budget=300, clearance=0.2), Lidar(truth), HERE
    ground = Terrain(explorer.area, obstacles=truth, clearance=0.2).around(here)
    explorer.known_only, seen, reported = follows, lidar.scan(here[None]), False
    while explorer.travelled < 60:
        explorer.set_obstacles(seen)
        explorer.set_area(seen.area() if follows else explorer.area)
        goal = explorer.next_waypoint(here)
        reported |= len(explorer.frontiers) > 0
        seen, here = lidar.scan(routes.resampled(ground.path(here, goal), 0.5)), goal
    assert seen.known_free(ground.places(500)).mean() > 0.97
    assert reported and not len(explorer.frontiers)


def test_a_map_that_never_grows_has_no_frontiers():
    explorer = Explorer(BOUNDS, budget=200)
    explorer.set_obstacles(Obstacles(half_known(), 0.1))
    explorer.next_waypoint(HERE)
    assert not len(explorer.frontiers)


def test_a_frontier_that_does_not_move_is_given_up():
    explorer = after_growth(half_known())
    here = explorer.next_waypoint(HERE)
    assert here[0] > 11 and len(explorer.frontiers)
    for _ in range(3):
        here = explorer.next_waypoint(here)
    assert not len(explorer.frontiers)


def test_specks_and_what_is_outside_the_area_are_no_frontiers():
    specked = rooms()
    specked[5:75:5, 20:70] = -1
    for explorer in (after_growth(specked), after_growth(half_known(), [(0, 12), (0, 8)])):
        explorer.next_waypoint(np.array([1.0, 1.2]))
        assert not len(explorer.frontiers)
