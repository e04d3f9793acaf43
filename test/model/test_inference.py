"""The likelihood and the posterior, against dense covariance matrices written out in full."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_t
from surveys import SQUARE, hills, noisy, patrol, rms, scatter

from benchmarks.exact_gp import matern
from ssp_explorer.model import Hyperparameters, visits
from ssp_explorer.model.basis import choose_basis
from ssp_explorer.model.effects import Effects
from ssp_explorer.model.likelihood import FREEDOM, TEMPER, Likelihood
from ssp_explorer.model.posterior import Posterior
from ssp_explorer.model.visits import COUNT, HEADING, POSITION, SOURCE, TIME, VALUE

STEADY = Hyperparameters(0.3, 1.0, 30.0, 0.1, 15.0, stretch=(0.2, -0.1), nugget=0.1, noise=0.2)
TERMS = {
    "offset": {"offset": 0.5},
    "heading": {"heading": 0.2},
    "drift": {"drift": 0.6, "drift_time": 500.0},
    "change": {"change": 0.5, "change_length_scale": 25.0, "change_time": 700.0},
}
EVERY = {name: value for term in TERMS.values() for name, value in term.items()}
UNKNOWNS = ["amplitude", "length_scale", "fine_amplitude", "fine_length_scale", "nugget", "noise"]


@pytest.fixture
def rows():
    """Visits on a patrol by two probes, with all that a visit can differ in."""
    random, (points, times) = np.random.default_rng(0), patrol(3, count=5, step=6)
    sources, angles = random.integers(2, size=len(times)), random.uniform(0, 7, len(times))
    values = hills(points) + np.sin(times / 400 + points[:, 0] / 40) / 2 + 0.3 * sources
    rows = visits.of(points, noisy(values, 0.1), times, sources)
    rows[:, COUNT] = random.integers(1, 6, len(rows))
    rows[:, HEADING] = np.column_stack([np.cos(angles), np.sin(angles)])
    return rows


def field_covariance(k, a, b):
    apart = np.linalg.norm((a[:, None, POSITION] - b[:, POSITION]) @ k.warp, axis=-1)
    lags = np.abs(a[:, None, TIME] - b[:, TIME])
    return (
        k.amplitude**2 * matern(apart, k.length_scale)
        + k.fine_amplitude**2 * matern(apart, k.fine_length_scale)
        + k.change**2 * matern(apart, k.change_length_scale) * np.exp(-lags / k.change_time)
        + k.drift**2 * matern(lags, k.drift_time)
    )


def error_covariance(k, rows, common_offset=0.0):
    same = rows[:, None, SOURCE] == rows[:, SOURCE]
    return (
        k.offset**2 * (same - common_offset)
        + k.heading**2 * rows[:, HEADING] @ rows[:, HEADING].T
        + np.diag(k.nugget**2 + k.noise**2 / rows[:, COUNT])
    )


def nudged(kernel, name, step):
    if name in ("axes", "diagonals"):
        shift = (step, 0) if name == "axes" else (0, step)
        return replace(kernel, stretch=tuple(np.add(kernel.stretch, shift)))
    return replace(kernel, **{name: getattr(kernel, name) * np.exp(step)})


def blocks_of(rows):
    return np.random.default_rng(0).permutation(rows)[:80].reshape(5, 16, -1)


@pytest.mark.parametrize("paired", [False, True])
def test_the_cost_is_that_of_students_t(rows, paired):
    blocks, unit = blocks_of(rows), np.eye(16)
    seen = unit[::2] - unit[1::2] if paired else unit

    def dense(k):
        shapes = [field_covariance(k, b, b) + error_covariance(k, b) + 2.0**2 for b in blocks]
        return -sum(
            multivariate_t(shape=seen @ shape @ seen.T, df=FREEDOM).logpdf(seen @ (values - 0.3))
            for shape, values in zip(shapes, blocks[..., VALUE])
        )

    likelihood, full = Likelihood(blocks, 0.3, 2.0, paired=paired), replace(STEADY, **EVERY)
    gain = likelihood.score(STEADY, ["noise"]).cost - likelihood.score(full, ["noise"]).cost
    assert gain / (1 if paired else TEMPER) == pytest.approx(dense(STEADY) - dense(full), abs=1e-2)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("terms", [{}, EVERY], ids=["steady", "every"])
def test_slopes_equal_finite_differences(rows, terms, paired):
    likelihood, kernel = (
        Likelihood(blocks_of(rows), 0.3, 2.0, paired=paired),
        replace(STEADY, **terms),
    )
    names = [*UNKNOWNS, "axes", "diagonals", *terms]
    score = likelihood.score(kernel, names)
    for name, slope in zip(names, score.slope):
        up, down = (likelihood.score(nudged(kernel, name, s), [name]).cost for s in (1e-4, -1e-4))
        assert slope == pytest.approx((up - down) / 2e-4, rel=1e-3, abs=1e-3), name
    assert np.linalg.eigvalsh(score.curvature).min() > -1e-9


def test_errors_are_those_of_leaving_each_visit_out(rows):
    blocks, kernel = blocks_of(rows), replace(STEADY, **EVERY)
    for block, errors in zip(blocks, Likelihood(blocks, 0.3, 2.0).errors(kernel)):
        dense = field_covariance(kernel, block, block) + error_covariance(kernel, block) + 2.0**2
        values = block[:, VALUE] - 0.3
        for out, rest in enumerate(~np.eye(len(block), dtype=bool)):
            blend = np.linalg.solve(dense[rest][:, rest], dense[out, rest])
            deviation = np.sqrt(dense[out, out] - blend @ dense[out, rest])
            expected = (values[out] - blend @ values[rest]) / deviation
            assert errors[out] == pytest.approx(expected, abs=1e-3)


def test_the_features_of_drift_have_its_covariance(rows):
    kernel, times = replace(STEADY, **TERMS["drift"]), rows[:, TIME]
    effects = Effects(kernel, rows, times.max())
    features, left_out = effects.encode(rows), np.diag(effects.unresolved(times))
    wanted = kernel.drift**2 * matern(np.abs(times[:, None] - times), kernel.drift_time)
    np.testing.assert_allclose(features @ features.T + left_out, wanted, atol=0.03 * wanted.max())
    assert left_out.max() < 0.03 * wanted.max()


def basis_for(kernel):
    return choose_basis("lattice", kernel, np.array(SQUARE), 1e-3)


def posterior_of(kernel, rows, first, towards=None):
    """The belief from the `first` visits at once, and then the others in small batches."""
    effects = Effects(kernel, rows, rows[:, TIME].max())
    posterior = Posterior(kernel, basis_for(kernel), effects, rows[:first], towards)
    for start in range(first, len(rows), 10):
        posterior.absorb(rows[start : start + 10])
    return posterior


@pytest.mark.parametrize("term", ["none", "drift"])
def test_a_copy_takes_in_visits_as_the_original_would_and_leaves_it_alone(rows, term):
    kernel, points = replace(STEADY, **TERMS.get(term, {})), scatter(20)
    effects = Effects(kernel, rows, rows[:, TIME].max())
    original = Posterior(kernel, basis_for(kernel), effects, rows[:-3])
    before = original.surface(600.0).variance(points)
    surprises = (twin := original.copy()).absorb(rows[-3:])
    np.testing.assert_array_equal(original.surface(600.0).variance(points), before)
    fast = twin.surface(600.0)
    found = fast.mean(points), fast.variance(points), fast.joint(points), fast.covariance
    np.testing.assert_allclose(original.absorb(rows[-3:]), surprises, atol=1e-9)
    slow = original.surface(600.0)
    wanted = slow.mean(points), slow.variance(points), slow.joint(points), slow.covariance
    for one, other in zip(found, wanted, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-9)


@pytest.mark.parametrize("first", [0, 100, 1000])
@pytest.mark.parametrize("term", ["none", "offset", "heading", "drift"])
def test_the_posterior_equals_a_dense_gp_with_the_same_features(rows, term, first):
    kernel = replace(STEADY, **TERMS.get(term, {}))
    basis, posterior = basis_for(kernel), posterior_of(kernel, rows, first)

    effects = Effects(kernel, rows, rows[:, TIME].max())

    def drift(each):
        return np.array([effects.at(time) for time in each[:, TIME]])

    def covariance(a, b):
        left, right = (basis.encoder.encode(each[:, POSITION]) for each in (a, b))
        return left * basis.variances @ right.T + drift(a) @ drift(b).T

    among = covariance(rows, rows) + error_covariance(kernel, rows, common_offset=1 / 2)
    among += np.diag(basis.detail + effects.unresolved(rows[:, TIME]))
    for time in (600.0, rows[-1, TIME]):
        asked = visits.of(scatter(50), np.zeros(50), time, 0)
        blend = np.linalg.solve(among, shared := covariance(rows, asked)).T
        variance = (covariance(asked, asked) - blend @ shared).diagonal()
        variance = variance + effects.unresolved(asked[:, TIME])
        surface, points = posterior.surface(time), asked[:, POSITION]
        mean = blend @ (rows[:, VALUE] - kernel.mean)
        np.testing.assert_allclose(surface.mean(points), mean, atol=1e-4)
        np.testing.assert_allclose(surface.variance(points), variance, rtol=1e-3)


@pytest.mark.parametrize(
    ("terms", "first", "ahead"),
    [
        ({}, 1000, 0),
        (TERMS["change"], 1000, 0),
        (TERMS["change"], 100, 0),
        (TERMS["change"], 1000, 500),
        (TERMS["change"], 1000, -800),
        (EVERY, 1000, 0),
    ],
    ids=["steady", "now", "streamed", "future", "past", "every"],
)
def test_the_posterior_is_close_to_a_dense_space_time_gp(rows, terms, first, ahead):
    kernel, time = replace(STEADY, **terms), rows[-1, TIME] + ahead
    asked, level = visits.of(scatter(100), np.zeros(100), time, 0), kernel.variance
    among = field_covariance(kernel, rows, rows) + error_covariance(kernel, rows, 1 / 2) + level
    shared = field_covariance(kernel, rows, asked) + level
    blend = np.linalg.solve(among, shared).T
    variance = (field_covariance(kernel, asked, asked) + level - blend @ shared).diagonal()
    surface = posterior_of(kernel, rows, first, time if ahead < 0 else None).surface(time)
    errors = surface.mean(asked[:, POSITION]) - blend @ (rows[:, VALUE] - kernel.mean)
    ratios = (surface.variance(asked[:, POSITION]) + basis_for(kernel).detail) / variance
    assert rms(errors / np.sqrt(variance)) < (0.5 if ahead < 0 or first < len(rows) else 0.3)
    assert 0.8 < ratios.min() <= ratios.max() < 2.6


def test_long_after_a_survey_the_variance_is_a_dense_gps(rows):
    kernel, points = replace(STEADY, **TERMS["change"]), scatter(50)
    rows[:, TIME] = 0.0
    posterior = posterior_of(kernel, rows, 1000)
    asked = visits.of(points, np.zeros(50), 1e6, 0)
    among = field_covariance(kernel, rows, rows) + error_covariance(kernel, rows)
    shared = field_covariance(kernel, rows, asked) + kernel.variance
    explained = shared * np.linalg.solve(among + kernel.variance, shared)
    wanted = 2 * kernel.variance - explained.sum(axis=0)
    np.testing.assert_allclose(posterior.surface(1e6).variance(points), wanted, rtol=0.2)
