"""Bayesian linear regression over any encoder: equations 5 to 8 of the paper."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cholesky, solve_triangular

from ssp_explorer.arrays import Floats, Places
from ssp_explorer.vsa import Encoder, linear_form, quadratic_form

BLOCK = 128  # observations taken in at a time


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
        self.covariance: Floats = np.diag(np.full(encoder.dim, 1.0) * prior_variance)

    def update(self, points: Floats, values: Floats, noise: float | Floats) -> None:
        """Take in (n, inputs) points and (n,) values with independent noise of that variance."""
        deviations = np.sqrt(np.full(len(values), 1.0) * noise)
        for start in range(0, len(values), BLOCK):
            run = slice(start, start + BLOCK)
            features = self.encoder.encode(points[run])
            self.absorb(features / deviations[run, None], values[run] / deviations[run])

    def absorb(self, features: Floats, values: Floats) -> Step:
        """Take in k observations features . w + e, where e is independent with variance one."""
        gains = features @ self.covariance
        root = _root_of_one_plus(gains @ features.T)
        solved = np.column_stack([gains, values - features @ self.weights])
        solved = solve_triangular(root, solved, lower=True, check_finite=False)
        directions, surprises = np.asfortranarray(solved[:, :-1]), solved[:, -1]
        self.weights += surprises @ directions
        # In place: the transpose of a symmetric C array is the Fortran array that BLAS wants.
        blas.dgemm(-1.0, directions, directions, 1.0, self.covariance.T, trans_a=1, overwrite_c=1)
        return Step(directions, surprises)

    def predict(self, places: Places) -> tuple[Floats, Floats]:
        """The mean and variance of f at n places, each (n,). Add the noise for equation 8."""
        mean = linear_form(self.encoder, self.weights[None], places)[0]
        return mean, np.maximum(quadratic_form(self.encoder, self.covariance, places), 0.0)

    def advance(self, step: Step, places: Places, mean: Floats, variance: Floats) -> None:
        """Bring a prediction made before `step` up to date, in place."""
        moves = linear_form(self.encoder, step.directions, places)
        mean += step.surprises @ moves
        variance -= np.einsum("kn,kn->n", moves, moves)

    def joint_covariance(self, points: Floats) -> Floats:
        """The (n, n) covariance of f at the points: F S F'."""
        features = self.encoder.encode(points)
        return features @ self.covariance @ features.T


def information(covariance: Floats, noise: float | Floats) -> float:
    """1/2 log det(I + covariance / noise): the nats that readings of such values would give."""
    deviations = np.sqrt(np.full(len(covariance), 1.0) * noise)
    root = _root_of_one_plus(covariance / np.outer(deviations, deviations))
    return float(np.log(np.diag(root)).sum())


def _root_of_one_plus(matrix: Floats) -> Floats:
    return np.asarray(cholesky(matrix + np.eye(len(matrix)), lower=True, check_finite=False))
