"""Fractional power encoding: a base vector for each input, raised to that input and bound."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, as_points, whole
from ssp_explorer.vsa.algebra import Algebra, Convolution, Vectors
from ssp_explorer.vsa.checks import as_matrix, per_input
from ssp_explorer.vsa.fourier import FourierEncoder
from ssp_explorer.vsa.phases import Distribution, hexagonal, uniform

GOLDEN = (np.sqrt(5) - 1) / 2  # steps of this share of a turn stay evenly spread


class PowerEncoder:
    """z(x) = the binding over inputs i of base_i ^ (x_i / length_scale_i).

    The bases' phases come from `phases`, which is uniform unless given. `length_scale` is one
    number, or one for each input.
    """

    def __init__(
        self,
        algebra: Algebra,
        inputs: int,
        *,
        length_scale: ArrayLike = 1.0,
        phases: Distribution | None = None,
        seed: int | np.random.Generator = 0,
    ) -> None:
        self.algebra = algebra
        self.inputs = whole(inputs, "inputs")
        self.length_scale = per_input(length_scale, inputs, "length_scale")
        self.phases = phases or uniform()
        shape = (algebra.phase_count, self.inputs)
        drawn = as_matrix(self.phases.draw(np.random.default_rng(seed), shape), "phases")
        if drawn.shape != shape:
            raise ValueError(f"phases must be drawn with shape {shape}, got {drawn.shape}")
        self.fourier = FourierEncoder(drawn / self.length_scale)

    @classmethod
    def from_bases(
        cls, algebra: Algebra, bases: Vectors, *, length_scale: ArrayLike = 1.0
    ) -> PowerEncoder:
        """The encoder of (inputs, dim) unitary base vectors."""
        angles = algebra.angles(np.atleast_2d(bases))
        given = Distribution(lambda rng, shape: angles.T)
        return cls(algebra, len(angles), length_scale=length_scale, phases=given)

    @property
    def dim(self) -> int:
        """The length of `encode`'s vectors: twice the algebra's, if that is complex."""
        return self.algebra.dim * (2 if self.algebra.dtype is complex else 1)

    @property
    def bases(self) -> Vectors:
        """The (inputs, algebra.dim) base vectors, or axis vectors."""
        return self.vectors(np.diag(self.length_scale))

    def vectors(self, points: ArrayLike) -> Vectors:
        """(n, inputs) points to (n, algebra.dim) unitary vectors, for binding."""
        phasors = self.fourier.phasors(as_points(points, dimensions=self.inputs))
        return self.algebra.from_phasors(phasors)

    def vector(self, point: ArrayLike) -> Vectors:
        """One point's (algebra.dim,) vector."""
        vectors = self.vectors(point)
        if len(vectors) != 1:
            raise ValueError(f"expected one point, got {len(vectors)}")
        return np.asarray(vectors[0])

    def encode(self, points: ArrayLike) -> Floats:
        """(n, inputs) points to real (n, dim) unit vectors, whose dot products are the kernel."""
        return self.algebra.real(self.vectors(points))

    def kernel(self, a: ArrayLike, b: ArrayLike) -> Floats:
        """The closed form that encode(a) @ encode(b).T tends to, as (len(a), len(b))."""
        if self.phases.kernel is None:
            raise ValueError("these phases were given without a closed form for their kernel")
        left, right = (as_points(p, dimensions=self.inputs) / self.length_scale for p in (a, b))
        values = self.phases.kernel((left[:, None] - right).reshape(-1, self.inputs))
        floor = self.algebra.floor
        return floor + (1 - floor) * values.reshape(len(left), len(right))


def random_ssp(
    inputs: int,
    dim: int,
    *,
    length_scale: ArrayLike = 1.0,
    seed: int | np.random.Generator = 0,
) -> PowerEncoder:
    """The exploration paper's SSP (equation 3): a random unitary axis vector for each input.

    One seed gives the same axis vectors at every length scale.
    """
    return PowerEncoder(Convolution(dim), inputs, length_scale=length_scale, seed=seed)


def hexagonal_ssp(modules: int, *, length_scale: ArrayLike = 1.0) -> PowerEncoder:
    """A 2-D SSP of 6 `modules` + 1 dimensions, from grid-cell modules of many sizes and angles.

    The wave vectors fill a disc of radius pi evenly, so the kernel tends to the round
    counterpart of the sinc, 2 J1(pi r) / (pi r).
    """
    steps = np.arange(whole(modules, "modules"))
    phases = hexagonal(np.pi * np.sqrt((steps + 0.5) / modules), np.pi / 3 * GOLDEN * steps)
    return PowerEncoder(Convolution(6 * modules + 1), 2, length_scale=length_scale, phases=phases)
