"""An isotropic Matern 5/2 kernel in any number of dimensions, and its fit to a few samples."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import betainc, gamma

from ssp_explorer.arrays import Floats

ORDER = 2.5
LENGTH_SCALES = np.geomspace(0.03, 1.2, 9)
NUGGETS = np.geomspace(1e-6, 1.0, 13)
K = dict(l0=0.25, lw=1.0)


@dataclass(frozen=True)
class Matern:
    """Of variance one, on the unit cube."""

    length_scale: float
    inputs: int

    @property
    def warp(self) -> Floats:
        return np.eye(self.inputs)

    def covariance(self, distance: Floats) -> Floats:
        scaled = distance * self._rate
        return np.asarray((1 + scaled * (1 + scaled / 3)) * np.exp(-scaled))

    def spectrum(self, frequency: Floats) -> Floats:
        power = ORDER + self.inputs / 2
        scale = gamma(power) / gamma(ORDER) / (np.pi * self._rate**2) ** (self.inputs / 2)
        return np.asarray(scale * (1 + (frequency / self._rate) ** 2) ** -power)

    def variance_above(self, frequency: float | Floats) -> Floats:
        return np.asarray(betainc(ORDER, self.inputs / 2, 1 / (1 + (frequency / self._rate) ** 2)))

    @property
    def _rate(self) -> float:
        return float(np.sqrt(2 * ORDER)) / self.length_scale


def fit_matern(points: Floats, values: Floats) -> tuple[Matern, float, float]:
    """The most probable kernel for values about zero, its variance, and the nugget's share."""
    inputs, distance = points.shape[1], cdist(points, points)
    kernels = [Matern(scale * np.sqrt(inputs / 2), inputs) for scale in LENGTH_SCALES]
    grams = np.array([kernel.covariance(distance) for kernel in kernels])
    best, variance, nugget = fit_gram(grams, values, (np.log(LENGTH_SCALES / K["l0"]) / K["lw"]) ** 2)
    return kernels[best], variance, nugget


def fit_gram(grams: Floats, values: Floats, penalties: Floats) -> tuple[int, float, float]:
    """Which of k (n, n) correlation matrices suits the values, at what variance and nugget.

    One eigendecomposition of each gives the likelihood of every nugget.
    """
    spectra, vectors = np.linalg.eigh(grams)
    spectra = np.maximum(spectra, 0.0)[:, None] + NUGGETS[:, None]
    variances = ((values @ vectors)[:, None] ** 2 / spectra).mean(axis=2)
    variances[variances == 0] = 1.0  # a function that has been constant so far
    costs = len(values) * np.log(variances) + np.log(spectra).sum(axis=2)
    best, nugget = np.unravel_index((costs + penalties[:, None] + 4 * NUGGETS).argmin(), costs.shape)
    return int(best), float(variances[best, nugget]), float(NUGGETS[nugget])
