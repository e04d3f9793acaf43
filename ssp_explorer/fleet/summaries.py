"""What a robot tells its fleet of its readings: one row for each visit to a small cell."""

from __future__ import annotations

from collections import Counter

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.model.visits import LONGEST, cells_of, run_starts
from ssp_explorer.readings import Readings

TIME, X, Y, VALUE, RAW = range(5)
COLUMNS = 5
CELLS = 128  # to a side
LOGGED_DECIMALS = 4  # of the times and positions in a run's log


def to_rows(readings: Readings) -> Floats:
    """The readings as (n, COLUMNS)."""
    return np.column_stack([readings.time, readings.position, readings.value, readings.raw])


def from_rows(rows: Floats, source: int) -> Readings:
    """One reading of that source for each row."""
    return Readings.of(rows[:, TIME], rows[:, [X, Y]], rows[:, VALUE], rows[:, RAW], source=source)


class Summariser:
    """Averages each unbroken run of readings within a cell that is `size` metres across.

    Only a cell's first, second, fourth, eighth visit and so on are told, so a robot that is parked
    or on patrol soon has little to say. The same readings give the same rows however they are
    batched, and also when they are read back from the run's log.
    """

    def __init__(self, size: float) -> None:
        self._size = size
        self._visits: Counter[int] = Counter()  # by cell
        self._open: tuple[int, float] | None = None  # the cell and the minute of the last visit
        self._sums, self._count = np.zeros(COLUMNS), 0

    def add(self, rows: Floats, *, spots: bool = False) -> Floats:
        """The summaries of the visits that these readings end. `spots` are told one by one."""
        if spots or not len(rows):
            return rows
        logged = rows[:, :VALUE].round(LOGGED_DECIMALS)
        cells, minutes = cells_of(logged[:, [X, Y]], self._size), logged[:, TIME] // LONGEST
        starts, told = run_starts(cells, minutes), []
        keys = zip(cells[starts].tolist(), minutes[starts].tolist(), strict=True)
        counts = np.diff(starts, append=len(rows)).tolist()
        for key, sums, count in zip(keys, np.add.reduceat(rows, starts), counts, strict=True):
            if key != self._open:
                if self._open and self._visits[self._open[0]].bit_count() == 1:
                    told.append(self._sums / self._count)
                self._open, self._sums, self._count = key, np.zeros(COLUMNS), 0
                self._visits[key[0]] += 1
            self._sums, self._count = self._sums + sums, self._count + count
        return np.reshape(told, (-1, COLUMNS))
