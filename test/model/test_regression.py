import numpy as np
import pytest

from ssp_explorer.arrays import Grid
from ssp_explorer.model import BayesianLinearRegression
from ssp_explorer.model.regression import information, root_of
from ssp_explorer.vsa import FourierEncoder, LatticeEncoder

BETA = 25.0


@pytest.fixture
def encoder():
    x, y = np.mgrid[-4:5, 0:5].reshape(2, -1)
    return LatticeEncoder(np.column_stack([x, y])[(y > 0) | (x > 0)], np.array([2.0, 2.5]))


def papers_ssp(encoder, points):
    """Equation 3: fractional powers of axis vectors, bound by circular convolution."""
    dim, ssps = encoder.dim, []
    for point in points:
        x, y = (
            np.fft.irfft(np.exp(1j * np.append(0, phases) * coordinate), dim)
            for phases, coordinate in zip(encoder.frequencies.T, point)
        )
        ssps.append([x @ np.roll(y[::-1], shift + 1) for shift in range(dim)])
    return np.array(ssps)


def papers_posterior(train, values, test):
    """Equations 5 to 8, one observation at a time, with explicit inverses."""
    precision, mean = np.eye(train.shape[1]), np.zeros(train.shape[1])
    for psi, value in zip(train, values):
        updated = precision + BETA * np.outer(psi, psi)
        covariance = np.linalg.inv(updated)
        mean = covariance @ precision @ mean + covariance @ (BETA * psi * value)
        precision = updated
    return test @ mean, 1 / BETA + np.einsum("ij,jk,ik->i", test, covariance, test)


def test_fourier_features_stand_for_the_papers_ssps(encoder):
    points = np.random.default_rng(0).uniform(0, 1, (10, 2))
    ssps = encoder.to_ssp(encoder.encode(points))
    np.testing.assert_allclose(ssps, papers_ssp(encoder, points), atol=1e-12)
    np.testing.assert_allclose(np.linalg.norm(ssps, axis=1), 1)


@pytest.mark.parametrize("seed", range(3))
def test_fast_paths_agree_with_equations_5_to_8(encoder, seed):
    random = np.random.default_rng(seed)
    points, values = random.uniform(0, 1, (160, 2)), random.normal(size=160)
    grid = Grid(np.linspace(0, 1, 9), np.linspace(0, 1, 6))
    expected = papers_posterior(
        papers_ssp(encoder, points), values, papers_ssp(encoder, grid.points)
    )

    # A unit prior on the SSP is this prior on its Fourier features.
    prior = np.append(1, np.full(encoder.dim - 1, 2)) / encoder.dim
    model = BayesianLinearRegression(encoder, prior)
    model.update(points[:140], values[:140], 1 / BETA)
    moved = model.predict(grid)
    for point, value in zip(points[140:], values[140:]):
        step = model.absorb(encoder.encode(point[None]) * BETA**0.5, value[None] * BETA**0.5)
        model.advance(step, grid, *moved)

    for mean, variance in (moved, model.predict(grid), model.predict(grid.points)):
        np.testing.assert_allclose(mean, expected[0], rtol=0, atol=1e-8)
        np.testing.assert_allclose(variance + 1 / BETA, expected[1], rtol=0, atol=1e-8)


def test_any_object_with_dim_and_encode_is_an_encoder():
    class Quadratic:
        dim = 3

        def encode(self, points):
            return points ** np.arange(3)

    model, x = BayesianLinearRegression(Quadratic(), 100.0), np.linspace(-1, 1, 20)[:, None]
    model.update(x, 1 + 2 * x[:, 0] ** 2, 1e-8)
    np.testing.assert_allclose(model.weights, [1, 0, 2], atol=1e-5)
    np.testing.assert_allclose(model.predict(np.array([[2.0]]))[0], 9, atol=1e-4)


def test_information_is_the_fall_in_the_weights_entropy(encoder):
    points = np.random.default_rng(0).uniform(0, 1, (12, 2))
    model = BayesianLinearRegression(encoder, 0.1)
    promised = information(model.joint_covariance(points), 0.3)
    before = np.linalg.slogdet(model.covariance)[1]
    model.update(points, np.zeros(12), 0.3)
    assert promised == pytest.approx((before - np.linalg.slogdet(model.covariance)[1]) / 2)


@pytest.mark.parametrize("count", [5, 200])
def test_the_first_batch_by_precision_agrees_with_the_covariance_form(count):
    random = np.random.default_rng(count)
    encoder = FourierEncoder(random.normal(size=(20, 2)))
    prior = np.append(random.uniform(0, 3, encoder.dim - 1), 0.0)
    rows = 30 * np.column_stack([encoder.encode(random.random((count, 2))), random.random(count)])
    fast, slow = (BayesianLinearRegression(encoder, prior) for _ in range(2))
    fast.absorb_first(np.array_split(rows, 3), count)
    slow.absorb(rows[:, :-1], rows[:, -1])
    np.testing.assert_allclose(fast.weights, slow.weights, atol=1e-6)
    np.testing.assert_allclose(fast.covariance, slow.covariance, atol=1e-7)


def informed(encoder, count):
    """A regression after `count` observations, and its belief by plain inversion."""
    random = np.random.default_rng(count)
    prior = random.uniform(0.5, 2, encoder.dim)
    points, values = random.random((count, 2)), random.normal(size=count)
    model, features = BayesianLinearRegression(encoder, prior), encoder.encode(points)
    model.update(points, values, 1 / BETA)
    covariance = np.linalg.inv(np.diag(1 / prior) + BETA * features.T @ features)
    return model, covariance @ features.T @ values * BETA, covariance


@pytest.mark.parametrize("count", [0, 5, 50])
@pytest.mark.parametrize("kept", [0.0, 0.6, 1.0])
def test_fading_is_a_kalman_prediction(encoder, count, kept):
    model, weights, covariance = informed(encoder, count)
    model.draw(np.random.default_rng(0))  # leaves a root that fading outdates
    rows, prior = slice(3, 9), np.linspace(1, 2, 6)
    transition, noise = np.ones(encoder.dim), np.zeros(encoder.dim)
    transition[rows], noise[rows] = kept, (1 - kept**2) * prior
    model.fade(rows, kept, prior)
    transition = np.diag(transition)
    expected = transition @ covariance @ transition.T + np.diag(noise)
    np.testing.assert_allclose(model.weights, transition @ weights, atol=1e-9)
    np.testing.assert_allclose(model.covariance, expected, atol=1e-9)
    normal = np.random.default_rng(1).normal(size=encoder.dim)
    np.testing.assert_allclose(
        model.draw(np.random.default_rng(1)), root_of(model.covariance) @ normal
    )


@pytest.mark.parametrize("count", [0, 5, 50])
@pytest.mark.parametrize("changed", [0, 1])
def test_a_copy_and_its_original_change_apart(encoder, count, changed):
    model, weights, covariance = informed(encoder, count)
    pair = [model, model.copy()]
    moved, kept = pair[changed], pair[1 - changed]
    points = np.random.default_rng(1).random((40, 2))
    moved.update(points, np.ones(40), 1.0)
    features = encoder.encode(points)
    expected = np.linalg.inv(np.linalg.inv(covariance) + features.T @ features)
    np.testing.assert_allclose(moved.covariance, expected, atol=1e-8)
    moved.fade(slice(0, 4), 0.5, np.ones(4))
    np.testing.assert_allclose(kept.weights, weights, atol=1e-9)
    np.testing.assert_allclose(kept.covariance, covariance, atol=1e-9)


@pytest.mark.parametrize("rank", [0, 1, 5, 12])
def test_a_root_squares_to_the_covariance_at_any_rank(rank):
    factor = np.random.default_rng(rank).normal(size=(12, rank))
    covariance = factor @ factor.T
    root = root_of(covariance)
    np.testing.assert_allclose(root @ root.T, factor @ factor.T, atol=1e-10)
    np.testing.assert_array_equal(covariance, factor @ factor.T)


def test_no_observations_change_nothing(encoder):
    model, weights, covariance = informed(encoder, 5)
    model.absorb(np.empty((0, encoder.dim)), np.empty(0))
    np.testing.assert_allclose(model.weights, weights, atol=1e-9)
    np.testing.assert_allclose(model.covariance, covariance, atol=1e-9)
