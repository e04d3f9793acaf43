import numpy as np
import pytest

from ssp_explorer.planning import Area, Workspace

U = Area([(0, 0), (30, 0), (30, 30), (20, 30), (20, 10), (10, 10), (10, 30), (0, 30)])
HOOK = Area([(2, 2), (8, 2), (8, 8), (6, 8), (6, 4), (4, 4), (4, 8), (2, 8)])
DITCH = Area.from_flat([15, -5, 15.01, 6])
SITE = Workspace(U, [HOOK, DITCH])


@pytest.mark.parametrize(
    ("start", "end", "allowed"),
    [
        pytest.param((1, 9), (29, 9), True, id="inside"),
        pytest.param((1, 9), (1, 9), True, id="standing"),
        pytest.param((0, 0), (0, 30), True, id="along the area's edge"),
        pytest.param((2, 1), (2, 9), True, id="along a zone's edge"),
        pytest.param((2, 3), (9, 3), False, id="in from a zone's edge"),
        pytest.param((0, 9), (-1, 9), False, id="out from the area's edge"),
        pytest.param((5, 20), (25, 20), False, id="across a bay"),
        pytest.param((-5, 20), (5, 20), True, id="coming in"),
        pytest.param((-5, 20), (-5, 0), True, id="staying out"),
        pytest.param((-5, 20), (25, 20), False, id="in, out and in"),
        pytest.param((10, -2), (20, -2), False, id="through a zone outside"),
        pytest.param((10, 1), (20, 1), False, id="through a thin zone"),
        pytest.param((3, 6), (1, 6), True, id="leaving a zone"),
        pytest.param((3, 6), (9, 6), False, id="leaving and coming back"),
        pytest.param((7, 3), (20, 3), False, id="leaving for another"),
    ],
)
def test_a_leg(start, end, allowed):
    assert SITE.allows(start, end).tolist() == [allowed]


def test_legs_agree_with_a_walk_in_small_steps():
    starts, ends = np.random.default_rng(0).uniform(-3, 33, (2, 200, 2))
    slow = []
    for steps in np.linspace(starts, ends, 5000, axis=1):
        leaves = (np.diff(U.contains(steps).astype(int)) < 0).any()
        slow.append(not (leaves or (np.diff(HOOK.contains(steps).astype(int)) > 0).any()))
    assert Workspace(U, [HOOK]).allows(starts, ends).tolist() == slow


@pytest.mark.parametrize(
    ("path", "metres"),
    [
        ([], None),
        ([(3, 3)], None),
        ([(1, 1), (1, 9), (40, 9)], None),
        ([(10, 5), (10, 1), (10, 1), (20, 1)], 9),
        ([(1, 3), (2, 3), (3, 3)], 1),
        ([(3, 3), (3, 6), (1, 6)], None),
        ([(3, 3), (3, 6), (1, 6), (3, 6)], 6),
    ],
)
def test_the_first_entry_into_a_zone(path, metres):
    assert SITE.first_entry(path) == pytest.approx(metres)
