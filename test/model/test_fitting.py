from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import j0
from surveys import SQUARE, fitted, matern_draw, noisy, scatter

from ssp_explorer.model import Hyperparameters
from ssp_explorer.model.basis import choose_basis

KERNEL = Hyperparameters(0.0, 1.0, 15.0, 0.1, 8.0, stretch=(0.2, -0.1))
BOX = np.array(SQUARE)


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


@pytest.mark.parametrize("noise", [0.05, 0.3])
@pytest.mark.parametrize("length_scale", [10, 25])
def test_the_variogram_of_a_drawn_field_is_learned(length_scale, noise):
    points = scatter(800)
    field = matern_draw(points, length_scale, seed=1)
    learned = fitted(points, noisy(field, noise, seed=2)).hyperparameters
    true = Hyperparameters(0.0, 1.0, length_scale, noise=noise)
    for lag in (0.3 * length_scale, 0.6 * length_scale):
        ours, theirs = (
            k.variance - k.covariance(lag) + k.reading_variance for k in (learned, true)
        )
        assert 0.6 < ours / theirs < 1.6


@pytest.mark.parametrize("angle", [0, 45, 110])
def test_the_direction_of_a_stretched_field_is_learned(angle):
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    points, axes = scatter(500), np.array([(cos, sin), (-sin, cos)])
    field = matern_draw(points @ axes.T * (0.5, 2), 20, seed=1)
    lengthwise, across = fitted(points, noisy(field)).hyperparameters.distance(axes)
    assert 2.5 < across / lengthwise < 8
