"""The likelihood of the hyperparameters, from small blocks of visits.

Each block is a Student's t process, which has a variance of its own: one violent peak then does not
set the kernel for the whole site.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ssp_explorer.arrays import Floats
from ssp_explorer.model.kernel import LEAST_NOISE, ROOT3, Hyperparameters
from ssp_explorer.model.visits import (
    COUNT,
    HEADING,
    POSITION,
    SOURCE,
    TIME,
    VALUE,
)

FREEDOM = 8.0  # degrees of Student's t
TEMPER = 0.4  # Blocks that overlap share their evidence, so it counts for less.
GOLDEN = 0.6180339887


class Score(NamedTuple):
    """The negative log likelihood, with its slope and curvature in each of the named unknowns."""

    cost: float
    slope: Floats
    curvature: Floats


class Likelihood:
    """The blocks, with what each pair of their visits needs worked out beforehand.

    If they are `paired`, only the difference between the two visits of each pair counts.
    """

    def __init__(self, blocks: Floats, mean: float, spread: float, *, paired: bool = False) -> None:
        self.blocks, self._level, self._paired = blocks, spread**2, paired
        self._weight = 1.0 if paired else TEMPER
        values = blocks[..., VALUE, None] - mean
        self._values = _differences(values) if paired else values

        def apart(column: int) -> Floats:
            return np.asarray(blocks[:, :, None, column] - blocks[:, None, :, column])

        x, y = apart(POSITION.start), apart(POSITION.start + 1)
        self._squares = np.stack([x * x, x * y, y * y], axis=-1)
        self._same_source = apart(SOURCE) == 0
        self._lag = np.abs(apart(TIME))
        self._aligned = blocks[..., HEADING] @ blocks[..., HEADING].transpose(0, 2, 1)

    def score(self, kernel: Hyperparameters, names: list[str]) -> Score:
        """Slopes are by the logarithm of each named hyperparameter, and by each stretch itself."""
        covariance, slopes = self._covariance(kernel)
        if self._paired:
            slopes = {name: _of_differences(slopes[name]) for name in names}
            covariance = _of_differences(covariance)
        inverse, log_determinant = _inverted(covariance)
        pulls, size = inverse @ self._values, covariance.shape[1]
        misfit = (pulls * self._values).sum(axis=(1, 2))
        weights = (FREEDOM + size) / (FREEDOM + misfit)
        cost = (log_determinant + (FREEDOM + size) * np.log1p(misfit / FREEDOM)).sum() / 2
        # The curvature is the average information matrix, less each block's own variance's part.
        moves = np.concatenate([slopes[name] @ pulls for name in names], axis=2)
        traces = np.array([np.vdot(inverse, slopes[name]) for name in names])
        gains = (moves * pulls).sum(axis=1)
        information = moves.transpose(0, 2, 1) @ inverse @ moves
        information -= gains[:, :, None] * gains[:, None] / (FREEDOM + misfit)[:, None, None]
        curvature = np.tensordot(weights, information, axes=1) / 2
        slope = (traces - weights @ gains) / 2
        return Score(self._weight * float(cost), self._weight * slope, self._weight * curvature)

    def errors(self, kernel: Hyperparameters) -> Floats:
        """(blocks, visits) errors of predicting each visit from the rest of its block, over the
        standard deviations that the kernel expects of them."""
        inverse = _inverted(self._covariance(kernel)[0])[0]
        return np.asarray((inverse @ self._values)[..., 0] / np.einsum("bii->bi", inverse) ** 0.5)

    def _covariance(self, k: Hyperparameters) -> tuple[Floats, dict[str, Floats]]:
        """Each block's covariance matrix, and its derivative by each hyperparameter."""
        squared, by_axes, by_diagonals = np.moveaxis(self._squares @ _metrics(k), -1, 0)
        distance = np.sqrt(squared)
        terms: dict[str, Floats] = {}  # by the name of their amplitudes
        slopes: dict[str, Floats] = {}
        steepness = 0.0 * distance  # minus twice the derivative by the squared distance
        for amplitude, length in [
            ("amplitude", "length_scale"),
            ("fine_amplitude", "fine_length_scale"),
            *[("change", "change_length_scale")] * bool(k.change),
        ]:
            scaled = distance * (ROOT3 / getattr(k, length))
            aged = self._lag / k.change_time if amplitude == "change" else 0.0
            decay = np.exp(2 * np.log(getattr(k, amplitude)) - aged - scaled)
            terms[amplitude] = (1 + scaled) * decay
            decay *= 3 / getattr(k, length) ** 2
            slopes[length] = decay * squared
            steepness += decay
        slopes["axes"], slopes["diagonals"] = steepness * by_axes, steepness * by_diagonals
        if k.change:
            slopes["change_time"] = terms["change"] * aged
        if k.drift:
            scaled = self._lag * (ROOT3 / k.drift_time)
            decay = k.drift**2 * np.exp(-scaled)
            terms["drift"], slopes["drift_time"] = (1 + scaled) * decay, scaled**2 * decay
        if k.offset:
            terms["offset"] = k.offset**2 * self._same_source
        if k.heading:
            terms["heading"] = k.heading**2 * self._aligned
        identity = np.eye(distance.shape[1])
        terms["nugget"] = (k.nugget**2 + LEAST_NOISE * k.variance) * identity[None].repeat(
            len(distance), 0
        )
        terms["noise"] = k.noise**2 / self.blocks[..., COUNT, None] * identity
        slopes.update((name, 2 * term) for name, term in terms.items())
        return sum(terms.values(), start=np.array(self._level)), slopes  # The level is unknown.


def _differences(blocks: Floats) -> Floats:
    return blocks[:, ::2] - blocks[:, 1::2]


def _of_differences(covariances: Floats) -> Floats:
    return _differences(_differences(covariances).transpose(0, 2, 1))


def _metrics(kernel: Hyperparameters) -> Floats:
    """Columns of the factors of x^2, xy and y^2: in the squared warped distance, and in minus half
    of its derivatives by the two stretches."""
    step, columns = 1e-6, []
    for nudge in ((0, 0), (step, 0), (0, step)):
        warp = Hyperparameters(0, 1, 1, stretch=tuple(np.add(kernel.stretch, nudge))).warp
        (xx, xy), (_, yy) = warp @ warp
        columns.append(np.array([xx, 2 * xy, yy]))
    return np.column_stack([columns[0], *((columns[0] - c) / (2 * step) for c in columns[1:])])


def _inverted(matrices: Floats) -> tuple[Floats, Floats]:
    """The inverses of positive definite matrices, and the logarithms of their determinants."""
    roots = np.linalg.cholesky(matrices)
    inverses = np.array([lapack.dtrtri(root, lower=1)[0] for root in roots])
    logarithms = 2 * np.log(np.einsum("bii->bi", roots)).sum(axis=1)
    return inverses.transpose(0, 2, 1) @ inverses, logarithms
