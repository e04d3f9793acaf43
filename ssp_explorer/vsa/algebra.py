"""The three bindings. Each one multiplies the phasors that its vectors are made of."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, as_values, whole

Vectors = np.ndarray  # (..., dim): complex under Hadamard binding, and otherwise real


class Algebra(ABC):
    """Operations on (..., dim) vectors, which broadcast over the leading axes."""

    dim: int
    phase_count: int  # how many phases of a unitary vector are free
    floor: float  # the share of a similarity that comes from the phases that are not
    dtype: type

    @abstractmethod
    def from_phasors(self, phasors: np.ndarray) -> Vectors:
        """The vectors whose free Fourier coefficients are these (..., phase_count) phasors."""

    @abstractmethod
    def phasors(self, vectors: Vectors) -> np.ndarray:
        """The vectors' free Fourier coefficients, as (..., phase_count)."""

    @abstractmethod
    def bind(self, a: Vectors, b: Vectors) -> Vectors:
        """A vector unlike either, from which one gives back the other."""

    @abstractmethod
    def inverse(self, vectors: Vectors) -> Vectors:
        """What undoes binding with the vectors: exactly, if they are unitary."""

    @abstractmethod
    def real(self, vectors: Vectors) -> Floats:
        """Real vectors whose dot products are the similarities."""

    def unbind(self, bound: Vectors, key: Vectors) -> Vectors:
        """What `key` was bound to."""
        return self.bind(bound, self.inverse(key))

    def bundle(self, vectors: Vectors, weights: ArrayLike | None = None) -> Vectors:
        """The sum of (n, dim) vectors, with (n,) weights if there are any."""
        rows = self.check(vectors).reshape(-1, self.dim)
        shares = np.ones(len(rows)) if weights is None else as_values(weights, len(rows), "weights")
        return self.check(shares @ rows)

    def similarity(self, a: Vectors, b: Vectors) -> Floats:
        """The inner product, scaled so that a unitary vector's with itself is one."""
        return np.asarray(np.einsum("...i,...i->...", self.real(a), self.real(b)))

    def unitary(self, count: int, *, seed: int | np.random.Generator = 0) -> Vectors:
        """(count, dim) random vectors, binding with which keeps every length."""
        shape = (whole(count, "count"), self.phase_count)
        angles = np.random.default_rng(seed).uniform(-np.pi, np.pi, shape)
        return self.from_phasors(np.exp(1j * angles))

    def power(self, base: Vectors, exponents: ArrayLike) -> Vectors:
        """A unitary (dim,) base bound with itself any real number of times, as (..., dim)."""
        return self.from_phasors(np.exp(1j * np.multiply.outer(exponents, self.angles(base))))

    def angles(self, base: Vectors) -> Floats:
        """The free phases of unitary vectors, as (..., phase_count)."""
        angles = np.angle(self.phasors(base))
        if not np.allclose(self.from_phasors(np.exp(1j * angles)), base, atol=1e-6):
            raise ValueError(
                "a base must be unitary, and one at every real Fourier coefficient, as those "
                "from `unitary` are"
            )
        return np.asarray(angles)

    def check(self, vectors: ArrayLike, *, single: bool = False) -> Vectors:
        """`vectors` as a finite array of this algebra: (..., dim), or (dim,) if `single`."""
        array = np.asarray(vectors)
        shape = array.shape if single else array.shape[-1:]
        if shape != (self.dim,) or not np.can_cast(array.dtype, self.dtype):
            raise ValueError(
                f"vectors must be {self.dtype.__name__}, with shape "
                f"({'' if single else '..., '}{self.dim}), got {array.dtype} {array.shape}"
            )
        if not np.isfinite(array).all():
            raise ValueError("vectors must be finite, got NaN or infinity")
        return np.ascontiguousarray(array, dtype=self.dtype)


class Hadamard(Algebra):
    """Complex vectors, bound element by element."""

    floor = 0.0
    dtype = complex

    def __init__(self, dim: int) -> None:
        self.dim = self.phase_count = whole(dim, "dim")

    def from_phasors(self, phasors: np.ndarray) -> Vectors:
        return phasors

    def phasors(self, vectors: Vectors) -> np.ndarray:
        return self.check(vectors)

    def bind(self, a: Vectors, b: Vectors) -> Vectors:
        return np.asarray(self.check(a) * self.check(b))

    def inverse(self, vectors: Vectors) -> Vectors:
        return self.check(vectors).conj()

    def real(self, vectors: Vectors) -> Floats:
        return np.asarray(self.check(vectors).view(float) / np.sqrt(self.dim))


class Convolution(Algebra):
    """Real vectors, bound by circular convolution within each of `blocks` equal blocks.

    One block gives the SSP. A block's constant term, and its alternating term if its size is
    even, must stay real at every power, so unitary vectors hold them at one.
    """

    dtype = float

    def __init__(self, dim: int, *, blocks: int = 1) -> None:
        self.dim, self.blocks = whole(dim, "dim", 3), whole(blocks, "blocks")
        self._size = self.dim // self.blocks
        if self.dim % self.blocks or self._size < 3:
            raise ValueError(f"dim must split into equal blocks of 3 or more, got {dim} / {blocks}")
        self._free = slice(1, (self._size + 1) // 2)
        self.phase_count = self.blocks * ((self._size - 1) // 2)
        self.floor = 1 - 2 * self.phase_count / self.dim

    def from_phasors(self, phasors: np.ndarray) -> Vectors:
        spectra = np.ones((*phasors.shape[:-1], self.blocks, self._size // 2 + 1), dtype=complex)
        free = spectra[..., self._free]
        free[...] = phasors.reshape(free.shape)
        return self._vectors(spectra)

    def phasors(self, vectors: Vectors) -> np.ndarray:
        free = self._spectra(vectors)[..., self._free]
        return free.reshape(*free.shape[:-2], self.phase_count)

    def bind(self, a: Vectors, b: Vectors) -> Vectors:
        return self._vectors(self._spectra(a) * self._spectra(b))

    def inverse(self, vectors: Vectors) -> Vectors:
        return self._vectors(self._spectra(vectors).conj())

    def real(self, vectors: Vectors) -> Floats:
        return np.asarray(self.check(vectors) / np.sqrt(self.blocks))

    def _spectra(self, vectors: Vectors) -> np.ndarray:
        array = self.check(vectors)
        return np.fft.rfft(array.reshape(*array.shape[:-1], self.blocks, self._size))

    def _vectors(self, spectra: np.ndarray) -> Vectors:
        return np.fft.irfft(spectra, self._size).reshape(*spectra.shape[:-2], self.dim)
