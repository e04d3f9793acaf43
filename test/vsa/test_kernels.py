"""Each encoder's kernel against its closed form, and each encoder in the regression."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import j1

from ssp_explorer.model.regression import BayesianLinearRegression
from ssp_explorer.vsa import (
    Convolution,
    FloatCode,
    Hadamard,
    PowerEncoder,
    ScatterCode,
    ThermometerCode,
    hexagonal_ssp,
    phases,
    random_ssp,
)

BOX = [(-2, 2), (-2, 2)]
POINTS = np.random.default_rng(0).uniform(-2, 2, (12, 2))
CELL = [(3.0, 0.0), (1.0, 2.0)]
PHASES = {
    "uniform": phases.uniform(),
    "gaussian": phases.gaussian(),
    "laplace": phases.laplace(),
    "triangular": phases.triangular(),
    "discrete": phases.discrete(4),
    "lattice": phases.lattice(CELL, coherence=3),
    "hexagonal": phases.hexagonal([1, 2], [0, 0.3], coherence=2),
    "own": phases.independent(lambda rng, n: rng.standard_cauchy(n), lambda d: np.exp(-abs(d))),
}


def kernel_error(encoder, points=POINTS):
    vectors = encoder.encode(points)
    return np.sqrt(np.mean((vectors @ vectors.T - encoder.kernel(points, points)) ** 2))


@pytest.mark.parametrize("name", PHASES)
@pytest.mark.parametrize(
    "algebra", [Hadamard, Convolution, lambda n: Convolution(n, blocks=n // 8)]
)
def test_kernels_converge_as_dimension_grows(name, algebra):
    small, large = (
        kernel_error(PowerEncoder(algebra(dim), 2, length_scale=[1, 2], phases=PHASES[name]))
        for dim in (32, 8192)
    )
    assert large < min(0.02, small / 3)


@pytest.mark.parametrize(
    ("distribution", "periods"),
    [(phases.discrete(5), [(5, 0), (0, 5)]), (phases.lattice(CELL, order=2), CELL)],
)
def test_discrete_phases_repeat(distribution, periods):
    encoder = PowerEncoder(Hadamard(48), 2, phases=distribution)
    for period in periods:
        assert_allclose(encoder.encode(POINTS + period), encoder.encode(POINTS), atol=1e-12)


def test_the_hexagonal_ssp_tends_to_a_round_kernel():
    encoder, radii = hexagonal_ssp(300), np.pi * np.linalg.norm(POINTS, axis=1)
    assert kernel_error(encoder) < 1e-12
    assert_allclose(encoder.kernel([0, 0], POINTS)[0], 2 * j1(radii) / radii, atol=0.01)


def test_hexagonal_frequencies_come_in_balanced_threes():
    waves = phases.hexagonal_frequencies(np.array([1.0, 2.0]), np.array([0, np.pi / 2]))
    assert_allclose(waves[::3], [(1, 0), (0, 2)], atol=1e-12)
    assert_allclose(waves.reshape(2, 3, 2).sum(axis=1), 0, atol=1e-12)
    assert_allclose(np.linalg.norm(waves, axis=1), [1, 1, 1, 2, 2, 2])


def test_bit_patterns_and_clipping():
    heat, slide = ThermometerCode([(0, 3)], 3), FloatCode([(0, 2)], 4, width=2)
    assert_array_equal(heat.bits([-1, 2, 9])[:, 0], [(0, 0, 0), (1, 1, 0), (1, 1, 1)])
    assert_array_equal(slide.bits([0, 1, 2])[:, 0], [(1, 1, 0, 0), (0, 1, 1, 0), (0, 0, 1, 1)])


@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.parametrize("inputs", [1, 2, 3])
def test_thermometer_and_float_kernels_are_exact(inputs, joint):
    box, points = [(0, 1)] * inputs, np.random.default_rng(0).random((12, inputs))
    assert kernel_error(ThermometerCode(box, 9, joint=joint), points) < 1e-12
    assert kernel_error(FloatCode(box, 9, width=4, joint=joint), points) < 1e-12


def test_the_scatter_kernel_converges():
    small, large = (kernel_error(ScatterCode(BOX, units)) for units in (32, 8192))
    assert large < min(0.02, small / 3)


@pytest.mark.parametrize(
    "encoder",
    [
        ThermometerCode(BOX, 15),
        FloatCode(BOX, 18, width=5),
        ScatterCode(BOX),
        PowerEncoder(Hadamard(64), 2, phases=phases.gaussian()),
        PowerEncoder(Convolution(128, blocks=4), 2),
        random_ssp(2, 128),
        hexagonal_ssp(20),
    ],
)
def test_every_encoder_works_in_the_regression(encoder):
    points = np.random.default_rng(1).uniform(-2, 2, (300, 2))
    model = BayesianLinearRegression(encoder)
    model.update(points, np.sin(points).prod(axis=1), 0.01)
    mean, variance = model.predict(POINTS)
    assert np.sqrt(np.mean((mean - np.sin(POINTS).prod(axis=1)) ** 2)) < 0.15
    assert (variance < 0.2).all()
    assert encoder.encode(POINTS[:0]).shape == (0, encoder.dim)
