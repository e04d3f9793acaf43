"""The times of a recording, made to run on across restarts of its clock.

A map is of the latest time that its model was given. If times went back, as when a simulation is
reset or a run is resumed with another clock, the map would stay in the past.

The clock is that of source 0, the robot itself. Its peers' readings are dated by that clock too,
but they may arrive minutes late, so their times say nothing about it.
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
        own = np.isfinite(readings.time) & (readings.source == 0)
        stamps = np.append(self._stamp, readings.time[own])
        steps = np.diff(stamps)
        offsets = self._offset - np.cumsum(np.append(0.0, np.where(steps < -DISORDER, steps, 0.0)))
        self._stamp, self._offset = float(stamps[-1]), float(offsets[-1])
        return replace(readings, time=readings.time + offsets[np.cumsum(own)])
