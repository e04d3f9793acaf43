import numpy as np
import pytest
from matplotlib.path import Path
from shapely.geometry import LinearRing, Point

from ssp_explorer.planning import Area


@pytest.mark.parametrize("seed", range(5))
def test_containment_agrees_with_matplotlib(seed):
    random = np.random.default_rng(seed)
    angles = (np.arange(9) + random.random(9)) * 2 * np.pi / 9
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(1, 5, (9, 1))
    points = random.uniform(-5, 5, (500, 2))
    assert (Area(corners).contains(points) == Path(corners).contains_points(points)).all()


def test_a_concave_area_holds_its_edges_and_nothing_that_is_not_finite():
    area = Area([(0, 0), (4, 0), (4, 4), (2, 2), (0, 4)])
    assert area.contains([*area.vertices, (3, 3), (1, 3), (2, 0), (1, 1)]).all()
    assert not area.contains([(2, 2.001), (5, 1), (np.nan, 1), (1, np.inf)]).any()
    assert area.contains((1, 1)).tolist() == [True]
    assert area.contains((np.nan, np.nan)).tolist() == [False]
    assert area.contains(np.empty((0, 2))).shape == (0,)


def test_depth_agrees_with_shapely_on_either_side_of_the_edge():
    area = Area([(0, 0), (4, 0), (4, 4), (2, 2), (0, 4)])
    points = np.random.default_rng(0).uniform(-2, 6, (100, 2))
    slow = [LinearRing(area.vertices).distance(Point(point)) for point in points]
    assert area.depth(points) == pytest.approx(slow)


def test_a_rectangle_holds_its_edges():
    area = Area.from_flat([1, 2, 5, 11])
    assert area.bounds.tolist() == [[1, 5], [2, 11]]
    assert area.side == 6
    assert area.contains([(1, 2), (5, 11), (3, 11), (5.01, 3), (np.nan, 3)]).tolist() == [
        *[True] * 3,
        *[False] * 2,
    ]


@pytest.mark.parametrize(
    "numbers",
    [
        [],
        [0, 0, 1],
        [5, 0, 1, 1],
        [0] * 8,
        [0, 0, 1, 1, 2, 2],
        [0, 0, np.inf, 1],
        [0, 0, 4, 2, 4, 0, 0, 1],
    ],
)
def test_a_degenerate_area_is_refused(numbers):
    with pytest.raises(ValueError, match="got"):
        Area.from_flat(numbers)
