"""What the model believes before it sees a reading: the terms of a reading, and their covariances.

    reading = mean + broad(x) + fine(x) + change(x, t) + drift(t)        the field
              + offset(source) + heading . direction + nugget + noise    the errors

Each term is a Gaussian process or variable, and one with an amplitude of zero is absent.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ssp_explorer.arrays import Floats

ROOT3 = float(np.sqrt(3.0))
EPOCH = 0.05  # of `change_time`, or of a lag that is longer
LEAST_NOISE = 1e-7  # of the field's variance; keeps every matrix well conditioned


@dataclass(frozen=True)
class Hyperparameters:
    """Amplitudes are standard deviations in the sensor's units; scales are metres or seconds."""

    mean: float
    amplitude: float  # of the broad part of the field, a Matern 3/2 process
    length_scale: float
    fine_amplitude: float = 0.0  # of the fine part, likewise
    fine_length_scale: float = 1.0
    stretch: tuple[float, float] = (0.0, 0.0)  # anisotropy, along the axes and the diagonals
    change: float = 0.0  # the part that changes: Matern 3/2 in space, and exponential in time
    change_length_scale: float = 1.0
    change_time: float = 1.0
    drift: float = 0.0  # of the whole site, Matern 3/2 in time
    drift_time: float = 1.0
    offset: float = 0.0  # of each source
    heading: float = 0.0  # the error that follows the direction of travel
    nugget: float = 0.0  # error that the readings of one visit share
    noise: float = 0.0  # independent from reading to reading
    crowding: float = 1.0  # visits that share each bit of detail too fine for the features

    @property
    def variance(self) -> float:
        """The prior variance of the field at one place, drift aside."""
        return self.amplitude**2 + self.fine_amplitude**2 + self.change**2

    @property
    def reading_variance(self) -> float:
        """The variance of a new reading about the field."""
        return self.noise**2 + self.nugget**2 + self.heading**2

    @property
    def timed(self) -> bool:
        """Whether the field depends on the time."""
        return bool(self.change or self.drift)

    @cached_property
    def warp(self) -> Floats:
        """The symmetric (2, 2) matrix, of determinant one, that makes the field isotropic."""
        a, b = self.stretch
        size = np.hypot(a, b)
        shear = np.array([[a, b], [b, -a]]) * (np.sinh(size) / size if size else 1.0)
        return np.asarray(np.cosh(size) * np.eye(2) + shear)

    @cached_property
    def changing(self) -> "Hyperparameters":
        """The kernel in space of the part that changes."""
        return Hyperparameters(0.0, self.change, self.change_length_scale, stretch=self.stretch)

    def shortened(self, length: float) -> "Hyperparameters":
        """The kernel with the same finest lasting detail, but no length scale above that one."""
        broad, fine = min(length / self.length_scale, 1), min(length / self.fine_length_scale, 1)
        return replace(
            self,
            amplitude=self.amplitude * broad**1.5,
            length_scale=self.length_scale * broad,
            fine_amplitude=self.fine_amplitude * fine**1.5,
            fine_length_scale=self.fine_length_scale * fine,
            change=0.0,
        )

    def distance(self, offsets: Floats) -> Floats:
        """The lengths of (..., 2) offsets once they are warped."""
        warped = offsets @ self.warp
        return np.asarray(np.hypot(warped[..., 0], warped[..., 1]))

    def covariance(self, distance: Floats) -> Floats:
        """The field's covariance at one time, at warped distances."""
        (amplitude, length), *others = self._processes
        total = matern(amplitude, length, distance)
        for amplitude, length in others:
            total += matern(amplitude, length, distance)
        return total

    def changed_by(self, lags: Floats) -> Floats:
        """The variance of the change at one place over that many seconds, drift aside."""
        return np.asarray(-2 * self.change**2 * np.expm1(-np.abs(lags) / self.change_time))

    def epochs(self, lags: Floats) -> Floats:
        """A number for each lag, which is shared by those that the field hardly changes between."""
        if not self.change:
            return np.zeros(len(lags))
        return np.asarray(np.log1p(np.abs(lags) / self.change_time) // EPOCH)

    def visit_noise(self, counts: Floats) -> Floats:
        """The variance of the error of a visit with that many readings."""
        return np.asarray(self.nugget**2 + self.noise**2 / counts + LEAST_NOISE * self.variance)

    def spectrum(self, frequency: Floats) -> Floats:
        """The field's variance per unit area of frequency, at warped frequencies in rad/m."""
        return np.asarray(
            sum(
                amplitude**2 * length**2 / (2 * np.pi) * (1 + (frequency * length) ** 2 / 3) ** -2.5
                for amplitude, length in self._processes
            )
        )

    def variance_above(self, frequency: float | Floats) -> Floats:
        """The part of the field's variance that lies beyond a warped frequency."""
        return np.asarray(
            sum(
                amplitude**2 * (1 + (frequency * length) ** 2 / 3) ** -1.5
                for amplitude, length in self._processes
            )
        )

    @property
    def _processes(self) -> list[tuple[float, float]]:
        amplitudes = self.amplitude, self.fine_amplitude, self.change
        lengths = self.length_scale, self.fine_length_scale, self.change_length_scale
        return [process for process in zip(amplitudes, lengths) if process[0]]


def matern(amplitude: float, length: float, distance: Floats) -> Floats:
    """amplitude^2 (1 + r) exp(-r), where r is the root of three times the distance over length."""
    falling = np.asarray(distance * (-ROOT3 / length))
    covariance = np.asarray(np.exp(falling))
    falling *= -(amplitude**2)  # in place, as tiles spend most of their time here
    falling += amplitude**2
    covariance *= falling
    return covariance
