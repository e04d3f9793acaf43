"""The algebra of the three bindings, and what is built on it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ssp_explorer.vsa import (
    Convolution,
    Decoder,
    Hadamard,
    PowerEncoder,
    VectorFunction,
    Vocabulary,
    overlap,
    random_ssp,
    region,
    trajectory,
)

BOX = [(-4, 4), (0, 10)]
POINTS = np.array([[-2.3, 1.1], [0.4, 8.2], [3.1, 4.7]])
WEIGHTS = np.array([2.0, -1.5, 1.0])
PROBES = np.random.default_rng(0).uniform(-4, 10, (20, 2))


@pytest.fixture(
    params=[Hadamard(256), Convolution(513), Convolution(512), Convolution(512, blocks=8)],
    ids=["hadamard", "odd", "even", "blocks"],
)
def encoder(request):
    return PowerEncoder(request.param, 2, length_scale=[1.0, 2.0])


def test_binding_adds_positions_and_unbinding_subtracts_them(encoder):
    a, b = encoder.vectors(POINTS), encoder.vectors(PROBES[:3])
    assert_allclose(encoder.algebra.bind(a, b), encoder.vectors(POINTS + PROBES[:3]), atol=1e-12)
    assert_allclose(encoder.algebra.unbind(a, b), encoder.vectors(POINTS - PROBES[:3]), atol=1e-12)


def test_unitary_vectors_keep_lengths_and_powers_repeat_binding(encoder):
    algebra = encoder.algebra
    base, other = algebra.unitary(1)[0], np.random.default_rng(1).normal(size=algebra.dim)
    assert algebra.similarity(base, base) == pytest.approx(1)
    assert np.linalg.norm(algebra.bind(base, other)) == pytest.approx(np.linalg.norm(other))
    assert_allclose(algebra.power(base, 2), algebra.bind(base, base), atol=1e-12)


def test_an_encoder_is_rebuilt_from_its_bases(encoder):
    rebuilt = PowerEncoder.from_bases(encoder.algebra, encoder.bases, length_scale=[1, 2])
    assert_allclose(rebuilt.encode(POINTS), encoder.encode(POINTS), atol=1e-12)


@pytest.mark.parametrize("blocks", [1, 3, 4])
def test_convolution_matches_the_sum_that_defines_it(blocks):
    a, b = np.random.default_rng(0).normal(size=(2, blocks, 12 // blocks))
    slow = sum(a[:, [j]] * np.roll(b, j, axis=1) for j in range(12 // blocks))
    assert_allclose(Convolution(12, blocks=blocks).bind(a.ravel(), b.ravel()), slow.ravel())


def test_the_random_ssp_is_equation_3():
    ssp = random_ssp(2, 65, length_scale=2.0)
    x, y = np.fft.fft(ssp.bases)
    assert_allclose(ssp.vector([1.4, -3]), np.fft.ifft(x**0.7 * y**-1.5), atol=1e-12)
    assert_allclose(ssp.encode(POINTS), ssp.fourier.to_ssp(ssp.fourier.encode(POINTS)), atol=1e-12)


def test_function_operations_match_those_on_samples(encoder):
    f = VectorFunction.from_weights(encoder, POINTS, WEIGHTS)
    g = VectorFunction.from_samples(encoder, PROBES, np.sin(PROBES[:, 0]))
    assert_allclose(f(PROBES), encoder.encode(PROBES) @ encoder.encode(POINTS).T @ WEIGHTS)
    assert_allclose(g(PROBES), np.sin(PROBES[:, 0]), atol=1e-4)
    assert_allclose((f + g)(PROBES), f(PROBES) + g(PROBES))
    assert_allclose((2 * f - g)(PROBES), 2 * f(PROBES) - g(PROBES))
    assert_allclose(f.shift([1, -2])(PROBES), f(PROBES - [1, -2]))
    assert_allclose(f.convolve(g)(PROBES), WEIGHTS @ [g(PROBES - point) for point in POINTS])
    assert f.inner(g) == pytest.approx(WEIGHTS @ g(POINTS))


def test_under_the_sinc_convolution_and_inner_product_are_integrals():
    ssp, xs = random_ssp(1, 20_001), np.arange(-6.0, 7.0)
    a, b = np.exp(-(xs**2) / 2), np.exp(-((xs - 1) ** 2) / 3)
    f, g = (VectorFunction.from_samples(ssp, xs, values) for values in (a, b))
    assert_allclose(f.convolve(g)(xs), np.convolve(a, b, "same"), atol=0.1)
    assert f.inner(g) == pytest.approx(a @ b, rel=0.05)


@pytest.mark.parametrize("point", [*POINTS, (4, 0), (3.99, 9.98)])
def test_a_point_is_decoded(encoder, point):
    assert_allclose(Decoder(encoder, BOX).decode(encoder.vector(point)), point, atol=1e-6)


def test_a_bundle_is_decoded_with_its_weights(encoder):
    bundle = encoder.algebra.bundle(encoder.vectors(POINTS), WEIGHTS)
    points, weights = Decoder(encoder, BOX).decode_bundle(bundle, 3)
    assert_allclose(points, POINTS, atol=1e-6)
    assert_allclose(weights, WEIGHTS, atol=1e-6)


def test_decoding_does_not_depend_on_units():
    ssp, point = random_ssp(1, 257, length_scale=1e-3), 5e5 + 0.00337
    found = Decoder(ssp, [(5e5, 5e5 + 0.01)]).decode(1e-9 * ssp.vector(point))
    assert abs(found[0] - point) < 1e-7


def test_a_scene_says_what_is_where(encoder):
    words, decoder = Vocabulary(encoder, ["rock", "tree", "well"]), Decoder(encoder, BOX)
    scene = words.place(["tree", "rock", "tree"], POINTS)
    assert [words.what(scene, point)[0] for point in POINTS] == ["tree", "rock", "tree"]
    assert words.what(scene, (-3, 9))[1] < 0.4
    assert_allclose(words.where(scene, "rock", decoder), POINTS[1:2], atol=0.25)
    trees = words.where(scene, "tree", decoder, count=2)
    assert_allclose(sorted(trees.tolist()), POINTS[::2], atol=0.25)


def test_a_sequence_is_recalled(encoder):
    words = Vocabulary(encoder, list("abcdr"))
    assert words.recall_sequence(words.store_sequence("abracadabra"), 11) == list("abracadabra")


def test_shapes_match_sums_over_their_points(encoder):
    along = (np.arange(400)[:, None] + 0.5) / 400 * [3, 4]
    slow = VectorFunction.from_weights(encoder, along, np.full(400, 5 / 400))
    assert_allclose(
        trajectory(encoder, [(0, 0), (0.6, 0.8), (3, 4)])(PROBES), slow(PROBES), 0, 1e-3
    )
    carved = region(encoder, BOX, lambda points: points[:, 0] < 0, cells=8)
    assert_allclose(carved.vector, region(encoder, [(-4, 0), (0, 10)]).vector, atol=1e-10)


def test_overlap_is_the_length_inside_a_region():
    ssp = random_ssp(2, 20_001)
    obstacle = region(ssp, [(0, 4), (0, 3)])
    assert overlap(trajectory(ssp, [(-3, 1), (7, 1)]), obstacle) == pytest.approx(4, abs=0.6)
    assert overlap(trajectory(ssp, [(-3, 6), (7, 6)]), obstacle) == pytest.approx(0, abs=0.6)
