import numpy as np
import pytest
from matplotlib.path import Path

from ssp_explorer.planning import Area


@pytest.mark.parametrize("seed", range(5))
def test_containment_agrees_with_matplotlib(seed):
    random = np.random.default_rng(seed)
    angles = (np.arange(9) + random.random(9)) * 2 * np.pi / 9
    corners = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(1, 5, (9, 1))
    points = random.uniform(-5, 5, (500, 2))
    assert (Area(corners).contains(points) == Path(corners).contains_points(points)).all()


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
