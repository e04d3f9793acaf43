"""The older scalar codes, which round each input to a level and give each level a bit pattern."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, Ints, as_bounds, as_points, positive, whole

MOST_JOINT = 10_000  # features; a regression's covariance over them takes 800 MB


class LevelCode(ABC):
    """`levels` even steps along each side of a box. Points outside take the nearest level.

    If `joint`, the inputs' vectors are multiplied out, and so their kernels multiply. If not,
    they lie end to end and the kernel is their mean: far smaller, but blind to interactions.
    """

    def __init__(self, bounds: ArrayLike, levels: int, width: int, joint: bool) -> None:
        self.bounds = as_bounds(bounds, dimensions=None)
        self.levels, self.joint = levels, joint
        self.dim = self._joint_dim(width) if joint else width * len(self.bounds)

    @abstractmethod
    def bits(self, points: ArrayLike) -> Floats:
        """The zeros and ones of each input, as (n, inputs, units)."""

    @abstractmethod
    def _features(self, bits: Floats) -> Floats:
        """Bit patterns as unit vectors, along the last axis."""

    @abstractmethod
    def _profile(self, gaps: Ints) -> Floats:
        """One input's kernel, at these numbers of levels apart."""

    def quantize(self, points: ArrayLike) -> Ints:
        """The (n, inputs) levels of the points, from 0 to `levels` - 1."""
        low, high = self.bounds.T
        shares = (as_points(points, dimensions=len(low)) - low) / (high - low)
        return np.asarray(np.rint(shares.clip(0, 1) * (self.levels - 1)), dtype=np.int64)

    def encode(self, points: ArrayLike) -> Floats:
        """(n, inputs) points to (n, dim) unit vectors."""
        features = self._features(self.bits(points))
        if self.joint:
            return self._join(features)
        return np.asarray(features.reshape(len(features), self.dim) / np.sqrt(len(self.bounds)))

    def kernel(self, a: ArrayLike, b: ArrayLike) -> Floats:
        """The closed form of encode(a) @ encode(b).T, as (len(a), len(b))."""
        each = self._profile(np.abs(self.quantize(a)[:, None] - self.quantize(b)))
        return np.asarray(each.prod(axis=-1) if self.joint else each.mean(axis=-1))

    def _joint_dim(self, width: int) -> int:
        dim = int(width ** len(self.bounds))
        if dim > max(MOST_JOINT, width):
            raise ValueError(
                f"a joint code may have {MOST_JOINT} features, got {dim}: use fewer units, "
                "joint=False, or a ScatterCode"
            )
        return dim

    def _join(self, features: Floats) -> Floats:
        count, _, width = features.shape
        joined = features[:, 0]
        for factor in features.swapaxes(0, 1)[1:]:
            joined = (joined[:, :, None] * factor[:, None]).reshape(count, joined.shape[1] * width)
        return joined


class ThermometerCode(LevelCode):
    """Level s turns on the first s of `units` units. The kernel is 1 - gap / units."""

    def __init__(self, bounds: ArrayLike, units: int = 24, *, joint: bool = True) -> None:
        self.units = whole(units, "units")
        super().__init__(bounds, self.units + 1, self.units + 1, joint)

    def bits(self, points: ArrayLike) -> Floats:
        return np.asarray(np.arange(self.units) < self.quantize(points)[..., None], dtype=float)

    def _features(self, bits: Floats) -> Floats:
        # Raw bits would pin a regression to zero at the lowest level, and signs alone would
        # make the two ends opposites. Signs and a constant do neither.
        signs = (2 * bits - 1) / np.sqrt(self.units)
        return np.asarray(np.insert(signs, 0, 1.0, axis=-1) / np.sqrt(2))

    def _profile(self, gaps: Ints) -> Floats:
        return np.asarray(1 - gaps / self.units)


class FloatCode(LevelCode):
    """Level s turns on `width` units in a row, from s. The kernel is max(0, 1 - gap / width)."""

    def __init__(
        self, bounds: ArrayLike, units: int = 28, *, width: int = 8, joint: bool = True
    ) -> None:
        self.width = whole(width, "width")
        self.units = whole(units, "units", self.width + 1)
        super().__init__(bounds, self.units - self.width + 1, self.units, joint)

    def bits(self, points: ArrayLike) -> Floats:
        along = np.arange(self.units) - self.quantize(points)[..., None]
        return np.asarray((along >= 0) & (along < self.width), dtype=float)

    def _features(self, bits: Floats) -> Floats:
        return np.asarray(bits / np.sqrt(self.width))

    def _profile(self, gaps: Ints) -> Floats:
        return np.maximum(1 - gaps / self.width, 0.0)


class ScatterCode(LevelCode):
    """Each level flips each bit of the last with probability `flip`, from a random start.

    The kernel tends to (1 - 2 flip) ^ gap. Inputs are joined by exclusive or, which multiplies
    their kernels and leaves `dim` at `units`.
    """

    def __init__(
        self,
        bounds: ArrayLike,
        units: int = 512,
        *,
        levels: int = 64,
        flip: float = 0.02,
        seed: int | np.random.Generator = 0,
    ) -> None:
        self.units, self.flip = whole(units, "units"), positive(flip, "flip")
        if self.flip > 0.5:
            raise ValueError(f"flip must be a probability of at most 0.5, got {flip!r}")
        super().__init__(bounds, whole(levels, "levels", 2), self.units, joint=True)
        chances = np.append(0.5, np.full(self.levels - 1, self.flip))[:, None]
        draws = np.random.default_rng(seed).random((len(self.bounds), self.levels, self.units))
        self._table = np.logical_xor.accumulate(draws < chances, axis=1)

    def bits(self, points: ArrayLike) -> Floats:
        patterns = self._table[np.arange(len(self.bounds)), self.quantize(points)]
        return np.asarray(patterns, dtype=float)

    def _features(self, bits: Floats) -> Floats:
        return np.asarray((1 - 2 * bits) / np.sqrt(self.units))

    def _profile(self, gaps: Ints) -> Floats:
        return np.asarray((1 - 2 * self.flip) ** gaps)

    def _joint_dim(self, width: int) -> int:
        return width

    def _join(self, features: Floats) -> Floats:
        return np.asarray(np.sign(features).prod(axis=1) / np.sqrt(self.units))
