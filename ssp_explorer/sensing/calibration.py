"""From the numbers in messages to what the model takes, and back to real units."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats

if TYPE_CHECKING:
    from ssp_explorer.settings.sensing import SensingSettings

_LARGEST_LOG = 150.0  # so that a variance in real units stays finite


class Calibration:
    """A sensor's range, calibration, lag and scale. Every method takes whole arrays."""

    def __init__(self, settings: SensingSettings) -> None:
        self._settings = settings
        self.lag = settings.sensor_delay + settings.sensor_response  # the most a stamp moves back
        self._past = np.empty((0, 2))  # the times and values that later readings depend on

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

        The readings of one call may be in any order. They continue those of the calls before, so
        use one `Calibration` for one stream. A result depends on no later reading.
        """
        settings, values = self._settings, self.convert(raw)
        times = np.array(stamps, dtype=float).reshape(values.shape)
        if settings.sensor_response and len(rows := np.flatnonzero(np.isfinite(values + times))):
            times[rows], values[rows] = self._undo_response(times[rows], values[rows])
        return times - settings.sensor_delay, self.modelled(values)

    def modelled(self, values: ArrayLike) -> Floats:
        """Values in real units, on the scale that the model takes."""
        real, settings = np.asarray(values, dtype=float), self._settings
        return np.log(np.maximum(real, settings.log_floor)) if settings.log_scale else real

    def real(self, mean: ArrayLike, variance: ArrayLike) -> tuple[Floats, Floats]:
        """The model's mean and variance in real units.

        On a log scale these are the median, and the square of half the central 68% interval.
        """
        centre, spread = np.asarray(mean, dtype=float), np.asarray(variance, dtype=float)
        if not self._settings.log_scale:
            return centre, spread
        median = np.exp(np.minimum(centre, _LARGEST_LOG))
        return median, (median * np.sinh(np.sqrt(spread.clip(0, _LARGEST_LOG**2)))) ** 2

    def _undo_response(self, times: Floats, values: Floats) -> tuple[Floats, Floats]:
        response = self._settings.sensor_response
        rows = np.vstack([self._past, np.column_stack([times, values])])
        order, sharp = np.argsort(rows[:, 0], kind="stable"), np.empty_like(rows)
        sharp[order] = np.column_stack(_sharpen(rows[order, 0], rows[order, 1], response))
        # Counting from the last to arrive, not the latest stamp, follows a restarted clock.
        ages, memory = times[-1] - rows[:, 0], 2 * response
        oldest = ages[ages >= memory].min(initial=np.inf)
        self._past = rows[(ages > -memory) & (ages <= oldest)]
        return sharp[-len(times) :, 0], sharp[-len(times) :, 1]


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
