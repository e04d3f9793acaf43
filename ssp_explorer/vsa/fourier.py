"""Spatial Semantic Pointers in the Fourier domain."""

import numpy as np

from ssp_explorer.arrays import Floats, Grid, Places
from ssp_explorer.vsa.encoder import chunks

CACHED = 128  # points whose phasors are made at a time, so that they stay in the CPU's cache


class FourierEncoder:
    """The features [1, cos(w1.x), sin(w1.x), cos(w2.x), ...] of (k, inputs) frequencies w.

    The SSP of the same frequencies is a scaled rotation of these (see `to_ssp`). A regression
    does not see a rotation, so it works here and needs no FFT.
    """

    def __init__(self, frequencies: Floats) -> None:
        self.frequencies = frequencies  # radians per unit of input
        self._last: tuple[Grid, np.ndarray, np.ndarray] | None = None

    @property
    def dim(self) -> int:
        return 2 * len(self.frequencies) + 1

    def phasors(self, points: Floats) -> np.ndarray:
        """exp(i w.x), as (n, k)."""
        return np.asarray(np.exp(1j * (points @ self.frequencies.T)))

    def encode(self, points: Floats) -> Floats:
        features = np.empty((len(points), self.dim))
        features[:, 0] = 1.0
        for start in range(0, len(points), CACHED):
            run = slice(start, start + CACHED)
            features[run, 1:] = self.phasors(points[run]).view(float)
        return features

    def encode_with_gradient(self, point: Floats) -> Floats:
        """One point's features, then their derivatives by each input, as (1 + inputs, dim)."""
        rows = np.zeros((1 + len(point), self.dim))
        rows[:1] = self.encode(point[None])
        rows[1:, 1::2] = -self.frequencies.T * rows[0, 2::2]
        rows[1:, 2::2] = self.frequencies.T * rows[0, 1::2]
        return rows

    def to_ssp(self, features: Floats) -> Floats:
        """The unit-length SSPs, (n, dim), that these (n, dim) features stand for."""
        spectrum = np.hstack([features[:, :1], features[:, 1::2] + 1j * features[:, 2::2]])
        return np.fft.irfft(spectrum, self.dim)

    def linear_form(self, weights: Floats, places: Places) -> Floats:
        """See `vsa.linear_form`. On a grid, the phasors split into an x and a y factor."""
        if not isinstance(places, Grid):
            return np.hstack([weights @ self.encode(run).T for run in chunks(places)])
        across, along = self._factors(places)
        amplitudes = weights[:, 1::2] - 1j * weights[:, 2::2]
        maps = [((along * row).view(float) @ across.T).ravel() for row in amplitudes]
        return np.asarray(maps + weights[:, :1])

    def _factors(self, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        """The conjugate x factor as real pairs, and the y factor; kept for the last grid."""
        if self._last is None or self._last[0] is not grid:
            across, along = self._waves(grid.xs, 0), self._waves(grid.ys, 1)
            self._last = grid, across.conj().view(float), along
        return self._last[1:]

    def _waves(self, coordinates: Floats, axis: int) -> np.ndarray:
        """One axis's factor of the phasors, with a row for each coordinate."""
        return np.asarray(np.exp(1j * np.outer(coordinates, self.frequencies[:, axis])))
