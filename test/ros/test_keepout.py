"""The mask, read as Nav2's keep-out filter reads it."""

import numpy as np
import pytest

from ssp_explorer.planning import Area
from ssp_explorer.ros.outputs.keepout import BARRED, COSTLY, MARGIN, OPEN, KeepOutMask

AREA, ZONE = Area.from_flat([0, 0, 20, 10]), Area.from_flat([5, 4, 8, 6])
INSIDE, IN_ZONE, OUTSIDE = (2.0, 2.0), (6.0, 5.0), (-4.0, 5.0)


def values(mask, *points):
    grid, cells = mask.draw()
    columns, rows = ((np.array(points) - grid.origin) / grid.resolution).astype(int).T
    return cells[rows, columns]


@pytest.mark.parametrize(("scale", "origin"), [(1, 0), (300, 5e6)])
def test_zones_and_the_outside_are_barred_and_the_area_never_is(scale, origin):
    def place(points):
        return origin + scale * np.array(points, float)

    area = Area(place([(0, 0), (20, 0), (20, 3), (6, 4), (7, 10), (0, 9)]))
    sliver = Area(place([(1, 1), (4, 7), (4, 7.001)]))
    mask = KeepOutMask()
    mask.update(area, [sliver, Area(place([(90, 0), (99, 0), (99, 9)]))], tuple(place((10, 1))))
    grid, cells = mask.draw()
    assert cells.size < 500_000 and cells.dtype == np.int8
    assert not (cells == 0).any(), "0 would turn unknown cells of the costmap into free ones"

    points = place(np.random.default_rng(0).uniform((-4, -4), (24, 14), (20_000, 2)))
    found, slack = values(mask, *points), 3 * grid.resolution
    outside = np.where(area.contains(points), 0, area.depth(points))
    clear = sliver.depth(points) > 0.5 + slack
    assert (found[clear & (outside == 0)] == OPEN).all()
    assert (found[clear & (outside <= MARGIN)] < 99).all()
    assert (found[outside > MARGIN + slack] == BARRED).all()
    assert (values(mask, *np.linspace(*sliver.vertices[:2], 999)[1:-1]) == BARRED).all()


def test_it_changes_only_when_it_must():
    mask = KeepOutMask()
    assert mask.update(AREA, [ZONE], INSIDE)
    for position in [(0.0, 0.0), (-0.4, 5.0), None, (4.8, 5.0), INSIDE]:
        assert not mask.update(Area(AREA.vertices), [Area(ZONE.vertices)], position)
    assert mask.update(AREA, [], INSIDE)
    assert values(mask, IN_ZONE) == OPEN


@pytest.mark.parametrize("start", [None, OUTSIDE, (-0.8, 5.0), (500.0, 0.0)])
def test_the_fence_is_only_costly_until_the_robot_is_inside(start):
    mask = KeepOutMask()
    mask.update(AREA, [ZONE], start)
    assert not mask.update(AREA, [ZONE], (-0.4, 5.0))
    assert values(mask, OUTSIDE, IN_ZONE).tolist() == [COSTLY, BARRED]
    assert mask.update(AREA, [ZONE], INSIDE)
    assert values(mask, OUTSIDE) == BARRED


def test_the_fence_opens_for_a_home_outside_and_stays_open():
    mask = KeepOutMask()
    mask.update(AREA, [], INSIDE)
    assert not mask.update(AREA, [], INSIDE, home=(0.0, 0.0))
    assert mask.update(AREA, [], INSIDE, home=OUTSIDE)
    assert not mask.update(AREA, [], INSIDE, home=OUTSIDE)
    assert values(mask, OUTSIDE) == COSTLY


@pytest.mark.parametrize("position", [IN_ZONE, (4.7, 5.0)])
def test_a_zone_that_lands_on_the_robot_lets_it_out(position):
    mask, other = KeepOutMask(), Area.from_flat([12, 4, 14, 6])
    mask.update(AREA, [ZONE, other], position)
    assert values(mask, IN_ZONE, (13, 5), OUTSIDE).tolist() == [COSTLY, BARRED, BARRED]
    assert mask.update(AREA, [ZONE, other], INSIDE)
    assert values(mask, IN_ZONE) == BARRED


def test_an_area_that_grows_with_the_map_has_no_fence():
    mask = KeepOutMask()
    mask.update(AREA, [ZONE], INSIDE, fenced=False)
    assert not mask.update(AREA, [ZONE], OUTSIDE, fenced=False)
    assert values(mask, OUTSIDE, IN_ZONE).tolist() == [OPEN, BARRED]
