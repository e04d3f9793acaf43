"""Keeps wild readings out of the store, and lets real narrow peaks in.

A reading far from those just before it is held. It is let in as soon as anything bears it out:
the readings around it on the ground, the two next to it in time, or other held ones beside it.
"""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.model.cells import (
    COLUMNS,
    COUNT,
    HIGH,
    LEVELS,
    LOW,
    POSITION,
    ROW,
    VALUE,
    CellStore,
)

CONTEXT = 12  # earlier readings that each new one is compared with
WITNESSES = 8  # readings on the ground that a held one is compared with
LEEWAY = 3.0  # how far beyond their range a reading may lie, in widths of that range
HELD = 1024  # readings held at most; the oldest are given up as spikes
STEPS = 20  # changes in value that must be seen before their size is trusted
WINDOW = (np.arange(-1, 2)[:, None] * ROW + np.arange(-1, 2)).ravel()

# Columns that a held reading has after those of its summary.
NUMBER, SIDE, RADIUS = range(COLUMNS, COLUMNS + 3)


class SpikeGate:
    """The way into a `CellStore` for single readings, in the order in which they were taken."""

    def __init__(self, store: CellStore) -> None:
        self._store = store
        self._seen = 0
        self._recent: Floats = np.empty((0, COLUMNS))
        self._steps: Floats = np.empty(0)
        self._held: Floats = np.empty((0, RADIUS + 1))

    def add(self, readings: Floats) -> None:
        """Pass (n, COLUMNS) readings on to the store, or hold them."""
        if 0 < self._seen <= CONTEXT:  # the first few had too little to be judged by
            readings = np.vstack([self._recent, readings])
            self._store.clear()
            self._seen, self._recent = 0, self._recent[:0]
            self._steps, self._held = self._steps[:0], self._held[:0]
        values = np.concatenate([self._recent[:, VALUE], readings[:, VALUE]])
        steps = np.abs(np.diff(values[max(len(self._recent) - 1, 0) :]))
        trusted = len(self._steps) >= STEPS
        self._steps = np.concatenate([self._steps, steps[steps > 0]])[-4 * STEPS :]
        if not trusted and len(self._steps) >= STEPS:
            self._held[:, RADIUS] = np.inf

        sides = self._sides(values, len(readings))
        self._store.add(readings[sides == 0])
        odd = np.flatnonzero(sides)
        if len(odd):
            notes = [self._seen + odd, sides[odd], np.full(len(odd), np.inf)]
            self._held = np.vstack([self._held, np.column_stack([readings[odd], *notes])])
        self._seen += len(readings)
        self._recent = np.vstack([self._recent, readings[-CONTEXT:]])[-CONTEXT:]
        while len(readings := self._review(readings)):
            self._store.add(readings)
        self._held = self._held[-HELD:]

    def state(self) -> dict[str, Floats]:
        """A copy of all that the gate remembers."""
        kept = {
            "seen": self._seen,
            "recent": self._recent,
            "steps": self._steps,
            "held": self._held,
        }
        return {name: np.array(value, dtype=float) for name, value in kept.items()}

    def restore(self, state: Mapping[str, Floats]) -> None:
        """Take up where `state` was."""
        self._seen, self._steps = int(state["seen"]), state["steps"].flatten()
        self._recent = state["recent"].reshape(-1, COLUMNS).copy()
        self._held = state["held"].reshape(-1, RADIUS + 1).copy()

    def _beyond(self, values: Floats, low: Floats, high: Floats) -> Floats:
        """+1 for values far above `high`, -1 for those far below `low`, else 0."""
        # A counter or a coarse converter repeats one value, yet its usual step is no spike.
        step = np.sort(self._steps)[len(self._steps) // 2] if len(self._steps) >= STEPS else 0.0
        leeway = LEEWAY * np.maximum(high - low, step)
        return np.asarray(1.0 * (values > high + leeway) - (values < low - leeway))

    def _sides(self, values: Floats, count: int) -> Floats:
        """Which of the last `count` values stand out from the middle half of those before."""
        if len(values) < 5:
            return np.zeros(count)
        if len(values) == count:  # nothing came before, so those that follow stand in
            values = np.concatenate([np.resize(values, CONTEXT), values])
        before = np.sort(sliding_window_view(values[:-1], CONTEXT), axis=1)
        low, high = before[:, CONTEXT // 4], before[:, -1 - CONTEXT // 4]
        return self._beyond(values[CONTEXT:], low, high)

    def _review(self, news: Floats) -> Floats:
        """Release the held readings that are borne out, looking again at those near `news`."""
        held = self._held
        if not len(held):
            return held[:, :COLUMNS]
        box = np.column_stack([news[:, POSITION].min(axis=0), news[:, POSITION].max(axis=0)])
        gaps = np.abs(held[:, POSITION] - held[:, POSITION].clip(box[:, 0], box[:, 1]))
        due = gaps.max(axis=1) <= 2 * held[:, RADIUS]
        if not due.any():
            return held[:0, :COLUMNS]
        low, high, witnesses, held[due, RADIUS] = self._surroundings(held[due, POSITION])
        free = self._in_a_run()
        free[due] |= self._beyond(held[due, VALUE], low, high) == 0
        free[due] |= self._fellows(held[due]) >= np.maximum(3, witnesses / 5)
        self._held = held[~free]
        return held[free, :COLUMNS]

    def _surroundings(self, points: Floats) -> Floats:
        """Lowest value, highest value, count and cell size of the smallest block of 3 x 3 cells
        around each point that holds enough witnesses, as (4, n)."""
        found = np.zeros((4, len(points)))
        wanted = min(WITNESSES, self._store.readings)
        open_ = np.arange(len(points))
        for level in range(LEVELS):
            table = self._store.level(level)
            rows = table.find(table.keys_of(points[open_])[:, None] + WINDOW)
            cells, visited = table.summaries[rows], rows >= 0
            found[0, open_] = np.where(visited, cells[..., LOW], np.inf).min(axis=1)
            found[1, open_] = np.where(visited, cells[..., HIGH], -np.inf).max(axis=1)
            found[2, open_] = (cells[..., COUNT] * visited).sum(axis=1)
            found[3, open_] = table.size
            open_ = open_[found[2, open_] < wanted]
            if not len(open_):
                break
        found[:2, open_] = [[-np.inf], [np.inf]]  # nothing near enough to speak against these
        return found

    def _in_a_run(self) -> Bools:
        """Which held readings are one of three in a row that stand out on the same side."""
        linked = (np.diff(self._held[:, NUMBER]) == 1) & (np.diff(self._held[:, SIDE]) == 0)
        run = np.concatenate([[0], np.cumsum(~linked)])
        return np.asarray(np.bincount(run)[run] >= 3)

    def _fellows(self, some: Floats) -> Floats:
        """How many held readings on the same side lie beside each of `some`, itself included."""
        counts = np.zeros(len(some))
        for side in np.unique(some[:, SIDE]):
            tree = cKDTree(self._held[self._held[:, SIDE] == side, POSITION])
            mine = some[:, SIDE] == side
            radii = 0.75 * some[mine, RADIUS]
            counts[mine] = tree.query_ball_point(some[mine, POSITION], radii, return_length=True)
        return counts
