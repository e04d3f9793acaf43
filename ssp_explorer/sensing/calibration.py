"""From the numbers in messages to what the model takes, and back to real units."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats

if TYPE_CHECKING:
    from ssp_explorer.settings.sensing import SensingSettings

_LARGEST_LOG = 150.0  # so that a variance in real units stays finite


class Sensor:
    """A sensor's range, calibration, lag and scale. Every method takes whole arrays."""

    def __init__(self, settings: SensingSettings) -> None:
        self._settings = settings
        self.lag = settings.sensor_delay + settings.sensor_response  # the most a stamp moves back
        self.memory = 2 * settings.sensor_response  # seconds of earlier readings that matter

    def convert(self, raw: ArrayLike) -> Floats:
        """Readings in real units, NaN where they are invalid."""
        settings, numbers = self._settings, np.asarray(raw, dtype=float)
        low, high = settings.valid_range or (-np.inf, np.inf)
        with np.errstate(all="ignore"):
            values = settings.sensor_scale * numbers**settings.sensor_exponent
        valid = np.isfinite(numbers) & np.isfinite(values) & (numbers >= low) & (numbers <= high)
        return np.where(valid, values + settings.sensor_offset, np.nan)

    def process(self, stamps: ArrayLike, raw: ArrayLike) -> tuple[Floats, Floats]:
        """The time that each reading tells of, and its value for the model: NaN if invalid.

        Readings may come in any order. A result depends on no later reading, and on no earlier
        one but those of the last `memory` seconds and the one before them.
        """
        settings, times, values = self._settings, np.array(stamps, dtype=float), self.convert(raw)
        if settings.sensor_response:
            rows = np.flatnonzero(np.isfinite(values + times))
            rows = rows[np.argsort(times[rows], kind="stable")]
            if len(rows):
                sharp = _sharpen(times[rows], values[rows], settings.sensor_response)
                times[rows], values[rows] = sharp
        if settings.log_scale:
            values = np.log(np.maximum(values, settings.log_floor))
        return times - settings.sensor_delay, values

    def real(self, mean: ArrayLike, variance: ArrayLike) -> tuple[Floats, Floats]:
        """The model's mean and variance in real units.

        On a log scale these are the median, and the square of half the central 68% interval.
        """
        centre, spread = np.asarray(mean, dtype=float), np.asarray(variance, dtype=float)
        if not self._settings.log_scale:
            return centre, spread
        median = np.exp(np.minimum(centre, _LARGEST_LOG))
        return median, (median * np.sinh(np.sqrt(spread.clip(0, _LARGEST_LOG**2)))) ** 2

    def identity(self) -> dict[str, Any]:
        """The settings that must agree for modelled values to be comparable."""
        names = ["sensor_scale", "sensor_exponent", "sensor_offset", "log_scale"]
        names += ["log_floor"] if self._settings.log_scale else []
        return {name: getattr(self._settings, name) for name in names}


class SensorStream:
    """`Sensor.process` for readings that come a few at a time."""

    def __init__(self, sensor: Sensor) -> None:
        self._sensor = sensor
        self._past = np.empty((0, 2))

    def process(self, stamps: ArrayLike, raw: ArrayLike) -> tuple[Floats, Floats]:
        """Times and values of one or more new readings."""
        new, memory = np.column_stack([stamps, raw]), self._sensor.memory
        rows = np.vstack([self._past, new])
        times, values = self._sensor.process(rows[:, 0], rows[:, 1])
        if memory:
            # Counting from the last to arrive, not the latest stamp, follows a restarted clock.
            ages = new[-1, 0] - rows[:, 0]
            usable = np.isfinite(values) & (ages > -memory)
            oldest = ages[usable & (ages >= memory)].min(initial=np.inf)
            self._past = rows[usable & (ages <= oldest)]
        return times[-len(new) :], values[-len(new) :]


def _sharpen(times: Floats, values: Floats, response: float) -> tuple[Floats, Floats]:
    """Undo a first-order response: the field is the reading plus `response` times its slope.

    Level and slope come from the means of the two halves of a window that ends at each reading,
    and hold at the window's middle. Its width keeps the noise within about 1.5 times the
    sensor's own at any rate; sparse readings are merely dated back.
    """
    clock, heights = times - times[0], values - values[0]
    steps = np.diff(clock, prepend=-response)
    half = np.cbrt(response**2 * steps).clip(response / 4, response)
    before = np.concatenate([[0.0], heights[:-1]])
    areas = np.cumsum(steps * (heights + before) / 2)

    def area_until(ends: Floats) -> Floats:
        last = np.maximum(np.searchsorted(clock, ends, side="right") - 1, 0)
        height = (heights[last] + np.interp(ends, clock, heights)) / 2
        return np.asarray(areas[last] + (ends - clock[last]) * height)

    start, middle = area_until(clock - 2 * half), area_until(clock - half)
    early, late = (middle - start) / half, (areas - middle) / half
    return times - half, values[0] + (early + late) / 2 + response * (late - early) / half
