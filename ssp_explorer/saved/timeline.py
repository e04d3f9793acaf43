"""The times of a recording, made to run on across restarts of its clock.

A map is of the latest time that its model was given. If times went back, as when a simulation is
reset or a run is resumed with another clock, the map would stay in the past.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ssp_explorer.readings import DISORDER, Readings


class Timeline:
    """Goes on from the time `latest`, which is NaN if nothing came before."""

    def __init__(self, latest: float = np.nan) -> None:
        self._stamp, self._offset = latest, 0.0

    def onward(self, readings: Readings) -> Readings:
        """The next readings, with each jump into the past taken to have lasted no time."""
        timed = np.isfinite(readings.time)
        if not timed.any():
            return readings
        times = readings.time.copy()
        steps = np.diff(times[timed], prepend=self._stamp)
        offsets = self._offset - np.cumsum(np.where(steps < -DISORDER, steps, 0.0))
        self._stamp, self._offset = float(times[timed][-1]), float(offsets[-1])
        times[timed] += offsets
        return replace(readings, time=times)
