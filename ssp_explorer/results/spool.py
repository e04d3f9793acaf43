"""Readings kept on disk, so that a long input is parsed once and never held in memory."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator

import numpy as np

from ssp_explorer.arrays import Floats

RUN = 50_000  # rows at a time
SAMPLED = 20_000  # rows at least, and twice that at most
# Readings are astray if they are at most this share, and beyond an empty gap that is so many times
# the extent of the rest.
FEW, GAP = 0.1, 10.0


class Spool:
    """Rows of x, y and value, in order. Use it in a `with` block."""

    def __init__(self) -> None:
        self.count = 0
        self.sample: Floats = np.empty((0, 3))  # every `stride`th row
        self.stride = 1
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def __enter__(self) -> Spool:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def add(self, rows: Floats) -> None:
        """Append (n, 3) rows."""
        self._file.write(rows.tobytes())
        self.sample = np.vstack([self.sample, rows[-self.count % self.stride :: self.stride]])
        self.count += len(rows)
        while len(self.sample) > 2 * SAMPLED:
            self.sample, self.stride = self.sample[::2], 2 * self.stride

    def __iter__(self) -> Iterator[Floats]:
        self._file.seek(0)
        while data := self._file.read(RUN * 24):
            yield np.frombuffer(data).reshape(-1, 3)

    def extent(self) -> Floats:
        """The (2, 2) bounds of the readings, without a few that lie far from all the others."""
        centre = np.median(self.sample[:, :2], axis=0)
        reaches = np.sort(np.abs(self.sample[:, :2] - centre).max(axis=1))
        outer = np.append(reaches[int(np.ceil((1 - FEW) * len(reaches))) - 1 :], np.inf)
        # A parked robot's jitter is no extent, so a gap is measured against 10 m at least.
        limits = GAP * np.maximum(2 * outer[:-1], 10.0)
        limit = limits[np.argmax(outer[1:] > limits)]
        box = np.array([[np.inf, -np.inf]] * 2)
        for rows in self:
            near = rows[np.abs(rows[:, :2] - centre).max(axis=1) <= limit, :2]
            box[:, 0] = np.minimum(box[:, 0], near.min(axis=0, initial=np.inf))
            box[:, 1] = np.maximum(box[:, 1], near.max(axis=0, initial=-np.inf))
        return box
