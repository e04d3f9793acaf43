"""`Stream`: the numbered summaries of one run, as far as this robot has them."""

from __future__ import annotations

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.fleet.summaries import COLUMNS

BLOCK = 48  # rows that are asked for together, and that fit one network packet
AHEAD = 100 * BLOCK  # rows beyond the first gap that are kept until it is filled


class Stream:
    """Rows may come in any order and any number of times. Each is passed on once, in order.

    So all that has been passed on is known from `count` alone, which a run's log gives.
    """

    def __init__(self) -> None:
        self.count = 0  # rows before the first gap
        self._table: Floats = np.empty((0, COLUMNS))  # NaN where a row is missing

    @property
    def rows(self) -> Floats:
        """The rows before the first gap."""
        return self._table[: self.count]

    def put(self, first: int, rows: Floats) -> Floats:
        """Take the rows numbered from `first`, and return those that can now be passed on."""
        before, end = self.count, first + len(rows)
        if end <= before or first > before + AHEAD:
            return rows[:0]
        if end > len(self._table):
            room = np.full((end + end // 4 - len(self._table), COLUMNS), np.nan)
            self._table = np.vstack([self._table, room])
        start = max(first, before)
        self._table[start:end] = rows[start - first :]
        held = np.isfinite(self._table[before : end + AHEAD + BLOCK, 0])
        self.count += int(np.logical_and.accumulate(held).sum())
        return self._table[before : self.count]

    def missing(self, total: int) -> list[int]:
        """The next blocks that lack any of the first `total` rows."""
        numbers = np.arange(self.count, min(total, self.count + AHEAD))
        held = self.count + np.flatnonzero(np.isfinite(self._table[self.count :, 0]))
        return [int(block) for block in np.unique(np.setdiff1d(numbers, held) // BLOCK)]
