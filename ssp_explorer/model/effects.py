"""The features of a reading that are not about place: its time, its source and its heading."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from ssp_explorer.arrays import Floats
from ssp_explorer.model.kernel import Hyperparameters, matern
from ssp_explorer.model.visits import HEADING, SOURCE, TIME

KNOTS_PER_SCALE = 3  # to a `drift_time`
KNOT_GROWTH = 0.05  # the least spacing of knots in the past, as a fraction of their age


class Effects:
    """Features whose weights all have a standard normal prior.

    Drift is known at knots in time, which reach from the first of `visits` to a little beyond
    `now`. The offsets sum to zero, so the map is on the scale of the average source.
    """

    def __init__(self, kernel: Hyperparameters, visits: Floats, now: float) -> None:
        self._kernel = kernel
        self._sources = np.unique(visits[:, SOURCE]) if kernel.offset else np.empty(0)
        self._knots = (
            _knots(visits[:, TIME], now, kernel.drift_time) if kernel.drift else np.empty(0)
        )
        # The Nystrom method: these features have the drift's covariance between any two knots.
        among = self._drift_covariance(self._knots) + 1e-9 * kernel.drift**2 * np.eye(
            len(self._knots)
        )
        self._whitener = (
            solve_triangular(cholesky(among), np.eye(len(among))) if kernel.drift else among
        )
        self.dim = len(self._knots) + len(self._sources) + 2 * bool(kernel.heading)

    def encode(self, visits: Floats) -> Floats:
        """(n, dim) features of the visits."""
        sources = (visits[:, SOURCE, None] == self._sources) - 1 / max(len(self._sources), 1)
        headings = [self._kernel.heading * visits[:, HEADING]] if self._kernel.heading else []
        return np.hstack([self._drift(visits[:, TIME]), self._kernel.offset * sources, *headings])

    def at(self, time: float) -> Floats:
        """(dim,) features of the field itself at that time, with no source and no heading."""
        return np.append(self._drift(np.array([time])), np.zeros(self.dim - len(self._knots)))

    def unresolved(self, times: Floats) -> Floats:
        """The variance of the drift that the features leave out at each time."""
        return np.asarray(self._kernel.drift**2 - (self._drift(times) ** 2).sum(axis=1)).clip(0)

    def _drift(self, times: Floats) -> Floats:
        return np.asarray(self._drift_covariance(times) @ self._whitener)

    def _drift_covariance(self, times: Floats) -> Floats:
        lags = np.abs(times[:, None] - self._knots)
        return matern(self._kernel.drift, self._kernel.drift_time, lags)


def _knots(times: Floats, now: float, scale: float) -> Floats:
    """Times of visits that are far enough apart, and one `scale` of times after `now`."""
    spacing, times = scale / KNOTS_PER_SCALE, np.sort(times)
    knots = list(now + spacing * np.arange(KNOTS_PER_SCALE, -1, -1))
    while earlier := times.searchsorted(knots[-1] - max(spacing, KNOT_GROWTH * (now - knots[-1]))):
        knots.append(times[earlier - 1])
    return np.array(knots if knots[-1] - times[0] < spacing / 4 else [*knots, times[0]])
