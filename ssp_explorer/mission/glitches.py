"""Tell a pose that is briefly wrong from a robot that has been relocalised."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Bools, Floats

_JITTER = 1.0  # metres that a pose may move in no time
_PATIENCE = 0.5  # seconds for which a jump must persist
_MOST_DOUBTED = 2000  # poses; so many have persisted, whatever their stamps say

# For logs: the seconds that a row counts as, the steps of the usual length that make a jump, the
# share of steps that may be jumps, and the rows of a track and around a jump.
_ROW, _JUMP, _MOST_JUMPS, _SHORTEST_TRACK, _CONTEXT = 0.125, 20.0, 0.03, 200, 16


class Pose(NamedTuple):
    """`values` begins with x and y. `speed` is what the source itself reports, if anything."""

    stamp: float
    values: tuple[float, ...]
    speed: float = 0.0


class Gate:
    """Passes poses that continue the track, and holds the others until they persist or stop.

    The first pose is held too. One that is over `timeout` late is a jump of the source's clock.
    """

    def __init__(self, max_speed: float, timeout: float) -> None:
        self.rejected = self.jumps = 0
        self._max_speed = max_speed
        self._timeout = timeout
        self.patience = min(_PATIENCE, timeout / 2)
        self._track: Pose | None = None
        self._doubted: list[Pose] = []
        self._recent: tuple[Pose, ...] = ()

    def add(self, pose: Pose) -> tuple[list[Pose], bool]:
        """The poses that are now believed, and whether they begin a new track."""
        if not self._max_speed:
            return [pose], False
        track, doubted, steady = self._track, self._doubted, self._steady(pose)
        self._recent = (*self._recent[-1:], pose)
        on_doubted = bool(doubted) and (steady or self._follows(doubted[-1], pose))
        if track and (self._follows(track, pose) or (steady and not doubted)):
            # Given time any jump is within reach of the track, but it was still a jump.
            rival = on_doubted and _apart(doubted[-1], pose) < _apart(track, pose)
            if not rival:
                self._reject()
                self._track = max(track, pose, key=lambda either: either.stamp)
                return [pose], False
        if not on_doubted:
            self._reject()
        doubted.append(pose)
        if pose.stamp - doubted[0].stamp < self.patience and len(doubted) < _MOST_DOUBTED:
            return [], False
        self.jumps += track is not None
        self._track, self._doubted = pose, []
        return doubted, True

    def clear(self) -> None:
        """Forget the track."""
        self._track, self._doubted, self._recent = None, [], ()

    def _reject(self) -> None:
        self.rejected += len(self._doubted)
        self._doubted.clear()

    def _follows(self, last: Pose, pose: Pose) -> bool:
        elapsed = pose.stamp - last.stamp
        reach = _JITTER + abs(elapsed) * max(self._max_speed, 2 * last.speed, 2 * pose.speed)
        return elapsed >= -self._timeout and _apart(last, pose) <= reach

    def _steady(self, pose: Pose) -> bool:
        """Whether the last step was kept up, as it is by a robot that is just fast."""
        if len(self._recent) < 2:
            return False
        first, last = self._recent
        if not first.stamp < last.stamp < pose.stamp:
            return False
        share = (pose.stamp - last.stamp) / (last.stamp - first.stamp)
        ahead = tuple(b + share * (b - a) for a, b in zip(first.values[:2], last.values))
        return self._follows(last._replace(values=ahead), pose)


def stray_rows(points: Floats) -> Bools:
    """Which of a log's (n, 2) positions the gate rejects, with rows for a clock.

    A log's times cannot be relied on, so a jump is a step that is far longer than most. If there
    are many, the rows are not a track, and none is rejected.
    """
    stray, steps = np.zeros(len(points), dtype=bool), np.hypot(*np.diff(points, axis=0).T)
    if len(points) < _SHORTEST_TRACK or not steps.any():
        return stray
    longest = _JUMP * float(np.quantile(steps[steps > 0], 0.9))
    jumps = np.flatnonzero(steps > _JITTER + longest)
    if len(jumps) > _MOST_JUMPS * len(steps):
        return stray
    # Only the rows around a jump need the gate.
    around = np.unique((jumps[:, None] + np.arange(-_CONTEXT, _CONTEXT)).clip(0, len(points) - 1))
    for rows in np.split(around, np.flatnonzero(np.diff(around) > 1) + 1):
        gate, stray[rows] = Gate(longest / _ROW, math.inf), True
        for row, (x, y) in zip(rows.tolist(), points[rows].tolist()):
            stray[[int(pose.values[2]) for pose in gate.add(Pose(row * _ROW, (x, y, row)))[0]]] = (
                False
            )
    return stray


def _apart(one: Pose, other: Pose) -> float:
    return math.dist(one.values[:2], other.values[:2])
