import numpy as np
import pytest

from ssp_explorer import Search, maximize, vsa
from ssp_explorer.arrays import Grid
from ssp_explorer.planning.surrogate import SspSurrogate

BOX = [(-2.0, 3.0), (10.0, 14.0)]
PEAK = np.array([1.23, 12.71])


def hill(points):
    return np.exp(-((points - PEAK) ** 2).sum(axis=1) / 3)


@pytest.mark.parametrize("encoder", ["lattice", "hexagonal", "random"])
def test_finds_the_best_candidate_and_stays_there(encoder):
    result = maximize(hill, BOX, budget=60, grid=30, encoder=encoder)
    assert result.points.shape == (60, 2)
    np.testing.assert_array_equal(result.values, hill(result.points))
    assert result.values[-1] == hill(Search(BOX, grid=30).candidates).max()


@pytest.mark.parametrize(
    "encoder",
    [
        vsa.random_ssp(2, 201, length_scale=2.0),
        vsa.hexagonal_ssp(30, length_scale=2.0),
        vsa.ThermometerCode(BOX),
        vsa.FloatCode(BOX),
        vsa.ScatterCode(BOX),
    ],
    ids=lambda encoder: type(encoder).__name__,
)
def test_any_encoder_beats_sampling_at_random(encoder):
    assert maximize(hill, BOX, budget=40, grid=20, encoder=encoder).values[20:].mean() > 0.8


@pytest.mark.parametrize("inputs", [1, 3, 5])
def test_other_numbers_of_dimensions(inputs):
    def bowl(points):
        return -((points - 0.3) ** 2).sum(axis=1)

    candidates = np.random.default_rng(0).random((500, inputs))
    result = maximize(bowl, [(0, 1)] * inputs, budget=40, candidates=candidates)
    assert result.values.max() >= np.sort(bowl(candidates))[-3]


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, -1e9)])
def test_units_do_not_matter(scale, offset):
    result = maximize(lambda points: hill(points) * scale + offset, BOX, budget=40, grid=30)
    assert hill(result.points[-1:]) > 0.99


def test_noise_is_not_mistaken_for_the_peak():
    random = np.random.default_rng(0)
    result = maximize(lambda p: hill(p) + random.normal(0, 0.1, len(p)), BOX, budget=150, grid=30)
    assert hill(result.points[-50:]).mean() > 0.9


def test_a_settled_search_is_not_refitted(monkeypatch):
    search = Search(BOX, grid=30)
    for step in range(3500):
        if step == 400:
            monkeypatch.setattr(SspSurrogate, "_refit", lambda self: pytest.fail("refitted"))
        point = search.ask()
        search.tell(point, hill(point[None]))
    assert hill(point[None]) == hill(search.candidates).max()


def test_a_constant_function_is_explored():
    result = maximize(lambda points: np.zeros(len(points)), BOX, budget=20, grid=10)
    assert len(np.unique(result.points, axis=0)) > 15


def test_the_continuum_beats_a_coarse_grid():
    on, off = (maximize(hill, BOX, budget=40, grid=6, continuous=free) for free in (False, True))
    assert 1 - off.values.max() < (1 - on.values.max()) / 10


def test_ask_and_tell_is_the_same_loop():
    search, points = Search(BOX, grid=20, seed=4), []
    for _ in range(25):
        points.append(search.ask())
        search.tell(points[-1], hill(points[-1][None]))
    np.testing.assert_array_equal(
        points[10:], maximize(hill, BOX, budget=15, grid=20, seed=4).points
    )


def test_the_surrogate_equals_a_dense_gp_and_its_slopes_equal_differences():
    random = np.random.default_rng(0)
    grid = Grid(*np.linspace(*np.transpose(BOX), 9, axis=1))
    model = SspSurrogate(grid, np.array(BOX), "lattice")
    rows = np.concatenate([random.permutation(81)[:20].repeat(2), [3, 3, 50]])
    values = hill(grid.points[rows]) + random.normal(0, 0.02, len(rows))
    model.update(grid.points[rows[:40]], values[:40])
    regression = model._regression
    prior = np.linalg.inv(regression.covariance)
    for sample in model._samples.values():
        features = model._encoder.encode(sample.point[None])
        prior -= sample.precision * features.T @ features
    for row, value in zip(rows[40:], values[40:]):
        model.update(grid.points[[row]], value[None])
    assert model._regression is regression

    features = model._encoder.encode(model._scaled(grid.points))
    kernel = features @ np.linalg.solve(prior, features.T) + model._detail * np.eye(81)
    seen, counts = np.unique(rows, return_counts=True)
    means = model._warp(np.bincount(rows, values)[seen] / counts)
    blend = np.linalg.solve(kernel[seen][:, seen] + np.diag(model._noise / counts), kernel[seen])
    variance = model.boldness * (np.diag(kernel) - (blend * kernel[seen]).sum(axis=0))
    np.testing.assert_allclose(model.predict(), (means @ blend, variance), atol=1e-6)

    point = np.array([0.4, 11.3])
    for axis, nudge in enumerate(np.eye(2) * 1e-5):
        change = np.subtract(model.slopes(point + nudge)[:2], model.slopes(point - nudge)[:2])
        slopes = np.array(model.slopes(point)[2:])[:, axis]
        np.testing.assert_allclose(slopes, change / 2e-5, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": 1}, "grid must be an integer"),
        ({"grid": 2000}, "over 1,000,000 points"),
        ({"budget": -1}, "budget"),
        ({"initial": np.zeros((3, 3))}, r"initial must have shape \(n, 2\)"),
        ({"encoder": "square"}, "encoder must be one of"),
        ({"candidates": [(50, 50)]}, "inside the bounds"),
        ({"f": lambda points: np.full(len(points), np.nan)}, "must be finite, got nan at"),
        ({"f": lambda points: points}, "the function's values must have shape"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        maximize(**{"f": hill, "bounds": BOX, **options})
