"""Readings kept on disk, so that a long input is parsed once and never held in memory."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator

import numpy as np

from ssp_explorer.arrays import Floats, Ints
from ssp_explorer.readings import NO_READINGS, Readings

BATCH = 50_000  # readings at a time
_COLUMNS, _ROW_BYTES = 5, 40
SAMPLED = 20_000  # readings at least, and twice that at most
# Readings are astray if they are at most this fraction, and beyond an empty gap that is so many
# times the extent of the rest.
FEW, GAP = 0.1, 10.0


class Spool:
    """Keeps what a model takes of readings: times, places, values and sources. Use it in `with`."""

    def __init__(self) -> None:
        self.count = 0
        self.sample = NO_READINGS  # evenly spread, and still there after the block
        self._stride = 1
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def __enter__(self) -> Spool:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    @property
    def sampled(self) -> Ints:
        """The index of each reading of `sample` among all of them."""
        return np.arange(0, self.count, self._stride)

    def add(self, readings: Readings) -> None:
        """Append the readings."""
        rows = np.column_stack([readings.time, readings.position, readings.value, readings.source])
        self._file.write(rows.tobytes())
        picked = np.arange(-self.count % self._stride, len(readings), self._stride)
        self.sample = Readings.concatenate([self.sample, readings[picked]])
        self.count += len(readings)
        while len(self.sample) > 2 * SAMPLED:
            self.sample, self._stride = self.sample[::2], 2 * self._stride

    def __iter__(self) -> Iterator[Readings]:
        self._file.seek(0)
        while data := self._file.read(BATCH * _ROW_BYTES):
            rows = np.frombuffer(data).reshape(-1, _COLUMNS)
            yield Readings.of(rows[:, 0], rows[:, 1:3], rows[:, 3], source=rows[:, 4])

    def extent(self) -> Floats:
        """The (2, 2) bounds of the readings, without a few that lie far from all the others."""
        centre = np.median(self.sample.position, axis=0)
        reaches = np.sort(np.abs(self.sample.position - centre).max(axis=1))
        outer = np.append(reaches[int(np.ceil((1 - FEW) * len(reaches))) - 1 :], np.inf)
        # A parked robot's jitter is no extent, so a gap is measured against 10 m at least.
        limits = GAP * np.maximum(2 * outer[:-1], 10.0)
        limit = limits[np.argmax(outer[1:] > limits)]
        box = np.array([[np.inf, -np.inf]] * 2)
        for batch in self:
            near = batch.position[np.abs(batch.position - centre).max(axis=1) <= limit]
            box[:, 0] = np.minimum(box[:, 0], near.min(axis=0, initial=np.inf))
            box[:, 1] = np.maximum(box[:, 1], near.max(axis=0, initial=-np.inf))
        return box
