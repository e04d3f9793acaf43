"""Bayesian linear regression over any encoder: equations 5 to 8 of the paper."""

import copy
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cho_solve, cholesky, lapack

from ssp_explorer.arrays import Floats, Places
from ssp_explorer.vsa import Encoder, linear_form, quadratic_form

BLOCK = 128  # observations taken in at a time
OWED = 32  # observations that share one pass over the covariance, which is bound by memory


class Step(NamedTuple):
    """What k observations changed: the weights moved by s.D, and the covariance by -D'D."""

    directions: Floats  # D, (k, dim)
    surprises: Floats  # s, (k,): prediction errors, in standard deviations


class BayesianLinearRegression:
    """A Gaussian belief about the weights w of f(x) = w . psi(x).

    `prior_variance` is one number or one for each feature. The belief is held as mean and
    covariance, so an observation costs O(dim^2) and nothing large is ever inverted.
    """

    def __init__(self, encoder: Encoder, prior_variance: float | Floats = 1.0) -> None:
        self.encoder = encoder
        self.weights: Floats = np.zeros(encoder.dim)
        # Only the prior's diagonal, until something needs the whole matrix.
        self._covariance: Floats = np.full(encoder.dim, 1.0) * prior_variance
        self._owed: Floats = np.empty((0, encoder.dim))  # directions not yet subtracted from it
        self._root: Floats | None = None  # of the covariance, once it is drawn from

    @property
    def covariance(self) -> Floats:
        """The weights' (dim, dim) covariance."""
        self._settle()
        return self._covariance

    def update(self, points: Floats, values: Floats, noise: float | Floats) -> None:
        """Take in (n, inputs) points and (n,) values with independent noise of that variance."""
        deviations = np.sqrt(np.full(len(values), 1.0) * noise)
        for start in range(0, len(values), BLOCK):
            run = slice(start, start + BLOCK)
            features = self.encoder.encode(points[run])
            self.absorb(features / deviations[run, None], values[run] / deviations[run])

    def absorb_first(self, blocks: Iterable[Floats], count: int) -> None:
        """`absorb`, for the first `count` observations, as rows of features and then the value.

        Many are taken in by their precision, which needs a third of the arithmetic.
        """
        dim = self.encoder.dim
        if 3 * count < dim:
            for rows in blocks:
                self.absorb(rows[:, :-1], rows[:, -1])
            return
        # One matrix serves as the precision, its root and the covariance in turn, to save memory.
        scales = np.sqrt(self._covariance)  # the prior's, which may be zero
        matrix, pulls = np.eye(dim, order="F"), np.zeros(dim)
        for rows in blocks:
            features = rows[:, :-1] * scales
            blas.dsyrk(1.0, features.T, 1.0, matrix, overwrite_c=1)
            pulls += rows[:, -1] @ features
        root = cholesky(matrix, overwrite_a=True, check_finite=False)
        self.weights = scales * cho_solve((root, False), pulls, check_finite=False)
        lower = lapack.dpotri(root, overwrite_c=1)[0].T
        lower *= scales
        lower *= scales[:, None]
        for start in range(0, dim, BLOCK):
            lower[start : start + BLOCK] += np.tril(lower[:, start : start + BLOCK], -1 - start).T
        self._covariance = lower

    def absorb(self, features: Floats, values: Floats) -> Step:
        """Take in k observations features . w + e, where e is independent with variance one."""
        if not len(values):
            return Step(features, values)
        gains = self.gains(features)
        errors = values - features @ self.weights
        if len(values) == 1:  # the common case, without the overhead of a solver
            deviation = (1 + gains[0] @ features[0]) ** 0.5
            step = Step(gains / deviation, errors / deviation)
        else:
            root = _root_of_one_plus(gains @ features.T)
            directions = blas.dtrsm(1.0, root, gains.T, side=1, lower=1, trans_a=1, overwrite_b=1)
            step = Step(directions.T, blas.dtrsv(root, errors, lower=1))
        self._root = None
        self.weights += step.surprises @ step.directions
        self._owed = np.concatenate([self._owed, step.directions])
        if len(self._owed) >= OWED:
            self._settle()
        return step

    def fade(self, rows: slice, kept: float, prior_variance: Floats) -> None:
        """Let those weights move on as an Ornstein-Uhlenbeck process: a Kalman filter's prediction.

        They keep the fraction `kept` of their values, and tend to their prior as that falls to 0.
        """
        covariance, index = self.covariance, np.arange(self.encoder.dim)[rows]
        self.weights[rows] *= kept
        covariance[rows] *= kept
        covariance[:, rows] *= kept
        covariance[index, index] += (1 - kept**2) * prior_variance
        self._root = None

    def copy(self) -> "BayesianLinearRegression":
        """The same belief, which can be updated without changing this one."""
        twin = copy.copy(self)
        twin.weights, twin._covariance = self.weights.copy(), self._covariance.copy()
        return twin

    def predict(self, places: Places) -> tuple[Floats, Floats]:
        """The mean and variance of f at n places, each (n,). Add the noise for equation 8."""
        mean = linear_form(self.encoder, self.weights[None], places)[0]
        return mean, np.maximum(quadratic_form(self.encoder, self.covariance, places), 0.0)

    def advance(self, step: Step, places: Places, mean: Floats, variance: Floats) -> None:
        """Bring a prediction made before `step` up to date, in place."""
        moves = linear_form(self.encoder, step.directions, places)
        for surprise, move in zip(step.surprises.tolist(), moves, strict=True):
            mean += surprise * move
            move *= move
            variance -= move

    def draw(self, random: np.random.Generator) -> Floats:
        """A random departure of the weights from their mean, (dim,)."""
        if self._root is None:
            self._root = root_of(self.covariance)
        return np.asarray(self._root @ random.normal(size=self.encoder.dim))

    def joint_covariance(self, points: Floats) -> Floats:
        """The (n, n) covariance of f at the points: F S F'."""
        features = self.encoder.encode(points)
        return self.gains(features) @ features.T

    def gains(self, features: Floats) -> Floats:
        """F S, for (n, dim) features F and the covariance S."""
        settled = self._covariance
        gains = features * settled if settled.ndim == 1 else features @ settled
        if len(self._owed):
            gains -= features @ self._owed.T @ self._owed
        return gains

    def _settle(self) -> None:
        if self._covariance.ndim == 1:
            self._covariance = np.diag(self._covariance)
        if len(self._owed):
            # In place: the transpose of a C array is the Fortran array that BLAS wants.
            owed, self._owed = self._owed.T, self._owed[:0]
            blas.dgemm(-1.0, owed, owed, 1.0, self._covariance.T, trans_b=1, overwrite_c=1)


def information(covariance: Floats, noise: float | Floats) -> float:
    """1/2 log det(I + covariance / noise): the nats that readings of such values would give."""
    deviations = np.sqrt(np.full(len(covariance), 1.0) * noise)
    root = _root_of_one_plus(covariance / np.outer(deviations, deviations))
    return float(np.log(np.diag(root)).sum())


def root_of(covariance: Floats) -> Floats:
    """A square R with R R' = covariance; pivoted, since rounding can leave that semidefinite."""
    root, order, rank, _ = lapack.dpstrf(covariance, lower=1)
    root[:, rank:] = 0.0
    return np.asarray(np.tril(root)[np.argsort(order)])


def _root_of_one_plus(matrix: Floats) -> Floats:
    return np.asarray(cholesky(matrix + np.eye(len(matrix)), lower=True, check_finite=False))
