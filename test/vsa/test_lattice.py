import numpy as np
import pytest

from ssp_explorer.arrays import Grid
from ssp_explorer.model.basis import WithTrend
from ssp_explorer.vsa import FourierEncoder, LatticeEncoder, linear_form, quadratic_form


def lattice(random):
    x, y = np.mgrid[-5:6, 0:4].reshape(2, -1)
    indices = np.column_stack([x, y])[(y > 0) | (x > 0)]
    return LatticeEncoder(random.permutation(indices)[:25], random.uniform(5, 9, 2))


@pytest.mark.parametrize("seed", range(4))
def test_lattice_features_are_cosines_and_sines(seed):
    random = np.random.default_rng(seed)
    encoder, points = lattice(random), random.uniform(-9, 9, (30, 2))
    features, angles = encoder.encode(points), points @ encoder.frequencies.T
    np.testing.assert_allclose(features[:, 0], 1)
    np.testing.assert_allclose(features[:, 1::2], np.cos(angles), atol=1e-12)
    np.testing.assert_allclose(features[:, 2::2], np.sin(angles), atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["lattice", "free", "trend"])
@pytest.mark.parametrize("where", ["grid", "few", "many", "none"])
def test_shortcuts_equal_plain_multiplication(seed, kind, where):
    random = np.random.default_rng(seed)
    encoder = {
        "lattice": lattice(random),
        "free": FourierEncoder(random.normal(size=(20, 2))),
        "trend": WithTrend(lattice(random), random.normal(size=2)),
    }[kind]
    if where == "grid":
        places = Grid(random.uniform(-4, 4, 13), random.uniform(-4, 4, 7))
        features = encoder.encode(places.points)
    else:
        places = random.uniform(-4, 4, ({"few": 5, "many": 1500, "none": 0}[where], 2))
        features = encoder.encode(places)
    weights = random.normal(size=(3, encoder.dim))
    matrix = random.normal(size=(encoder.dim, encoder.dim))
    matrix += matrix.T
    np.testing.assert_allclose(
        linear_form(encoder, weights, places), weights @ features.T, atol=1e-9
    )
    np.testing.assert_allclose(
        quadratic_form(encoder, matrix, places), (features @ matrix * features).sum(1), atol=1e-9
    )
