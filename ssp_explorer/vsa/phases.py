"""Kernel design: the kernel of a fractional power encoding is E cos(phase . offset).

Phases are in radians per length scale, and offsets in length scales.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, as_floats, positive, whole
from ssp_explorer.vsa.checks import as_matrix

Draw = Callable[[Generator, tuple[int, int]], Floats]
Kernel = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Distribution:
    """A way to draw phases, and the kernel that they tend to, if it is known."""

    draw: Draw  # a generator and the shape (k, inputs), to phases of that shape
    kernel: Kernel | None = None  # (n, inputs) offsets to (n,)


def independent(draw: Draw, profile: Kernel) -> Distribution:
    """Phases drawn apart for each input, whose kernel is the product of each one's `profile`."""
    return Distribution(draw, lambda offsets: np.prod(profile(offsets), axis=1))


def uniform() -> Distribution:
    """Uniform on [-pi, pi), which gives sinc(d)."""
    return independent(lambda rng, shape: rng.uniform(-np.pi, np.pi, shape), np.sinc)


def gaussian() -> Distribution:
    """Standard normal, which gives exp(-d^2 / 2)."""
    return independent(lambda rng, shape: rng.normal(size=shape), lambda d: np.exp(-(d**2) / 2))


def laplace() -> Distribution:
    """Density exp(-|phase|) / 2, which gives 1 / (1 + d^2)."""
    return independent(lambda rng, shape: rng.laplace(size=shape), lambda d: 1 / (1 + d**2))


def triangular() -> Distribution:
    """Triangular on [-pi, pi], which gives sinc(d / 2)^2."""
    return independent(
        lambda rng, shape: rng.triangular(-np.pi, 0, np.pi, shape), lambda d: np.sinc(d / 2) ** 2
    )


def discrete(period: int) -> Distribution:
    """The phases of the `period` roots of unity, which give a sinc that repeats every `period`."""
    levels = 2 * np.pi * np.fft.fftfreq(whole(period, "period", 2))
    levels = np.append(levels, -levels)  # an even period's -pi needs +pi, or inputs would interact
    return independent(
        lambda rng, shape: rng.choice(levels, shape),
        lambda d: np.cos(d[..., None] * levels).mean(axis=-1),
    )


def peaks(frequencies: ArrayLike, *, coherence: float | None = None) -> Distribution:
    """Equal shares of (m, inputs) wave vectors, which give the mean of their cosines.

    A `coherence` blurs each one, so that the pattern fades as exp(-|d|^2 / 2 coherence^2).
    The vectors are dealt in turn: without blur, any multiple of m phases is exact.
    """
    centres = as_matrix(frequencies, "frequencies")
    blur = 0.0 if coherence is None else 1 / positive(coherence, "coherence")

    def draw(rng: Generator, shape: tuple[int, int]) -> Floats:
        if shape[1] != centres.shape[1]:
            raise ValueError(f"these phases are for {centres.shape[1]} inputs, got {shape[1]}")
        return np.asarray(np.resize(centres, shape) + rng.normal(0, blur, shape))

    def kernel(offsets: Floats) -> Floats:
        envelope = np.exp(-np.sum((blur * offsets) ** 2, axis=1) / 2)
        return np.asarray(np.cos(offsets @ centres.T).mean(axis=1) * envelope)

    return Distribution(draw, kernel)


def lattice(cell: ArrayLike, *, order: int = 1, coherence: float | None = None) -> Distribution:
    """A kernel that peaks at every whole combination of the rows of the square matrix `cell`.

    It uses the reciprocal lattice's harmonics up to `order`: more make the peaks sharper.
    """
    edges = as_matrix(cell, "cell")
    if not len(edges) == edges.shape[1] == np.linalg.matrix_rank(edges):
        raise ValueError(f"cell must be square, with independent rows, got {edges.tolist()}")
    harmonics = range(-whole(order, "order"), order + 1)
    indices = np.array(list(product(harmonics, repeat=len(edges))))
    one_of_each_sign = indices[len(indices) // 2 + 1 :]
    return peaks(2 * np.pi * one_of_each_sign @ np.linalg.inv(edges).T, coherence=coherence)


def hexagonal(
    radii: ArrayLike, angles: ArrayLike, *, coherence: float | None = None
) -> Distribution:
    """Grid-cell modules: one hexagonal pattern for each pair of a radius and an angle."""
    frequencies = hexagonal_frequencies(as_floats(radii, "radii"), as_floats(angles, "angles"))
    return peaks(frequencies, coherence=coherence)


def hexagonal_frequencies(radii: Floats, angles: Floats) -> Floats:
    """Three wave vectors 120 degrees apart for each of m radii and m angles, as (3 m, 2).

    Rows 3 j to 3 j + 2 have length `radii[j]`, and the first points `angles[j]` radians from x.
    """
    if radii.ndim != 1 or radii.shape != angles.shape:
        raise ValueError(
            f"radii and angles must both have shape (m,), got {radii.shape} and {angles.shape}"
        )
    turns = angles[:, None] + 2 * np.pi / 3 * np.arange(3)
    waves = radii[:, None, None] * np.stack([np.cos(turns), np.sin(turns)], axis=-1)
    return np.asarray(waves.reshape(-1, 2))
