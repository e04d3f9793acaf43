import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from ssp_explorer.paper import gp, ssp
from ssp_explorer.paper.functions import HIMMELBLAU
from ssp_explorer.vsa import random_ssp

CANDIDATES = HIMMELBLAU.candidates(9)
RNG = np.random.default_rng(0)
POINTS = np.vstack([RNG.uniform(-5, 5, (30, 2)), CANDIDATES[[3, 3, 3]]])
VALUES = HIMMELBLAU(POINTS) + RNG.normal(0, 0.3, len(POINTS))


def told(model, first=10):
    model.update(POINTS[:first], VALUES[:first])
    for row in range(first, len(POINTS)):
        model.update(POINTS[row : row + 1], VALUES[row : row + 1])
    return model


def rbf(a, b, variance, length_scale):
    return variance * np.exp(-((cdist(a, b) / length_scale) ** 2) / 2)


def test_the_incremental_gp_is_the_dense_one(monkeypatch):
    monkeypatch.setattr(gp, "ROOM", 4)
    model = told(gp.ExactGP(CANDIDATES), first=25)
    assert model.hyperparameters == gp.fit_hyperparameters(POINTS[:25], VALUES[:25])
    *shape, noise = model.hyperparameters
    inverse = np.linalg.inv(rbf(POINTS, POINTS, *shape) + (noise + 1e-8) * np.eye(len(POINTS)))
    k = rbf(CANDIDATES, POINTS, *shape)
    mean, variance = model.predict()
    np.testing.assert_allclose(mean, k @ inverse @ VALUES, atol=1e-6)
    np.testing.assert_allclose(variance, shape[0] + noise - np.diag(k @ inverse @ k.T), atol=1e-6)


def test_the_hyperparameters_maximise_the_likelihood():
    def likelihood(variance, length_scale, noise):
        covariance = rbf(POINTS, POINTS, variance, length_scale) + noise * np.eye(len(POINTS))
        return multivariate_normal(cov=covariance).logpdf(VALUES)

    found = np.array(gp.fit_hyperparameters(POINTS, VALUES))
    for nudge in np.vstack([np.eye(3), -np.eye(3)]):
        assert likelihood(*found) > likelihood(*found * (1 + 0.02 * nudge))


def by_the_equations(points, values, length_scale):
    """Equations 5 and 6, one sample at a time, on real SSPs."""
    encoder = random_ssp(2, ssp.DIM, length_scale=length_scale, seed=4)
    precision, weights = np.eye(ssp.DIM), np.zeros(ssp.DIM)
    for psi, y in zip(encoder.encode(points), values):
        before, precision = precision, precision + ssp.BETA * np.outer(psi, psi)
        weights = np.linalg.solve(precision, before @ weights + ssp.BETA * psi * y)
    return encoder, weights, precision


@pytest.mark.parametrize("candidates", [CANDIDATES, POINTS])
def test_the_papers_ssp_follows_equations_5_to_8(candidates, monkeypatch):
    monkeypatch.setattr(ssp, "BETA", 3.0)
    model = told(ssp.PaperSsp(candidates, seed=4))
    encoder, weights, precision = by_the_equations(POINTS, VALUES, model.length_scale)
    psi = encoder.encode(candidates)
    mean, variance = model.predict()
    np.testing.assert_allclose(mean, psi @ weights, atol=1e-9)
    np.testing.assert_allclose(variance, 1 / 3 + np.diag(psi @ np.linalg.solve(precision, psi.T)))


@pytest.mark.parametrize("beta", [1.0, 100.0])  # a minimum inside the range, and one at its floor
def test_the_length_scale_minimises_equation_4_on_the_first_samples(beta, monkeypatch):
    monkeypatch.setattr(ssp, "BETA", beta)

    def miss(length_scale):
        encoder, weights, _ = by_the_equations(POINTS[:10], VALUES[:10], length_scale)
        return np.abs(VALUES[:10] - encoder.encode(POINTS[:10]) @ weights).sum()

    found = told(ssp.PaperSsp(CANDIDATES, seed=4)).length_scale
    rivals = np.clip([2, 0.95 * found, 1.05 * found, 90], 2, 100)
    assert found >= 2
    assert miss(found) < min(map(miss, rivals)) + 1e-4
