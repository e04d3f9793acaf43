"""Tell a pose that is briefly wrong from a robot that has been relocalised."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.sensing.odometer import PoseNoise

_JITTER = 1.0  # metres that a pose may move in no time
_SIGMAS = 6.0  # standard deviations of noise by which it may move, if that is more
_FEWEST, _NOISIEST = 5, 8.0  # samples that tell the noise, and metres beyond which it is jumping
_ACCELERATION = 4.0  # metres a second squared that surprise in no robot
_MARGIN = 0.25  # the share of its speed by which a robot may surprise as well
_BASELINE = 0.5  # seconds over which a speed is judged, as poses may come in bursts
_MEMORY = 60.0  # seconds in which a speed that was shown fades
_PATIENCE = 0.5  # seconds for which a jump must persist
_MOST_DOUBTED = 2000  # poses; so many have persisted, whatever their stamps say

# For logs: the seconds that a row counts as, the steps of the usual length that make a jump, the
# share of steps that may be jumps, and the rows of a track and around a jump.
_ROW, _JUMP, _MOST_JUMPS, _SHORTEST_TRACK, _CONTEXT = 0.125, 10.0, 0.03, 200, 16


class Pose(NamedTuple):
    """`values` begins with x and y. `speed` is what the source itself reports, if anything."""

    stamp: float
    values: tuple[float, ...]
    speed: float = 0.0


class Gate:
    """Passes poses that continue the track, and holds the others until they persist or stop.

    How far a pose may be from the last depends on the poses' noise and on the speed that the robot
    has shown, which starts at `shown` and counts up to `max_speed`. The first pose is held too.
    One that is over `timeout` late is a jump of the source's clock.
    """

    def __init__(self, max_speed: float, timeout: float, shown: float = 0.0) -> None:
        self.rejected = self.jumps = 0
        self.noise = PoseNoise()
        self.patience = min(_PATIENCE, timeout / 2)
        self._max_speed = max_speed
        self._timeout = timeout
        self._shown = shown
        self._velocity = 0j
        self._mark: Pose | None = None  # where the next measurement of velocity starts
        self._track: Pose | None = None
        self._doubted: list[Pose] = []
        self._recent: tuple[Pose, ...] = ()

    def add(self, pose: Pose) -> tuple[list[Pose], bool]:
        """The poses that are now believed, and whether they begin a new track."""
        self.noise.add(pose.stamp, _point(pose))
        if not self._max_speed:
            return [pose], False
        track, doubted, recent = self._track, self._doubted, self._recent
        self._recent = (*recent[-1:], pose)
        steady = bool(doubted) and self._steady(recent[0], recent[-1], pose)
        if steady and recent[0] is track:  # What looked like a jump was the robot setting off.
            return self._believe([doubted.pop(), pose]), False
        if steady and track is None and len(doubted) == 1:  # It was fast from its first pose.
            doubted.insert(0, recent[0])
            self.rejected -= 1
        on_doubted = steady or (bool(doubted) and self._follows(doubted[-1], pose))
        if track and self._follows(track, pose):
            # Given time any jump is within reach of the track, but it was still a jump.
            rival = on_doubted and self._miss(doubted[-1], pose) < self._miss(track, pose)
            if not rival:
                self._reject()
                return self._believe([pose]), False
        if not on_doubted:
            self._reject()
        doubted.append(pose)
        if pose.stamp - doubted[0].stamp < self.patience and len(doubted) < _MOST_DOUBTED:
            return [], False
        self.jumps += track is not None
        self._track, self._mark, self._doubted = None, None, []
        return self._believe(doubted), True

    def clear(self) -> None:
        """Forget the track, and the noise of its source."""
        self._track, self._mark, self._doubted, self._recent = None, None, [], ()
        self.noise, self._velocity = PoseNoise(), 0j

    def _believe(self, poses: list[Pose]) -> list[Pose]:
        for pose in poses:
            if self._track is None or pose.stamp > self._track.stamp:
                self._track = pose
            mark = self._mark = self._mark or pose
            if (elapsed := pose.stamp - mark.stamp) >= _BASELINE:
                self._mark, self._velocity = pose, (_point(pose) - _point(mark)) / elapsed
                self._shown = max(abs(self._velocity), self._shown * math.exp(-elapsed / _MEMORY))
        return poses

    def _reject(self) -> None:
        self.rejected += len(self._doubted)
        self._doubted.clear()

    def _miss(self, last: Pose, pose: Pose) -> float:
        """How far `pose` is from where the robot would be, had it stopped or driven on."""
        step = _point(pose) - _point(last)
        return min(abs(step), abs(step - self._velocity * (pose.stamp - last.stamp)))

    def _jitter(self) -> float:
        credible = self.noise.samples >= _FEWEST and self.noise.sigma <= _NOISIEST
        return max(_JITTER, _SIGMAS * self.noise.sigma) if credible else _JITTER

    def _follows(self, last: Pose, pose: Pose) -> bool:
        """Whether `pose` is within reach of `last`, or near to where the robot was heading."""
        elapsed, step = pose.stamp - last.stamp, _point(pose) - _point(last)
        if elapsed < -self._timeout:
            return False
        if abs(step) <= (jitter := self._jitter()):
            return True
        span, bound = max(abs(elapsed), _BASELINE), self._max_speed * abs(elapsed)
        change = (_MARGIN * self._shown + _ACCELERATION * span) * span
        reported = 2 * max(last.speed, pose.speed) * abs(elapsed)
        reach = max(min(self._shown * span + change, bound), reported)
        return abs(step) <= jitter + reach or self._miss(last, pose) <= jitter + min(change, bound)

    def _steady(self, first: Pose, last: Pose, pose: Pose) -> bool:
        """Whether the step to `last` was kept up, as it is by a robot that is just fast."""
        if not first.stamp < last.stamp < pose.stamp:
            return False
        elapsed, step = pose.stamp - last.stamp, _point(pose) - _point(last)
        ahead = (_point(last) - _point(first)) * (elapsed / (last.stamp - first.stamp))
        allowed = self._jitter() + min(abs(ahead), self._max_speed * elapsed)
        return abs(step - ahead) < min(abs(step), allowed)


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
        gate, stray[rows] = Gate(longest / _ROW, math.inf, shown=longest / _ROW), True
        for row, (x, y) in zip(rows.tolist(), points[rows].tolist()):
            stray[[int(pose.values[2]) for pose in gate.add(Pose(row * _ROW, (x, y, row)))[0]]] = (
                False
            )
    return stray


def _point(pose: Pose) -> complex:
    return complex(pose.values[0], pose.values[1])
