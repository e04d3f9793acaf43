"""From a caller's readings to the cell store: checks, batching, the odometer and the spike gate."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ssp_explorer.arrays import Floats, as_position, positive
from ssp_explorer.model.cells import BACKLOG, COLUMNS, POSITION, REACH, CellStore, summaries_of
from ssp_explorer.model.spikes import SpikeGate

LARGEST_VALUE = 1e100  # squares of larger ones could overflow
MOST_CELLS = 4_000_000  # about 500 MB


class Intake:
    """Owns a `CellStore` of cells `size` across. Readings wait until there are enough of them."""

    def __init__(self, size: float, centre: Floats) -> None:
        self._store = CellStore(size, centre)
        self.size, self.anchor = size, self._store.anchor
        self.readings = 0  # taken in, spikes among them
        self.dropped = 0  # refused: not finite, or absurdly large or far
        self._gate = SpikeGate(self._store)
        self._waiting: list[tuple[Floats, Floats, Floats]] = []
        self._backlog = 0
        self._room = 0  # readings that surely fit under the cap
        self._last: Floats | None = None
        self._odometer = 0.0

    @property
    def store(self) -> CellStore:
        """The store, with every reading so far in it."""
        self._summarise()
        return self._store

    def add(self, points: Floats, values: Floats, times: Floats) -> None:
        """Take in (n, 2) points in the world's coordinates, with (n,) values and times."""
        points = points - self.anchor
        reach = np.maximum(np.abs(points[:, 0]), np.abs(points[:, 1])) / self.size
        good = np.flatnonzero((reach < REACH) & (np.abs(values) < LARGEST_VALUE))
        if len(good) > self._room:
            self._check_room(points[good])
        self._room -= len(good)
        self.readings += len(good)
        self.dropped += len(values) - len(good)
        for start in range(0, len(good), BACKLOG):
            rows = good[start : start + BACKLOG]
            self._waiting.append((points[rows], values[rows], times[rows]))
            self._backlog += len(rows) + 16  # many small arrays cost memory too
            if self._backlog >= BACKLOG:
                self._summarise()

    def state(self) -> dict[str, Floats]:
        """A copy of everything, as named arrays."""
        cells, last = self.store.level(0).summaries, () if self._last is None else self._last
        kept = {"size": self.size, "anchor": self.anchor, "cells": cells, "last": last}
        kept.update(readings=self.readings, dropped=self.dropped, odometer=self._odometer)
        return {
            name: np.array(value, dtype=float) for name, value in kept.items()
        } | self._gate.state()

    @classmethod
    def restored(cls, state: Mapping[str, Floats]) -> Intake:
        """The intake whose `state` that is."""
        intake = cls(positive(float(state["size"]), "the cell size"), as_position(state["anchor"]))
        intake.readings, intake.dropped = int(state["readings"]), int(state["dropped"])
        intake._odometer = float(state["odometer"])
        intake._last = state["last"].reshape(1, 2) if state["last"].size else None
        intake._store.add(state["cells"].reshape(-1, COLUMNS).copy())
        intake._gate.restore(state)
        return intake

    def regridded(self, size: float, centre: Floats) -> Intake:
        """An intake of other cells, which holds the summaries of these."""
        other, cells = Intake(size, centre), self.store.level(0).summaries.copy()
        cells[:, POSITION] += self.anchor - other.anchor
        other._store.add(cells[np.abs(cells[:, POSITION]).max(axis=1, initial=0) < REACH * size])
        other.readings, other.dropped, other._odometer = self.readings, self.dropped, self._odometer
        return other

    def _check_room(self, points: Floats) -> None:
        table = self.store.level(0)
        self._room = MOST_CELLS - len(table)
        if len(points) > self._room:
            new = int((table.find(np.unique(table.keys_of(points))) < 0).sum())
            if new > max(self._room, 0):
                raise ValueError(
                    f"these readings would take the model past {MOST_CELLS:,} cells of "
                    f"{self.size:g} m, so none of them was added; use a coarser resolution"
                )

    def _summarise(self) -> None:
        if self._waiting:
            points, values, times = map(np.concatenate, zip(*self._waiting, strict=True))
            self._waiting, self._backlog = [], 0
            start = points[:1] if self._last is None else self._last
            steps = np.linalg.norm(np.diff(points, axis=0, prepend=start), axis=1)
            odometer = self._odometer + np.cumsum(steps)
            self._last, self._odometer = points[-1:], float(odometer[-1])
            self._gate.add(summaries_of(points, values, odometer, times))
