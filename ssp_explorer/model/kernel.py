"""What the model believes before it sees a reading: the field's kernel and the sensor's noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssp_explorer.arrays import Floats

ROOT3 = float(np.sqrt(3.0))
MOST_AVERAGED = 50.0  # however many readings a cell holds, they count as fewer than this
LEAST_NOISE = 1e-7  # of the field's variance; keeps every matrix well conditioned


@dataclass(frozen=True)
class Hyperparameters:
    """A field is `mean` plus a broad and a fine Matern 3/2 process; readings add drift and noise.

    Amplitudes are standard deviations in the sensor's units, and lengths are in metres.
    """

    mean: float
    amplitude: float  # of the broad process
    length_scale: float
    fine_amplitude: float  # of the fine process
    fine_length_scale: float
    stretch: tuple[float, float]  # anisotropy, along the axes and along the diagonals
    noise: float  # independent from reading to reading
    drift: float  # error that readings share along the track, but not between passes
    drift_length: float  # metres of track
    pooling: float = 1.0  # the share of `cell_noise` that the means of full cells prove to have

    @property
    def variance(self) -> float:
        """The prior variance of the field."""
        return self.amplitude**2 + self.fine_amplitude**2

    @property
    def reading_variance(self) -> float:
        """The variance of one reading about the field."""
        return self.drift**2 + self.noise**2

    @cached_property
    def warp(self) -> Floats:
        """The symmetric (2, 2) matrix, of determinant one, that makes the field isotropic."""
        a, b = self.stretch
        size = np.hypot(a, b)
        shear = np.array([[a, b], [b, -a]]) * (np.sinh(size) / size if size else 1.0)
        return np.asarray(np.cosh(size) * np.eye(2) + shear)

    def distance(self, offsets: Floats) -> Floats:
        """The lengths of (..., 2) offsets once they are warped."""
        warped = offsets @ self.warp
        return np.asarray(np.hypot(warped[..., 0], warped[..., 1]))

    def covariance(self, distance: Floats) -> Floats:
        """The field's covariance at warped distances."""
        total = _matern(self.amplitude, self.length_scale, distance)
        total += _matern(self.fine_amplitude, self.fine_length_scale, distance)
        return total

    def drift_covariance(self, track: Floats) -> Floats:
        """The covariance of the errors of readings that are `track` metres of travel apart."""
        return _matern(self.drift, self.drift_length, np.abs(track))

    def cell_noise(self, counts: Floats) -> Floats:
        """The variance of the independent error in the mean of that many readings."""
        shares = 1 / MOST_AVERAGED + (1 - 1 / MOST_AVERAGED) / counts
        return np.asarray(self.noise**2 * self.pooling * shares + LEAST_NOISE * self.variance)

    def spectrum(self, frequency: Floats) -> Floats:
        """The field's variance per unit area of frequency, at warped frequencies in rad/m."""
        return np.asarray(
            sum(
                amplitude**2 * length**2 / (2 * np.pi) * (1 + (frequency * length) ** 2 / 3) ** -2.5
                for amplitude, length in self.processes()
            )
        )

    def variance_above(self, frequency: float | Floats) -> Floats:
        """The part of the field's variance that lies beyond a warped frequency."""
        return np.asarray(
            sum(
                amplitude**2 * (1 + (frequency * length) ** 2 / 3) ** -1.5
                for amplitude, length in self.processes()
            )
        )

    def processes(self) -> list[tuple[float, float]]:
        """The amplitude and length scale of the broad process, then of the fine one."""
        return [(self.amplitude, self.length_scale), (self.fine_amplitude, self.fine_length_scale)]


def _matern(amplitude: float, length: float, distance: Floats) -> Floats:
    falling = np.asarray(distance * (-ROOT3 / length))
    covariance = np.asarray(np.exp(falling))
    falling *= -(amplitude**2)  # in place: tiles spend most of their time here
    falling += amplitude**2
    covariance *= falling
    return covariance
