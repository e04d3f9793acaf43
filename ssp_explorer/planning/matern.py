"""An isotropic Matern 5/2 kernel in any number of dimensions, and its fit to a few samples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import betainc, gamma

from ssp_explorer.arrays import Floats

ORDER = 2.5
LENGTH_SCALES = np.geomspace(0.04, 0.5, 6)
NUGGETS = np.geomspace(1e-6, 1.0, 13)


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


def matern_family(points: Floats) -> tuple[list[Matern], Floats, Floats]:
    """Kernels of several length scales, their (k, n, n) matrices, and -2 log of their priors."""
    inputs, distance = points.shape[1], cdist(points, points)
    kernels = [Matern(scale * np.sqrt(inputs / 2), inputs) for scale in LENGTH_SCALES]
    grams = np.array([kernel.covariance(distance) for kernel in kernels])
    return kernels, grams, np.log(LENGTH_SCALES / 0.25) ** 2


class Choice(NamedTuple):
    """Indices of the best matrix and the best version of the values, and what goes with them."""

    gram: int
    version: int
    variance: float
    nugget: float  # as a share of the variance


def most_probable(grams: Floats, versions: Floats, penalties: Floats) -> Choice:
    """Choose among k (n, n) correlation matrices and (v, n) values, with (k, v) penalties.

    One eigendecomposition of each matrix gives the likelihood of every version and nugget.
    """
    spectra, vectors = np.linalg.eigh(grams)
    spectra = np.maximum(spectra, 0.0)[:, :, None] + NUGGETS
    variances = (versions @ vectors) ** 2 @ (1 / spectra) / versions.shape[1]
    variances[variances == 0] = 1.0  # a function that has been constant so far
    costs = versions.shape[1] * np.log(variances) + np.log(spectra).sum(axis=1, keepdims=True)
    best = np.unravel_index((costs + penalties[..., None] + 4 * NUGGETS).argmin(), costs.shape)
    return Choice(int(best[0]), int(best[1]), float(variances[best]), float(NUGGETS[best[2]]))
