"""`Ledger`: every summary that a robot has, its own and its peers'."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.fleet import summaries
from ssp_explorer.fleet.messages import LARGEST_NUMBER, MOST_RUNS
from ssp_explorer.fleet.stream import Stream
from ssp_explorer.readings import MOST_WAITING, Readings


class Ledger:
    """Holds a stream for each run. `runs` lists their ids by `Readings.source`, our own first.

    All that it passes on goes to the run's log, so after a restart the log restores it, and the
    ledger and the map cannot disagree about what has been counted.
    """

    def __init__(self, runs: Sequence[str], cell: float | None = None) -> None:
        self.streams = {run: Stream() for run in runs}
        self.own = runs[0]
        self.cell: float | None = None  # metres across the cells of our own summaries
        self._summariser: summaries.Summariser | None = None
        self._waiting: Floats = np.empty((0, summaries.COLUMNS))  # for the size of a cell
        if cell:
            self.lay_out(cell)

    @property
    def runs(self) -> list[str]:
        """The ids of the runs, in the order of their sources."""
        return list(self.streams)

    @property
    def holds(self) -> dict[str, int]:
        """How many rows of each run can be given to others."""
        return {run: stream.count for run, stream in self.streams.items() if stream.count}

    def lay_out(self, cell: float) -> None:
        """Summarise in cells of that size, unless one has been chosen already."""
        if self._summariser is None:
            self.cell, self._summariser = cell, summaries.Summariser(cell)

    def add_own(self, readings: Readings, *, spots: bool = False) -> None:
        """Summarise those of the readings that are our own, valid and of the main channel."""
        rows = summaries.to_rows(readings[(readings.source == 0) & (readings.channel == 0)])
        rows = np.vstack([self._waiting, rows[(np.abs(rows) < LARGEST_NUMBER).all(axis=1)]])
        if self._summariser is None:
            self._waiting = rows[-MOST_WAITING:]
        else:
            self._waiting, stream = rows[:0], self.streams[self.own]
            stream.put(stream.count, self._summariser.add(rows, spots=spots))

    def add(self, run: str, first: int, rows: Floats) -> Readings:
        """Take a peer's rows, and return what is new. Raises `ValueError` if there is no room."""
        if run not in self.streams and len(self.streams) >= MOST_RUNS:
            raise ValueError(f"the fleet has had {MOST_RUNS} runs, which is the limit")
        new = self.streams.setdefault(run, Stream()).put(first, rows)
        return summaries.from_rows(new, self.runs.index(run))

    def restore(self, logged: Readings, *, spots: bool = False) -> None:
        """Take the next readings of the run's own log."""
        self.add_own(logged, spots=spots)
        for source, stream in list(enumerate(self.streams.values()))[1:]:
            stream.put(stream.count, summaries.to_rows(logged[logged.source == source]))
