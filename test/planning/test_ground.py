import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import cdist

from ssp_explorer.planning import NoGoal, Obstacles, rasters, routes
from ssp_explorer.planning.roadmap import Roadmap
from ssp_explorer.planning.terrain import Terrain
from ssp_explorer.planning.tours import shortest_order


def maze(seed, size=120):
    random, mask = np.random.default_rng(seed), np.ones((size, size), dtype=bool)
    for row, column in random.integers(0, size, (30, 2)):
        height, width = random.permutation([random.integers(10, 50), 2])
        mask[row : row + height, column : column + width] = False
    labels = ndimage.label(np.pad(mask, 1))[0]
    return labels == np.bincount(labels[labels > 0]).argmax()


def cell_by_cell(mask, start):
    """Distances by steps to the eight neighbours, which overstate by 8% at most."""
    index, links = np.arange(mask.size).reshape(mask.shape), []
    for step in [(0, 1), (1, 0), (1, 1), (1, -1)]:
        both = mask & np.roll(mask, step, (0, 1))
        both &= np.roll(mask, step[0], 0) & np.roll(mask, step[1], 1)
        links += [
            (a, b, np.hypot(*step)) for a, b in zip(index[both], np.roll(index, step, (0, 1))[both])
        ]
    a, b, lengths = zip(*links)
    graph = coo_matrix((lengths, (a, b)), shape=(mask.size, mask.size))
    return dijkstra(graph, directed=False, indices=index[start]).reshape(mask.shape)


@pytest.mark.parametrize("seed", range(3))
def test_the_roadmap_agrees_with_a_search_over_every_cell(seed):
    mask = maze(seed)
    cells = np.random.default_rng(seed).permutation(np.argwhere(mask))[:40]
    places, roadmap = cells[:, ::-1] + 0.5, Roadmap(mask)
    slow = cell_by_cell(mask, tuple(cells[0]))[tuple(cells.T)]
    np.testing.assert_allclose(roadmap.distances(places[:1], places)[0], slow, rtol=0.15, atol=5)
    for place, distance in zip(places[1:], slow[1:]):
        way = roadmap.path(places[0], place)
        assert rasters.in_sight(mask, way[:-1], way[1:]).all()
        assert routes.length_of(way) < 1.15 * distance + 5


@pytest.mark.parametrize("gap", [0, 0.5, 1, 2.5, 4])
def test_growing_takes_the_cells_within_the_gap(gap):
    mask = np.random.default_rng(0).random((20, 25)) < 0.02
    offsets = np.abs(np.indices(mask.shape).reshape(2, -1).T[:, None] - np.argwhere(mask))
    apart = np.linalg.norm((offsets - 1).clip(0), axis=2).min(axis=1).reshape(mask.shape)
    np.testing.assert_array_equal(rasters.grown(mask, gap), mask | (apart < gap))


@pytest.mark.parametrize("size", [100, 1600])
def test_a_rotated_wall_keeps_its_clearance_and_hides_what_is_behind_it(size):
    cells = np.zeros((size, size), dtype=np.int8)
    cells[:, size * 6 // 10] = 100
    obstacles = Obstacles(cells, 10 / size, (3, -2, 0.7))
    here = obstacles.layout.to_world(np.array([0.2, 0.5]) * size)
    ground = Terrain(obstacles.area(), obstacles=obstacles, clearance=0.5).around(here)
    across = (ground.places(4000) - (3, -2)) @ (np.cos(0.7), np.sin(0.7))
    assert 5.1 < across.max() <= 5.5


def test_a_robot_in_an_obstacle_starts_from_the_nearest_free_ground():
    cells = np.zeros((100, 100), dtype=np.int8)
    cells[40:60, 40:60] = 100
    obstacles = Obstacles(cells, 0.1)
    ground = Terrain(obstacles.area(), obstacles=obstacles).around(np.array([5.0, 5.0]))
    assert ground.side > 9
    with pytest.raises(NoGoal):
        Terrain(obstacles.area(), obstacles=obstacles, clearance=9).around(np.zeros(2))


def test_the_order_of_points_on_a_circle_is_found():
    angles = np.append(0, np.random.default_rng(0).uniform(0, 2 * np.pi, 40))
    points = np.column_stack([np.cos(angles), np.sin(angles)])[[*range(41), 0]]
    steps = np.diff(angles[shortest_order(cdist(points, points))[1:-1]])
    assert (steps > 0).all() or (steps < 0).all()


@pytest.mark.parametrize(
    "cells", [np.zeros(4, dtype=int), np.zeros((2, 2)), np.zeros((0, 2), dtype=int)]
)
def test_a_bad_grid_is_named(cells):
    with pytest.raises(ValueError, match="cells"):
        Obstacles(cells, 0.1)
