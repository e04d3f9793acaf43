"""The ground beyond a threshold, and the floor on which it is counted."""

import numpy as np
import pytest
from shapely.geometry import Polygon
from surveys import hills, lanes, noisy

from ssp_explorer.model import FieldModel
from ssp_explorer.planning import Area, Obstacles, routes
from ssp_explorer.planning.excursion import excursion
from ssp_explorer.planning.floor import Floor, left_unseen

BOUNDS = [(0, 100), (0, 100)]
SQUARE = Area.from_bounds(BOUNDS)
PLACES = SQUARE.lattice(0.5)
LIMIT = float(np.quantile(hills(PLACES), 0.8))


def surveyed(points):
    model = FieldModel(BOUNDS)
    model.update(points, noisy(hills(points)))
    return model


@pytest.fixture(scope="module")
def model():
    return surveyed(lanes(12))


def test_the_area_and_the_contour_are_the_true_ones_on_either_side(model):
    above, below = excursion(model, LIMIT), excursion(model, LIMIT, below=True)
    assert above.area == pytest.approx(2000, rel=0.03)
    assert above.contour.is_valid and above.contour.area == pytest.approx(2000, rel=0.03)
    assert 0 < np.ptp(above.interval) < 200
    assert above.area + below.area == pytest.approx(1e4)
    assert above.contour.symmetric_difference(below.contour).area == pytest.approx(1e4, rel=2e-3)


def test_a_threshold_out_of_range_gives_nothing_or_everything(model):
    nothing, everything = excursion(model, 1e6), excursion(model, -1e6)
    assert nothing.interval == (0, 0) and nothing.contour.is_empty
    assert (*everything.interval, everything.contour.area) == pytest.approx([1e4] * 3)
    with pytest.raises(ValueError, match="threshold"):
        excursion(model, np.nan)


def test_the_interval_is_that_of_whole_fields_drawn_one_by_one():
    sparse, places = surveyed(lanes(4)), SQUARE.lattice(2.0)
    areas = [4 * (sparse.sample(places, seed=seed) > LIMIT).sum() for seed in range(300)]
    low, median, high = np.quantile(areas, [0.025, 0.5, 0.975])
    found = excursion(sparse, LIMIT)
    assert found.area == pytest.approx(median, abs=0.15 * (high - low))
    assert 0.8 < np.ptp(found.interval) / (high - low) < 1.6


def test_errors_have_the_correlation_of_the_covariance(model):
    points = np.random.default_rng(0).uniform(40, 60, (12, 2))
    covariance = model.covariance(points)
    scales = np.sqrt(covariance.diagonal())
    drawn = np.cov(model.errors(points, 4000).T)
    np.testing.assert_allclose(drawn, covariance / np.outer(scales, scales), atol=0.12)


def test_only_the_area_and_its_known_free_space_count():
    model, triangle = surveyed(lanes(12)), Area([(0, 0), (100, 0), (0, 100)])
    found = excursion(model, -1e6, area=triangle)
    assert found.area == pytest.approx(5000, rel=0.01)
    assert found.contour.symmetric_difference(Polygon(triangle.vertices)).area < 1
    cells = np.zeros((100, 100), dtype=int)
    cells[:, :20] = -1
    model.set_obstacles(Obstacles(cells, 1.0))
    found = excursion(model, -1e6, area=triangle)
    assert (found.area, found.contour.area) == pytest.approx((3200, 3200), rel=0.02)


def test_a_channel_narrower_than_a_cell_has_its_true_area():
    channel = Area([(0, 0), (2, 0), (700, 698), (700, 700)])
    model, along = FieldModel(channel.bounds), np.linspace(1, 700, 300)
    model.update(np.column_stack([along, along - 1]), along)
    assert excursion(model, 175, area=channel).area == pytest.approx(0.75 * 1398, rel=0.01)


def offices(yaw=0.0):
    """A hall, a closed room behind a thin wall, and a door to unmapped space. The hall is swept."""
    cells = np.pad(np.zeros((198, 298), dtype=int), 1, constant_values=100)
    cells[:, 200] = cells[150] = 100
    cells[151:] = -1
    cells[150, 50:62] = 0
    cells[70:72, 70:72] = -1  # a speck
    turn = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]])
    corners = [(x, y) for y in np.arange(0.5, 15) for x in (0.3, 19.7)[:: 1 - 2 * (int(y) % 2)]]
    track = routes.resampled(np.array(corners), 0.2) @ turn
    grid = Obstacles(cells, 0.1, (0, 0, yaw))
    area = Area(np.array([(0, 0), (30, 0), (30, 20), (0, 20)]) @ turn)
    model = FieldModel(area.bounds)
    model.update(track, track[:, 0])
    model.set_obstacles(grid)
    return model, area, turn


@pytest.mark.parametrize("yaw", [0.0, 2.0])
def test_a_room_behind_a_wall_is_unseen_and_a_door_is_an_opening(yaw):
    model, area, turn = offices(yaw)
    floor = Floor.of(model, area)
    unseen, openings = floor.unseen(), floor.openings(0.3) @ turn.T
    assert (unseen.area, unseen.floor) == pytest.approx((9.8 * 14.9, 29.7 * 14.9), rel=0.02)
    np.testing.assert_allclose(openings, [(5.6, 15)], atol=0.6)
    assert not len(floor.openings(0.8))
    assert "(33%), and 1 opening leads" in left_unseen(unseen.area, unseen.floor, 1)
    assert not left_unseen(1.0, 400.0, 0)


def test_a_rolling_window_is_no_floor_plan():
    model, area, _ = offices()
    model.set_obstacles(Obstacles(np.zeros((60, 60), dtype=int), 0.1, (10, 10, 0)))
    assert Floor.of(model, area) is None


def test_a_state_keeps_the_costmap_and_a_damaged_one_is_refused():
    model, area, _ = offices(2.0)
    state, other = model.state(), FieldModel(area.bounds)
    other.restore(state)
    assert Obstacles(*other.costmap) == model.costmap
    assert np.array_equal(other.state()["costmap"], state["costmap"])
    with pytest.raises(ValueError, match="costmap is damaged"):
        other.restore({**state, "costmap": state["costmap"][:20]})
