"""The floor plan, the features that keep within it, and the choice between them and open ones."""

import io

import numpy as np
import pytest

from benchmarks.walls import BOUNDS, SIZE, heat, offices, trial, waves
from ssp_explorer import FieldModel
from ssp_explorer.model import learner
from ssp_explorer.model.floor_plan import FloorPlan, difference
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.rooms import Rooms
from ssp_explorer.planning import Obstacles

SQUARE = np.array([(0.0, 10.0), (0.0, 10.0)])
ACROSS = np.array([(4.8, 5.0), (5.3, 5.0)])  # either side of the wall of `halves`
ANYWHERE = np.random.default_rng(0).uniform(0, 10, (300, 2))


def halves(cost=100, column=50):
    """Two rooms with no door between them."""
    cells = np.zeros((100, 100), dtype=np.int8)
    cells[:, column] = cost
    return Obstacles(cells, 0.1)


def step(points):
    return np.sin(points[:, 1] / 3) + 3.0 * (points[:, 0] > 5.05)


def survey(seed=0, count=300):
    random = np.random.default_rng(seed)
    points = random.uniform(0, 10, (count, 2))
    points = points[np.abs(points[:, 0] - 5.05) > 0.3]
    return points, step(points) + random.normal(0, 0.02, len(points))


def model_of(obstacles, *readings):
    model = FieldModel(SQUARE)
    model.set_obstacles(obstacles)
    model.update(*(readings or survey()))
    return model


def saved(model):
    np.savez(file := io.BytesIO(), **model.state())
    file.seek(0)
    twin = FieldModel(model.bounds)
    twin.restore(dict(np.load(file)))
    return twin


@pytest.fixture(autouse=True)
def made(monkeypatch, _rooms={}):  # noqa: B006
    """The plans whose features were asked for. Tests share the features, which are slow to make."""
    plans = []

    def rooms(plan):
        plans.append(plan)
        key = plan.cells.tobytes(), plan.origin
        if key not in _rooms:
            _rooms[key] = Rooms(plan)
        return _rooms[key]

    monkeypatch.setattr(learner, "Rooms", rooms)
    return plans


@pytest.fixture(scope="module")
def rectangle():
    """The features of an empty room of 8 by 5 m."""
    return Rooms(FloorPlan(np.zeros((200, 320), dtype=np.int8), 0.025, (0.0, 0.0, 0.0)))


def test_the_modes_of_a_rectangle_are_cosines(rectangle):
    points = ANYWHERE * (0.8, 0.5)
    features = rectangle.encode(points)
    lattice = np.indices((6, 6)).reshape(2, -1).T * np.pi / (8, 5)
    lattice = lattice[np.argsort(np.hypot(*lattice.T))][:12]
    assert features[:, 0] == pytest.approx(1)
    assert rectangle.frequencies[1:13] == pytest.approx(np.hypot(*lattice.T), rel=0.01, abs=1e-6)
    for feature, frequency in zip(features.T[1:], lattice):
        cosine = np.cos(points * frequency).prod(axis=1) * np.sqrt(2 ** np.sum(frequency > 0) / 40)
        assert feature * np.sign(feature @ cosine) == pytest.approx(cosine, abs=0.015)


def test_the_prior_far_from_walls_is_the_kernel(rectangle):
    kernel, points = Hyperparameters(0.0, 2.0, 1.0), np.array([(3.1, 2.5), (3.7, 2.5), (4.9, 2.5)])
    features = rectangle.encode(points)[:, 1:]
    covariance = features[0] * rectangle.basis(kernel).variances[1:] @ features.T
    assert covariance == pytest.approx(kernel.covariance(points[:, 0] - 3.1), abs=0.15)


def test_the_quick_forms_equal_the_plain_ones():
    rooms = learner.Rooms(FloorPlan.of(halves(), SQUARE))
    points, features = 1.2 * ANYWHERE - 1, rooms.encode(1.2 * ANYWHERE - 1)
    weights = np.random.default_rng(0).normal(size=(3, rooms.dim))
    assert rooms.linear_form(weights, points) == pytest.approx(weights @ features.T)
    squares = ((weights @ features.T) ** 2).sum(axis=0)
    assert rooms.quadratic_form(weights.T @ weights, points) == pytest.approx(squares)


@pytest.mark.parametrize(("resolution", "yaw"), [(0.005, 0.0), (0.03, 0.5), (1.0, -2.0)])
def test_a_slanting_wall_of_one_cell_parts_the_rooms(resolution, yaw):
    axes = np.array([[np.cos(yaw), np.sin(yaw)], [-np.sin(yaw), np.cos(yaw)]])
    cells = 100 * np.eye(round(16 / resolution), dtype=np.int8)
    origin = (*(5 - np.array([8, 8]) @ axes), yaw)
    rooms = Rooms(FloorPlan.of(Obstacles(cells, resolution, origin), SQUARE))
    gap = 0.1 + resolution
    features = rooms.encode(5 + np.array([(gap, -gap), (-gap, gap), (gap + 0.2, -gap)]) @ axes)
    variances = rooms.basis(Hyperparameters(0.0, 1.0, 3.0)).variances
    across, along = (features[0] * variances)[1:] @ features[1:, 1:].T
    assert abs(across) < 0.05 < 0.9 < along


def test_only_long_lethal_things_within_the_bounds_are_walls(made):
    trees = np.zeros((100, 100), dtype=np.int8)
    trees[5::15, 5::15] = trees[6::15, 5::15] = 100
    elsewhere = Obstacles(halves().cells, 0.1, (30, 0, 0))
    plain = model_of(None).predict(ANYWHERE)[0]
    for obstacles in (halves(99), halves(-1), Obstacles(trees, 0.1), elsewhere):
        assert np.array_equal(model_of(obstacles).predict(ANYWHERE)[0], plain)
    assert not made


def test_ground_beyond_the_costmap_is_open():
    walls = FloorPlan.of(Obstacles(halves().cells[:40, 30:70], 0.1, (3, 2, 0)), SQUARE).walls
    assert walls.min(axis=0) == pytest.approx((5.0, 2.0), abs=0.03)
    assert walls.max(axis=0) == pytest.approx((5.1, 6.0), abs=0.03)


def test_a_slightly_turned_costmap_is_the_same_plan():
    turned = Obstacles(halves().cells, 0.1, (0.005, 0, 0.001))
    plan, same, other = (FloorPlan.of(o, SQUARE) for o in (halves(), turned, halves(column=20)))
    assert (difference(plan, same), difference(plan, other)) == (0, 1)


def test_a_plan_is_taken_up_and_away_at_the_next_question():
    model = model_of(None)
    leaky = model.predict(ACROSS)[0]
    model.set_obstacles(halves())
    assert model.predict(ACROSS)[0] == pytest.approx(step(ACROSS), abs=0.05)
    assert model.walled
    model.set_obstacles(None)
    assert not model.walled
    assert model.predict(ACROSS)[0] == pytest.approx(leaky)


def test_a_flickering_costmap_makes_its_features_once_and_streaming_agrees(made):
    (points, values), model, random = survey(), FieldModel(SQUARE), np.random.default_rng(0)
    for run in np.array_split(np.arange(len(points)), 12):
        cells = halves().cells
        cells[tuple(random.integers(0, 40, (2, 20)))] = 100
        model.set_obstacles(Obstacles(cells, 0.1))
        model.update(points[run], values[run])
        model.refresh()
    assert len(made) == 1
    batch = model_of(halves()).predict(ANYWHERE)[0]
    assert model.predict(ANYWHERE)[0] == pytest.approx(batch, abs=0.05)


def test_a_rolling_costmap_waits_for_the_next_fit(made):
    model = model_of(halves())
    model.refresh()
    for shift in (1, 2, 3):
        model.update(ACROSS, step(ACROSS))
        model.set_obstacles(Obstacles(halves(column=20).cells, 0.1, (shift, 0, 0)))
        model.refresh()
    assert len(made) == 1


@pytest.mark.parametrize("asked", [True, False])
def test_a_restored_model_needs_no_costmap(asked):
    model = model_of(halves())
    if asked:
        model.refresh()
    twin = saved(model)
    assert np.allclose(twin.predict(ANYWHERE), model.predict(ANYWHERE), atol=1e-6)
    twin.update(*survey(1))
    assert twin.walled


def test_every_question_works_within_walls():
    model, xs = model_of(halves()), np.array([-50, 0, 2, 5.05, 8, 10, 1e6])
    points = np.array([(x, y) for y in xs for x in xs])
    mean, variance = model.predict_grid(xs, xs)
    assert model.walled
    assert np.isfinite([mean, variance]).all()
    assert mean.ravel()[::-2] == pytest.approx(model.predict(points[::-2])[0])
    assert model.covariance(points).diagonal() == pytest.approx(variance.ravel())
    assert model.sample(ACROSS) == pytest.approx(step(ACROSS), abs=0.3)


def test_a_closed_room_without_readings_stays_uncertain():
    cells, (points, values) = halves().cells, survey()
    cells[70, :50] = 100
    read = (points[:, 0] > 5) | (points[:, 1] < 7)
    model = model_of(Obstacles(cells, 0.1), points[read], values[read])
    outside, within = model.predict([(2, 6.7), (2, 7.3)], noise=False)[1]
    assert model.walled
    assert within > 100 * outside


def test_a_narrow_peak_keeps_its_height_within_walls():
    points, values = survey()
    over = np.column_stack([np.linspace(1, 3, 101), np.full(101, 5.0)])
    peak = step(over) + 2 * np.exp(-(((over[:, 0] - 2) / 0.15) ** 2) / 2)
    model = model_of(halves(), np.vstack([points, over]), np.append(values, peak))
    assert model.walled
    assert model.predict(over[50])[0] > peak[50] - 0.4


def test_offsets_and_drift_are_still_taken_out():
    points, values = survey(count=400)
    times, sources = 10.0 * np.arange(len(points)), np.arange(len(points)) % 2
    drift = 2 * np.sin(times / 700)
    model = model_of(halves(), points, values + drift + 2 * sources - 1, times, sources)
    assert model.walled
    assert model.predict(ACROSS)[0] == pytest.approx(step(ACROSS) + drift[-1], abs=0.2)


@pytest.mark.parametrize("count", [0, 1, 100])
def test_few_or_equal_readings_give_a_finite_map(count):
    model = model_of(halves(), ANYWHERE[:count], np.full(count, 7.0))
    assert np.isfinite(model.predict(ANYWHERE)).all()


def test_something_that_is_no_costmap_is_refused():
    with pytest.raises(ValueError, match="Obstacles or None"):
        FieldModel(BOUNDS).set_obstacles(np.zeros((3, 3)))


@pytest.mark.parametrize("seed", [0, 1])
def test_walls_help_heat_and_do_not_harm_a_field_that_ignores_them(seed):
    random = np.random.default_rng(seed)
    walls, route = offices(random)
    ratio, held, walled, _ = trial(walls, route, heat(walls, random, SIZE), seed)
    assert (ratio < 0.4, held > 0.88, walled) == (True, True, True)
    assert trial(walls, route, waves(walls, random, SIZE), seed)[0] < 1.1
