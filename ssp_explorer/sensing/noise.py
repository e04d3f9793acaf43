"""How noisy a source of poses is."""

from __future__ import annotations

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ssp_explorer.arrays import Floats, Ints
from ssp_explorer.sensing.trajectory import Points

_REMEMBERED = 256  # samples from which the noise is estimated
_EVERY = 16  # samples between estimates, since a median of many changes slowly
_MEDIAN_PRODUCT = 2.5 * math.log(5 / 3)  # for white noise of unit variance on each axis


class PoseNoise:
    """Estimates the standard deviation of positions on each axis, in metres.

    Noise puts successive poses on opposite sides of the line through their neighbours, whereas
    turning and accelerating put them on the same side. So the estimate is from the lag-one
    autocovariance of those residuals, taken as a median so that jumps do not count.
    """

    def __init__(self) -> None:
        self._sigma, self._samples = 0.0, 0
        self._times, self._points = np.full(2, np.nan), np.zeros(2, dtype=complex)
        self._residual = np.empty(0, dtype=complex)  # the last one, if there is any
        self._products = np.empty(0)

    def add(self, times: Floats, points: Points) -> tuple[Floats, Ints]:
        """The estimate after each of these positions, and the number of samples behind it."""
        times, points = np.concatenate([self._times, times]), np.concatenate([self._points, points])
        self._times, self._points = times[-2:], points[-2:]
        spans, steps = times[1:] - times[:-1], points[1:] - points[:-1]
        rows = np.flatnonzero((spans[:-1] > 0) & (spans[1:] > 0))
        fraction = spans[rows] / (spans[rows] + spans[rows + 1])
        residuals = steps[rows] - fraction * (steps[rows] + steps[rows + 1])
        residuals = np.concatenate([self._residual, residuals])
        self._residual = residuals[-1:]
        products = -(residuals[1:] * residuals[:-1].conj()).real

        sampled = rows[len(rows) - len(products) :]
        samples = self._samples + np.searchsorted(sampled, np.arange(len(times) - 2), "right")
        counts = self._samples + np.arange(1, len(products) + 1)
        due = counts[(counts < 2 * _EVERY) | (counts % _EVERY == 0)]
        self._samples += len(products)
        products = np.concatenate([self._products, products])
        medians = _medians(products, due + len(products) - self._samples)
        sigmas = np.concatenate([[self._sigma], np.sqrt(np.maximum(medians, 0) / _MEDIAN_PRODUCT)])
        self._sigma, self._products = sigmas[-1], products[-_REMEMBERED:]
        return sigmas[np.searchsorted(due, samples, "right")], samples


def _medians(values: Floats, ends: Ints) -> Floats:
    """The upper median of the remembered values before each of `ends`."""
    medians = [np.sort(values[:end])[end // 2] for end in ends[ends < _REMEMBERED]]
    if len(medians) == len(ends):
        return np.array(medians)
    windows = sliding_window_view(values, _REMEMBERED)[ends[len(medians) :] - _REMEMBERED]
    return np.concatenate([medians, np.partition(windows, _REMEMBERED // 2)[:, _REMEMBERED // 2]])
