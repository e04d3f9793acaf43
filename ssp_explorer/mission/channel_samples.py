"""What the other sensors read when the main one takes a spot sample."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ssp_explorer.readings import NO_READINGS, Readings

LATE = 1.0  # seconds by which a channel's reading may follow the main one's


class ChannelSamples:
    """Gives each sample one reading of every channel: the latest since it was asked for."""

    def __init__(self) -> None:
        self._latest: dict[int, Readings] = {}  # by channel
        self._sample, self._until = NO_READINGS, -math.inf
        self._done: set[int] = set()  # the channels that the sample has

    def take(self, now: float, sample: Readings, arrived: Readings) -> Readings:
        """Those of the valid readings that belong to a sample, at its place and time.

        `sample` is the main sensor's, in the step in which it is taken, and otherwise empty.
        """
        for number in np.unique(arrived.channel).tolist():
            self._latest[number] = arrived[arrived.channel == number][-1:]
        if len(sample):
            self._sample, self._until, self._done = sample[-1:], now + LATE, set()
        if not self._until - LATE <= now <= self._until:
            return NO_READINGS
        site = self._sample
        taken = {
            number: replace(reading, time=site.time, position=site.position, odometry=site.odometry)
            for number, reading in self._latest.items()
            if number not in self._done and reading.time[0] >= site.time[0]
        }
        self._done.update(taken)
        return Readings.concatenate(taken.values())
