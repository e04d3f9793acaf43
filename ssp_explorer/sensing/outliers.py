"""Tell a pose that is briefly wrong from a robot that has been relocalised."""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.sensing.clock import jumped
from ssp_explorer.sensing.noise import PoseNoise
from ssp_explorer.sensing.trajectory import NO_POSES, Poses

JITTER = 1.0  # metres that a pose may move in no time
_SIGMAS = 6.0  # standard deviations of noise by which it may move, if that is more
_FEWEST, _NOISIEST = 5, 8.0  # samples that tell the noise, and metres beyond which it is jumping
_ACCELERATION = 4.0  # metres a second squared that surprise in no robot
_MARGIN = 0.25  # the fraction of its speed by which a robot may surprise as well
_BASELINE = 0.5  # seconds over which a speed is judged, as poses may come in bursts
_MEMORY = 60.0  # seconds in which a speed that was shown fades
_PATIENCE = 0.5  # seconds for which a jump must persist
MOST_DOUBTED = 2000  # poses; so many have persisted, whatever their stamps say


def patience(timeout: float) -> float:
    """Seconds for which a jump must persist, which must not make the pose stale."""
    return min(_PATIENCE, timeout / 2)


class _Pose(NamedTuple):
    number: int  # among all the poses of its source
    time: float
    point: complex
    speed: float


class PoseOutlierFilter:
    """Passes poses that continue the track, and holds the others until they persist or stop.

    How far a pose may be from the last depends on the poses' noise and on the speed that the robot
    has shown, which starts at `shown` and counts up to `max_speed`. The first pose is held too, and
    so is one that is over `timeout` late. With a `max_speed` of zero, every pose passes.
    """

    def __init__(self, max_speed: float, timeout: float, shown: float = 0.0) -> None:
        self.glitches = self.relocalisations = 0
        self._max_speed, self._timeout, self._shown = max_speed, timeout, shown
        self.clear()

    def clear(self) -> None:
        """Forget the track, and the noise of its source."""
        self.held_for = 0.0  # seconds from the track's end to the first pose that was held since
        self._noise, self._jitter, self._velocity = PoseNoise(), JITTER, 0j
        self._track: _Pose | None = None  # the latest pose that passed
        self._mark: _Pose | None = None  # where the next measurement of velocity starts
        self._doubted: list[_Pose] = []
        self._in_a_row = 0  # of the latest poses, those that passed
        self._poses, self._first = NO_POSES, 0  # those still needed, and the first one's number
        self._max_gap = np.empty(0)  # of each of them that has just passed, and otherwise NaN

    def apply(self, new: Poses) -> tuple[Poses, Floats]:
        """The poses that pass by now, and the gap before each that `Trajectory.add` may bridge."""
        row, poses = len(self._poses), self._poses + new
        self._poses, self._max_gap = poses, np.full(len(poses), np.nan)
        if self._max_speed:
            self._judge_from(row)
        else:
            restarted = jumped(np.diff(poses.time, prepend=-math.inf))
            self._max_gap[row:] = np.where(restarted, 0.0, self._timeout)[row:]
        needed = max(len(poses) - len(self._doubted) - 2, 0)
        self._poses, self._first = poses[needed:], self._first + needed
        passed = self._max_gap >= 0
        return poses[passed], self._max_gap[passed]

    def _judge_from(self, row: int) -> None:
        """Pass each smooth stretch at once, and judge the poses around a jump one by one."""
        poses, jitter = self._poses, np.full(len(self._poses), JITTER)
        sigma, samples = self._noise.add(poses.time[row:], poses.points[row:])
        credible = (samples >= _FEWEST) & (sigma <= _NOISIEST)
        jitter[row:] = np.maximum(JITTER, _SIGMAS * sigma * credible)
        rough = [*np.flatnonzero(~self._smooth(jitter)).tolist(), len(poses)]
        while row < len(poses):
            end = rough[bisect_left(rough, row)]
            if end > row and self._in_a_row >= 2 and self._track == self._pose(row - 1):
                self._pass_stretch(row, end)
                row = end
            else:
                self._jitter = float(jitter[row])
                self._judge(row)
                row += 1

    def _smooth(self, jitter: Floats) -> Bools:
        """Which poses lie where the robot would be, had it stopped or kept up its last step."""
        smooth = np.zeros(len(jitter), dtype=bool)
        times, points = self._poses.time, self._poses.points
        elapsed, steps = times[1:] - times[:-1], points[1:] - points[:-1]
        velocity = steps[:-1] / np.where(elapsed[:-1] > 0, elapsed[:-1], np.inf)
        elapsed, steps = elapsed[1:], steps[1:]
        miss = np.minimum(np.abs(steps), np.abs(steps - velocity * elapsed))
        change = _ACCELERATION * np.maximum(elapsed, _BASELINE) ** 2
        allowed = jitter[2:] + np.minimum(change, self._max_speed * elapsed)
        smooth[2:] = (elapsed > 0) & (miss <= allowed)
        return smooth

    def _pass_stretch(self, row: int, end: int) -> None:
        self._max_gap[row:end] = self._timeout
        self._track = self._pose(end - 1)
        # Only the poses at which a baseline ends tell anything new of the speed.
        times, marks = self._poses.time[row:end].tolist(), []
        assert self._mark
        index = bisect_left(times, self._mark.time + _BASELINE)
        while index < len(times):
            marks.append(row + index)
            index = bisect_left(times, times[index] + _BASELINE, index + 1)
        if marks:
            marked = self._poses[np.array(marks)]
            self._show(marked.time.tolist(), marked.points.tolist())
            self._mark = self._pose(marks[-1])

    def _judge(self, row: int) -> None:
        pose, track, doubted = self._pose(row), self._track, self._doubted
        before = self._pose(max(row - 2, 0))
        steady = bool(doubted) and self._steady(before, doubted[-1], pose)
        if steady and before == track:  # What looked like a jump was the robot setting off.
            self._pass([doubted.pop(), pose], self._timeout)
            return
        if steady and track is None and len(doubted) == 1:  # It was fast from its first pose.
            doubted.insert(0, before)
            self.glitches -= 1
        on_doubted = steady or (bool(doubted) and self._follows(doubted[-1], pose))
        if track and self._follows(track, pose):
            # Given time any jump is within reach of the track, but it was still a jump.
            rival = on_doubted and self._miss(doubted[-1], pose) < self._miss(track, pose)
            if not rival:
                self._reject()
                self._pass([pose], self._timeout + self.held_for)  # A glitch leaves no gap.
                return
        if not on_doubted:
            self._reject()
        self._hold(pose)

    def _hold(self, pose: _Pose) -> None:
        """Doubt a pose, and begin a new track if the doubted ones have now persisted."""
        track, doubted = self._track, self._doubted
        doubted.append(pose)
        self._in_a_row = 0
        if track and not self.held_for and 0 < pose.time - track.time <= self._timeout:
            self.held_for = pose.time - track.time
        if pose.time - doubted[0].time >= patience(self._timeout) or len(doubted) >= MOST_DOUBTED:
            self.relocalisations += track is not None
            self._track, self._mark, self._doubted = None, None, []
            self._pass(doubted, 0.0)

    def _pass(self, poses: list[_Pose], first_gap: float) -> None:
        for pose in poses:
            self._max_gap[pose.number - self._first] = self._timeout
            if self._track is None or pose.time > self._track.time:
                self._track = pose
            self._mark = self._mark or pose
            if pose.time >= self._mark.time + _BASELINE:
                self._show([pose.time], [pose.point])
                self._mark = pose
        self._max_gap[poses[0].number - self._first] = first_gap
        self._in_a_row += len(poses)
        self.held_for = 0.0

    def _show(self, times: list[float], points: list[complex]) -> None:
        """Measure the velocity from the mark to the first point, and from each to the next."""
        assert self._mark
        then, there = self._mark.time, self._mark.point
        for time, point in zip(times, points):
            self._velocity = (point - there) / (time - then)
            self._shown = max(abs(self._velocity), self._shown * math.exp((then - time) / _MEMORY))
            then, there = time, point

    def _reject(self) -> None:
        self.glitches += len(self._doubted)
        self._doubted.clear()

    def _pose(self, row: int) -> _Pose:
        poses = self._poses
        point = complex(poses.position.item(row, 0), poses.position.item(row, 1))
        return _Pose(self._first + row, poses.time.item(row), point, poses.speed.item(row))

    def _miss(self, last: _Pose, pose: _Pose) -> float:
        """How far `pose` is from where the robot would be, had it stopped or driven on."""
        step = pose.point - last.point
        return min(abs(step), abs(step - self._velocity * (pose.time - last.time)))

    def _follows(self, last: _Pose, pose: _Pose) -> bool:
        """Whether `pose` is within reach of `last`, or near to where the robot was heading."""
        elapsed, jitter = pose.time - last.time, self._jitter
        if jumped(elapsed, back=self._timeout):
            return False
        span, bound = max(abs(elapsed), _BASELINE), self._max_speed * abs(elapsed)
        change = (_MARGIN * self._shown + _ACCELERATION * span) * span
        reported = 2 * max(last.speed, pose.speed) * abs(elapsed)
        reach = max(min(self._shown * span + change, bound), reported)
        within_reach = abs(pose.point - last.point) <= jitter + reach
        return within_reach or self._miss(last, pose) <= jitter + min(change, bound)

    def _steady(self, first: _Pose, last: _Pose, pose: _Pose) -> bool:
        """Whether the step to `last` was kept up, as it is by a robot that is just fast."""
        if not first.time < last.time < pose.time:
            return False
        elapsed, step = pose.time - last.time, pose.point - last.point
        ahead = (last.point - first.point) * (elapsed / (last.time - first.time))
        allowed = self._jitter + min(abs(ahead), self._max_speed * elapsed)
        return abs(step - ahead) < min(abs(step), allowed)
