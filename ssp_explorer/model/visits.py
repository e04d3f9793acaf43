"""Readings summarised by visit, in a table whose size is bounded however long the mission is.

A visit is an unbroken run of readings from one source within one cell of a grid.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ssp_explorer.arrays import Floats, Ints, positive

# The columns of a visit. Those from X to VALUE are means over its readings. EAST and NORTH are the
# direction of travel, and SCATTER is the sum of squares about VALUE. A single reading is a visit
# with a COUNT of one.
COUNT, X, Y, EAST, NORTH, TIME, VALUE, SCATTER, LOW, HIGH, SOURCE = range(11)
COLUMNS = 11
POSITION, HEADING, MEANS = slice(X, Y + 1), slice(EAST, NORTH + 1), slice(X, VALUE + 1)

LONGEST = 60.0  # seconds that a visit lasts at most
SPARE = 0.25  # of its capacity, which a full table frees by merging


def of(points: Floats, values: Floats, times: Floats, sources: Floats) -> Floats:
    """One visit for each reading, as yet with no direction of travel."""
    rows = np.zeros((len(values), COLUMNS))
    rows[:, COUNT], rows[:, POSITION], rows[:, TIME], rows[:, SOURCE] = 1, points, times, sources
    rows[:, VALUE] = rows[:, LOW] = rows[:, HIGH] = values
    return rows


def pool(visits: Floats, starts: Ints) -> Floats:
    """Merge each run of visits, from one of `starts` to the next, into one."""
    pooled, sizes = visits[starts], np.diff(starts, append=len(visits))
    counts = visits[:, COUNT]
    pooled[:, COUNT] = np.add.reduceat(counts, starts)
    for column in range(MEANS.start, MEANS.stop):
        # Offsets from each run's first member keep small differences between large values exact.
        offsets = visits[:, column] - pooled[:, column].repeat(sizes)
        shifts = np.add.reduceat(counts * offsets, starts) / pooled[:, COUNT]
        pooled[:, column] += shifts
    spread = counts * (offsets - shifts.repeat(sizes)) ** 2
    pooled[:, SCATTER] = np.add.reduceat(visits[:, SCATTER] + spread, starts)
    pooled[:, LOW] = np.minimum.reduceat(visits[:, LOW], starts)
    pooled[:, HIGH] = np.maximum.reduceat(visits[:, HIGH], starts)
    return pooled


def by_cell(visits: Floats, size: float) -> Floats:
    """The visits, merged into one for each cell that is `size` across."""
    if not len(visits):
        return visits
    cells = cells_of(visits[:, POSITION], size)
    order = np.argsort(cells, kind="stable")
    return pool(visits[order], run_starts(cells[order]))


def cells_of(points: Floats, size: float) -> Ints:
    """A number for the cell, `size` across, that holds each of the (n, 2) points."""
    x, y = (np.floor(points[:, axis] / size).astype(np.int64) for axis in (0, 1))
    return np.asarray((y << 32) + x)


def run_starts(*keys: Floats | Ints) -> Ints:
    """The rows at which any of the keys differs from the row before, and the first."""
    changes = np.zeros(len(keys[0]), dtype=bool)
    changes[:1] = True
    for key in keys:
        changes[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(changes)


class Visits:
    """At most `capacity` visits to cells that are `size` across at first.

    A full table merges visits to the same cell, and takes larger cells if that is not enough. With
    `timely`, it merges only visits that are closer to each other in time than to the present.
    Only the last row changes when more are added, unless `merges` goes up.
    """

    def __init__(self, size: float, capacity: int, *, timely: bool) -> None:
        self.size, self.capacity, self._timely = size, capacity, timely
        self.merges = 0
        self._table: Floats = np.empty((0, COLUMNS))
        self._count = 0

    @property
    def rows(self) -> Floats:
        """(visits, COLUMNS); a view, valid until the next `add`."""
        return self._table[: self._count]

    def add(self, readings: Floats) -> None:
        """Take in (n, COLUMNS) readings or visits, in the order in which they were made."""
        last = self.rows[-1:]
        rows = np.vstack([last, readings])
        if np.ptp(rows[:, SOURCE]):  # Probes that take turns do not break each other's runs.
            rows = rows[np.argsort(rows[:, SOURCE], kind="stable")]
        cells, minutes = cells_of(rows[:, POSITION], self.size), rows[:, TIME] // LONGEST
        visits = pool(rows, run_starts(cells, rows[:, SOURCE], minutes))
        self._count -= len(last)
        self._extend(_in_order(visits) if np.ptp(visits[:, SOURCE]) else visits)
        if self._count > self.capacity:
            self._make_room()

    def redate(self, time: float) -> None:
        """Give every visit that time."""
        self.rows[:, TIME] = time
        self.merges += 1

    def forget(self, source: int) -> None:
        """Remove the visits of that source."""
        others = self.rows[self.rows[:, SOURCE] != source]
        self._count, self.merges = 0, self.merges + 1
        self._extend(others)

    def state(self, name: str) -> dict[str, Floats]:
        """A copy of the table and the size of its cells, as arrays under that name."""
        return {name: self.rows.copy(), f"{name}_size": np.array(self.size)}

    def restore(self, state: Mapping[str, Floats], name: str) -> None:
        """Take on that state, in place of every visit."""
        self.size, self._count = positive(float(state[f"{name}_size"]), "the cell size"), 0
        self._extend(state[name].reshape(-1, COLUMNS))

    def _extend(self, visits: Floats) -> None:
        """Append visits as they are."""
        start, self._count = self._count, self._count + len(visits)
        if self._count > len(self._table):
            grown = np.empty((self._count + self._count // 8 + 64, COLUMNS))
            grown[:start] = self._table[:start]
            self._table = grown
        self._table[start : self._count] = visits

    def _make_room(self) -> None:
        rows, wanted = self.rows, int((1 - SPARE) * self.capacity)
        while True:
            cells = cells_of(rows[:, POSITION], self.size)
            order = np.lexsort((rows[:, TIME], cells, rows[:, SOURCE]))
            # The cost of merging each visit with the one before it in the same cell.
            costs = np.zeros(len(rows))
            if self._timely:
                times = rows[order, TIME]
                costs[1:] = np.diff(times) / (times.max() - times[1:] + LONGEST)
            costs[run_starts(cells[order], rows[order, SOURCE])] = np.inf
            if (dearest := np.partition(costs, -wanted)[-wanted]) <= 1:
                break
            self.size *= np.sqrt(2)
        merged = pool(rows[order], np.flatnonzero(costs > dearest))
        self._count, self.merges = 0, self.merges + 1
        self._extend(_in_order(merged))


def _in_order(visits: Floats) -> Floats:
    return np.asarray(visits[np.argsort(visits[:, TIME], kind="stable")])
