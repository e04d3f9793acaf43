"""Positions over time."""

from __future__ import annotations

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import ArrayLike, NDArray


def interpolate(
    pose_times: ArrayLike, positions: ArrayLike, times: ArrayLike, max_gap: float
) -> NDArray[np.float64]:
    """Positions at `times`, shape (n, d), from m >= 1 `positions` at increasing `pose_times`.

    A row is NaN if its time is outside the poses' span, or between two poses that are more than
    `max_gap` seconds apart.
    """
    known, wanted = np.asarray(pose_times, dtype=float), np.asarray(times, dtype=float)
    columns = np.asarray(positions, dtype=float).T
    result = np.column_stack([np.interp(wanted, known, axis, np.nan, np.nan) for axis in columns])
    after = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    gap = known[after] - known[np.maximum(after - 1, 0)]
    result[(gap > max_gap) & (wanted != known[after])] = np.nan
    return result


class PoseBuffer:
    """The last `horizon` seconds of rows of `width` numbers, sorted however they arrive."""

    def __init__(self, max_gap: float, horizon: float = 30.0, width: int = 3) -> None:
        self._width = width
        self._max_gap = max_gap
        self._horizon = max(horizon, 2 * max_gap)
        self._stamps: list[float] = []
        self._positions: list[tuple[float, ...]] = []

    def __len__(self) -> int:
        return len(self._stamps)

    @property
    def latest(self) -> tuple[float, tuple[float, ...]] | None:
        """The newest stamp and its position."""
        return (self._stamps[-1], self._positions[-1]) if self._stamps else None

    def add(self, stamp: float, position: tuple[float, ...]) -> None:
        """Insert a pose. One from before the horizon means that the source's clock restarted."""
        if self._stamps and stamp < self._stamps[-1] - self._horizon:
            self.clear()
        index = bisect_left(self._stamps, stamp)
        repeated = index < len(self._stamps) and self._stamps[index] == stamp
        self._stamps[index : index + repeated] = [stamp]
        self._positions[index : index + repeated] = [position]
        expired = bisect_left(self._stamps, self._stamps[-1] - self._horizon)
        del self._stamps[:expired], self._positions[:expired]

    def cut(self, stamp: float) -> None:
        """Begin a new track at `stamp`: forget later poses, and never bridge from earlier ones."""
        index = bisect_left(self._stamps, stamp)
        del self._stamps[index:], self._positions[index:]
        if self._stamps:
            self.add((self._stamps[-1] + stamp) / 2, (math.nan,) * self._width)

    def clear(self) -> None:
        """Forget every pose."""
        self._stamps.clear()
        self._positions.clear()

    def at(self, stamps: list[float]) -> NDArray[np.float64]:
        """Positions at `stamps`, shape (n, width), NaN where the buffer cannot tell."""
        if not (self._stamps and stamps):
            return np.full((len(stamps), self._width), np.nan)
        first = max(bisect_left(self._stamps, min(stamps)) - 1, 0)
        span = slice(first, bisect_left(self._stamps, max(stamps)) + 1)
        return interpolate(self._stamps[span], self._positions[span], stamps, self._max_gap)
