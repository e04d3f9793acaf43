"""The slow, obvious model that ours is measured against: an exact Matern 3/2 Gaussian process."""

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from ssp_explorer.arrays import Floats


def matern(distance: Floats, length_scale: float) -> Floats:
    scaled = np.sqrt(3) * distance / length_scale
    return (1 + scaled) * np.exp(-scaled)


class ExactGP:
    """Conditioned on every point. `noise_share` is the noise's variance over the field's."""

    def __init__(
        self, points: Floats, values: Floats, length_scale: float, noise_share: float
    ) -> None:
        self.points, self.mean = points, values.mean()
        self.length_scale, self.noise_share = length_scale, noise_share
        matrix = matern(cdist(points, points), length_scale) + noise_share * np.eye(len(points))
        self.root = cholesky(matrix, lower=True, check_finite=False)
        self.weights = cho_solve((self.root, True), values - self.mean)
        self.variance = self.weights @ (values - self.mean) / len(values)

    @classmethod
    def fit(cls, points: Floats, values: Floats, *, most: int = 1000) -> "ExactGP":
        """With hyperparameters by maximum likelihood on about `most` evenly spaced rows."""
        rows = slice(None, None, max(len(points) // most, 1))
        extent = np.ptp(points, axis=0).max()

        def cost(logs: Floats) -> float:
            model = cls(points[rows], values[rows], extent * np.exp(logs[0]), np.exp(logs[1]))
            return np.log(model.variance) / 2 + np.log(np.diag(model.root)).mean()

        limits = [(-7.0, 1.5), (-14.0, 3.0)]
        found = minimize(cost, [-2.5, -3.0], bounds=limits, tol=1e-4, options={"eps": 1e-5}).x
        model = cls(points, values, extent * np.exp(found[0]), np.exp(found[1]))
        model.variance = cls(
            points[rows], values[rows], model.length_scale, model.noise_share
        ).variance
        return model

    def predict_mean(self, points: Floats) -> Floats:
        return self.mean + matern(cdist(points, self.points), self.length_scale) @ self.weights

    def predict(self, points: Floats, *, noise: bool = True) -> tuple[Floats, Floats]:
        shared = matern(cdist(self.points, points), self.length_scale)
        explained = (solve_triangular(self.root, shared, lower=True) ** 2).sum(axis=0)
        variance = self.variance * (1 + noise * self.noise_share - explained)
        return self.mean + self.weights @ shared, variance
