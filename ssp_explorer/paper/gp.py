"""GP-MI's surrogate: an exact Gaussian process with GPy's defaults, updated incrementally."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit

from ssp_explorer.arrays import Floats

JITTER = 1e-8  # GPy adds this to the noise of the samples, but not to that of a prediction
ROOM = 512  # samples for which memory is reserved at first; it doubles when full


class Hyperparameters(NamedTuple):
    """Of the radial basis kernel, and of the noise."""

    variance: float
    length_scale: float
    noise: float  # a variance

    def kernel(self, squared_distances: Floats) -> Floats:
        """The covariance of f between points that far apart."""
        return np.asarray(self.variance * np.exp(squared_distances * (-0.5 / self.length_scale**2)))


def fit_hyperparameters(points: Floats, values: Floats) -> Hyperparameters:
    """Maximum likelihood as GPy finds it: one L-BFGS run from (1, 1, 1), through a softplus."""
    squared = cdist(points, points, "sqeuclidean")
    identity = np.eye(len(points))

    def unpack(free: Floats) -> Hyperparameters:
        return Hyperparameters(*np.logaddexp(0, np.maximum(free, -100)))

    def cost(free: Floats) -> tuple[float, Floats]:
        guess = unpack(free)
        kernel = guess.kernel(squared)
        try:
            factor = cho_factor(kernel + (guess.noise + JITTER) * identity)
        except np.linalg.LinAlgError:
            return np.inf, np.zeros(3)
        weights = cho_solve(factor, values)
        slope = (cho_solve(factor, identity) - np.outer(weights, weights)) / 2
        gradient = [
            np.sum(slope * kernel) / guess.variance,
            np.sum(slope * kernel * squared) / guess.length_scale**3,
            np.trace(slope),
        ]
        fit = values @ weights + len(values) * np.log(2 * np.pi)
        return fit / 2 + np.log(np.diag(factor[0])).sum(), expit(free) * gradient

    start = np.full(3, np.log(np.e - 1))
    return unpack(minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxfun": 1000}).x)


class ExactGP:
    """Equations 1 and 2 at (n, dimensions) candidates, with a zero mean and unscaled values.

    The first update fixes the hyperparameters. Each sample then adds one row to the Cholesky
    factor L and one to L^-1 K(samples, candidates), so the t-th costs O(t n) time and memory.
    """

    hyperparameters: Hyperparameters

    def __init__(self, candidates: Floats) -> None:
        self._candidates = candidates
        self._mean = np.zeros(len(candidates))
        self._explained = np.zeros(len(candidates))  # prior variance less posterior variance
        self._points: Floats = candidates[:0]
        self._factor: Floats = np.empty(0)  # L's rows, end to end
        self._surprises: Floats = np.empty(0)  # L^-1 y
        self._rows: Floats = np.empty((ROOM, len(candidates)))

    def update(self, points: Floats, values: Floats) -> None:
        """Take in (k, dimensions) points and their (k,) values."""
        if not len(self._points):
            self.hyperparameters = fit_hyperparameters(points, values)
        for point, value in zip(points, values, strict=True):
            self._add(point[None], value)

    def predict(self) -> tuple[Floats, Floats]:
        """The mean and the variance, noise included, at the candidates."""
        variance, _, noise = self.hyperparameters
        return self._mean.copy(), np.maximum(variance - self._explained, 0.0) + noise

    def _add(self, point: Floats, value: float) -> None:
        variance, _, noise = self.hyperparameters
        count = len(self._points)
        if count == len(self._rows):
            self._rows = np.vstack([self._rows, np.empty_like(self._rows)])
        link = self._covariance(point, self._points)
        if count:
            link = blas.dtpsv(count, self._factor, link, trans=1)
        deviation = np.sqrt(max(variance - float(link @ link), 0.0) + noise + JITTER)
        row = (self._covariance(point, self._candidates) - link @ self._rows[:count]) / deviation
        surprise = (value - link @ self._surprises) / deviation
        self._mean += surprise * row
        self._explained += row * row
        self._rows[count] = row
        self._points = np.vstack([self._points, point])
        self._factor = np.concatenate([self._factor, link, [deviation]])
        self._surprises = np.append(self._surprises, surprise)

    def _covariance(self, point: Floats, others: Floats) -> Floats:
        return self.hyperparameters.kernel(cdist(point, others, "sqeuclidean")[0])
