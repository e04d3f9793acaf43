"""SSP-MI's surrogate as the paper describes it: equations 3 to 8."""

import numpy as np
from scipy.optimize import minimize_scalar

from ssp_explorer.arrays import Floats, Grid, Places
from ssp_explorer.model.regression import BayesianLinearRegression
from ssp_explorer.vsa import random_ssp

# The paper gives none of these. The prior on the SSP's weights is taken as N(0, I).
DIM = 257
BETA = 100.0  # the noise's precision
# Tried first, in widths of the candidates' box. Equation 4 needs the floor: it scores a fit on its
# own data, and so rewards a length scale too short to say anything between the samples.
LENGTH_SCALES = np.geomspace(0.2, 10, 20)


def fit_length_scale(points: Floats, values: Floats, width: float, seed: int) -> float:
    """Equation 4: the length scale whose posterior mean misses these same values least."""

    def miss(log_scale: float) -> float:
        ssp = random_ssp(points.shape[1], DIM, length_scale=np.exp(log_scale), seed=seed)
        vectors = ssp.encode(points)
        # y - Psi m, by way of an n x n system in place of a DIM x DIM one.
        errors = np.linalg.solve(np.eye(len(points)) + BETA * vectors @ vectors.T, values)
        return float(np.abs(errors).sum())

    logs = np.log(width * LENGTH_SCALES)
    best = int(np.argmin([miss(log) for log in logs]))
    around = logs[max(best - 1, 0)], logs[min(best + 1, len(logs) - 1)]
    return float(np.exp(minimize_scalar(miss, bounds=around, method="bounded").x))


class PaperSsp:
    """A regression over SSPs with random axis vectors, predicting at (n, inputs) candidates.

    The first update fixes the length scale.
    """

    length_scale: float

    def __init__(self, candidates: Floats, seed: int = 0) -> None:
        self._seed, self._width = seed, float(np.ptp(candidates, axis=0).max())
        grid = Grid.behind(candidates) if candidates.shape[1] == 2 else None
        self._places: Places = grid or candidates
        self._regression: BayesianLinearRegression | None = None
        self._mean = np.zeros(len(candidates))
        self._variance = np.ones(len(candidates))  # an SSP has unit length

    def update(self, points: Floats, values: Floats) -> None:
        """Equations 5 and 6, for (k, inputs) points and their (k,) values."""
        if self._regression is None:
            self.length_scale = fit_length_scale(points, values, self._width, self._seed)
            ssp = random_ssp(points.shape[1], DIM, length_scale=self.length_scale, seed=self._seed)
            prior = np.append(1.0, np.full(DIM - 1, 2.0)) / DIM  # N(0, I) in the Fourier domain
            self._regression = BayesianLinearRegression(ssp.fourier, prior)
        features = self._regression.encoder.encode(points)
        step = self._regression.absorb(features * np.sqrt(BETA), values * np.sqrt(BETA))
        self._regression.advance(step, self._places, self._mean, self._variance)

    def predict(self) -> tuple[Floats, Floats]:
        """Equations 7 and 8 at the candidates."""
        return self._mean.copy(), 1 / BETA + self._variance
