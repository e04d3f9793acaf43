"""Vector functions: f(x) = sum of weight_k K(x - x_k), held as one vector."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, as_points, as_values, positive
from ssp_explorer.vsa.algebra import Vectors
from ssp_explorer.vsa.encoder import chunks, linear_form
from ssp_explorer.vsa.power import PowerEncoder


@dataclass(frozen=True, eq=False)
class VectorFunction:
    """The function whose value at x is the similarity of `vector` to the encoding of x."""

    encoder: PowerEncoder
    vector: Vectors  # (algebra.dim,)

    def __post_init__(self) -> None:
        self.encoder.algebra.check(self.vector, single=True)

    @classmethod
    def from_weights(
        cls, encoder: PowerEncoder, points: ArrayLike, weights: ArrayLike
    ) -> VectorFunction:
        """A kernel at each of (n, inputs) points, scaled by (n,) weights."""
        centres = as_points(points, dimensions=encoder.inputs)
        runs = zip(chunks(centres), chunks(as_values(weights, len(centres), "weights")))
        sums = [encoder.algebra.bundle(encoder.vectors(run), shares) for run, shares in runs]
        return cls(encoder, np.sum(sums, axis=0))

    @classmethod
    def from_samples(
        cls, encoder: PowerEncoder, points: ArrayLike, values: ArrayLike, *, noise: float = 1e-8
    ) -> VectorFunction:
        """The ridge fit to (n,) values at (n, inputs) points; `noise` is their error's variance."""
        features = encoder.encode(points)
        targets, ridge = as_values(values, len(features)), positive(noise, "noise")
        if not np.isfinite(targets).all():
            raise ValueError("values must be finite, got NaN or infinity")
        left, singular, _ = np.linalg.svd(features, full_matrices=False)
        return cls.from_weights(encoder, points, left @ (targets @ left / (singular**2 + ridge)))

    def __call__(self, points: ArrayLike) -> Floats:
        """The (n,) values at (n, inputs) points."""
        places = as_points(points, dimensions=self.encoder.inputs)
        return np.ravel(
            linear_form(self.encoder, self.encoder.algebra.real(self.vector)[None], places)
        )

    def __add__(self, other: VectorFunction) -> VectorFunction:
        return VectorFunction(self.encoder, self.vector + self._vector_of(other))

    def __sub__(self, other: VectorFunction) -> VectorFunction:
        return self + other * -1.0

    def __mul__(self, factor: float) -> VectorFunction:
        return VectorFunction(self.encoder, self.vector * float(factor))

    __rmul__ = __mul__

    def shift(self, offset: ArrayLike) -> VectorFunction:
        """The function moved by `offset`: g(x) = f(x - offset)."""
        step = self.encoder.vector(offset)
        return self.convolve(VectorFunction(self.encoder, step))

    def convolve(self, other: VectorFunction) -> VectorFunction:
        """Every pair of kernels, at the sum of their places with the product of their weights.

        Under the sinc kernel, that is the convolution integral, measured in length scales.
        """
        bound = self.encoder.algebra.bind(self.vector, self._vector_of(other))
        return VectorFunction(self.encoder, bound)

    def inner(self, other: VectorFunction) -> float:
        """The kernel's inner product; for the sinc, the integral of f g in length scales."""
        return float(self.encoder.algebra.similarity(self.vector, self._vector_of(other)))

    def _vector_of(self, other: VectorFunction) -> Vectors:
        if not isinstance(other, VectorFunction) or other.encoder is not self.encoder:
            raise ValueError("both must be vector functions of the same encoder")
        return other.vector
