from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import j0
from surveys import along, hills, noisy, scatter

from ssp_explorer.model import Hyperparameters, fitting
from ssp_explorer.model.basis import choose_basis
from ssp_explorer.model.cells import COUNT, ODOMETER, POSITION, VALUE, CellTable, summaries_of
from ssp_explorer.model.surface import Surface
from ssp_explorer.model.trials import cut_trials

KERNEL = Hyperparameters(0.0, 1.0, 15.0, 0.1, 8.0, (0.2, -0.1), 0.1, 0.2, 10.0)
BOX = np.array([(0.0, 100.0), (0.0, 100.0)])


@pytest.fixture
def cells():
    points = along(scatter(8))
    table, track = CellTable(2.0), np.arange(len(points)) / 2
    table.add(summaries_of(points, noisy(hills(points)), track, track))
    return table.summaries


def dense_covariance(kernel, cells):
    points, track = cells[:, POSITION], cells[:, ODOMETER]
    field = kernel.covariance(kernel.distance(points[:, None] - points))
    noise = np.diag(kernel.cell_noise(cells[:, COUNT]))
    return field + kernel.drift_covariance(track[:, None] - track) + noise


def test_the_spectrum_is_the_transform_of_the_covariance():
    for distance in (0.0, 4.0, 20.0):
        total = quad(lambda w, r=distance: 2 * np.pi * w * KERNEL.spectrum(w) * j0(w * r), 0, 9)[0]
        assert total == pytest.approx(KERNEL.covariance(distance), abs=1e-4)
    above = quad(lambda w: 2 * np.pi * w * KERNEL.spectrum(w), 0.3, np.inf)[0]
    assert above == pytest.approx(KERNEL.variance_above(0.3))


@pytest.mark.parametrize("length_scale", [5, 15, 50])
@pytest.mark.parametrize("name", ["lattice", "hexagonal", "random"])
def test_the_prior_has_the_kernels_variogram(name, length_scale):
    kernel, points = replace(KERNEL, length_scale=length_scale), scatter(60) - 50
    basis = choose_basis(name, kernel, BOX, 0.0)
    features = basis.encoder.encode(points)
    covariance = features * basis.variances @ features.T + basis.detail * np.eye(60)
    variogram = (np.diag(covariance)[:, None] + np.diag(covariance)) / 2 - covariance
    wanted = kernel.variance - kernel.covariance(kernel.distance(points[:, None] - points))
    assert np.abs(variogram - wanted).max() < (0.35 if name == "random" else 0.2)


def test_the_surface_equals_a_dense_gp_with_correlated_noise(cells):
    surface, asked = (
        Surface(KERNEL, BOX, cells, "lattice", lambda points: np.ones(len(points))),
        scatter(50, seed=5),
    )
    points = cells[:, POSITION]
    shared = KERNEL.covariance(KERNEL.distance(asked[:, None] - points)) + KERNEL.variance
    blend = np.linalg.solve(dense_covariance(KERNEL, cells) + KERNEL.variance, shared.T)
    mean, variance = surface.predict(asked)
    np.testing.assert_allclose(mean, cells[:, VALUE] @ blend, atol=0.05)
    np.testing.assert_allclose(variance, 2 * KERNEL.variance - (blend.T * shared).sum(1), rtol=0.25)


def test_trials_equal_dense_predictions_and_their_slopes_equal_differences(cells):
    trials = cut_trials(cells, cells, 100.0, 2.0)
    problem = fitting._Problem(trials, cells, 0.0, 1.0, 100.0)
    unknowns = fitting.UNKNOWNS[:, 0] + np.random.default_rng(0).uniform(-0.3, 0.3, 9)
    errors, variances, *slopes = problem.predict(unknowns)

    kernel = fitting._unpack(unknowns, 0.0, 1.0, 100.0)
    for index in range(0, len(errors), 37):
        used = trials.cells[index][trials.used[index] > 0]
        precision = np.linalg.inv(dense_covariance(kernel, used) + 1)
        assert variances[index] == pytest.approx(1 / precision[-1, -1])
        assert errors[index] == pytest.approx(precision[-1] @ used[:, VALUE] / precision[-1, -1])

    for index, nudge in enumerate(np.eye(len(unknowns)) * 1e-5):
        above, below = problem.predict(unknowns + nudge), problem.predict(unknowns - nudge)
        for which, slope in enumerate(slopes):
            difference = (above[which] - below[which]) / 2e-5
            np.testing.assert_allclose(slope[:, index], difference, rtol=1e-3, atol=1e-4)
