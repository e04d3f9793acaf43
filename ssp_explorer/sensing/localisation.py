"""Where the frame of the poses lies in the global frame, over time."""

from __future__ import annotations

import math

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.geometry.transforms import IDENTITY, Frames, Transform
from ssp_explorer.sensing.outliers import MOST_DOUBTED, patience
from ssp_explorer.sensing.trajectory import NO_POSES, Poses, Trajectory
from ssp_explorer.settings.sensing import SensingSettings

_CORRECTION = 2.0  # metres by which localisation may move the robot without being doubted
_AHEAD = 30.0  # seconds; localisers such as AMCL date their transforms into the future


class Localisation:
    """Follows a transform such as map to odom, and leaves out its glitches.

    A transform that moves the robot far is held until it has persisted, as a pose would be.
    """

    def __init__(self, settings: SensingSettings, frames: Frames | None) -> None:
        self.glitches = self.relocalisations = 0
        self._frames, self._timeout = frames, settings.pose_timeout
        self._correction = _CORRECTION if settings.max_speed else math.inf
        self.clear()

    def clear(self) -> None:
        """Forget every transform."""
        self.trajectory = Trajectory()
        self._fixed: Transform | None = None  # the transform, if it holds at all times
        self._newest = -math.inf  # the stamp of tf's newest transform
        self._taken = -math.inf  # the time up to which they have been taken in
        self._doubted = NO_POSES

    def update(self, robot: Trajectory) -> None:
        """Take in the new transforms from the frame of the robot's poses, of which it has some."""
        frames, frame = self._frames, robot.poses.frame
        newest = frames.lookup(frame, None) if frames else IDENTITY
        self._fixed = newest if newest and newest.stamp is None else None
        if not (frames and newest) or newest.stamp is None:
            return
        if newest.stamp < self._newest:  # tf has been cleared since.
            self.clear()
        self._newest, until = newest.stamp, min(newest.stamp, robot.poses.time[-1] + _AHEAD)
        if until > self._taken:
            new, self._taken = Poses.of_frame(frames, frame, self._taken, until), until
            self._filter(self.trajectory.poses[-1:] + self._doubted + new, robot)

    def at(self, poses: Poses, overdue: Bools) -> Floats:
        """The (n, 3) positions of `poses` in the global frame, or NaN where that is unknown.

        For those that are `overdue`, and cannot wait for a later transform, the nearest will do.
        """
        if self._fixed:
            return self._fixed.move(poses.position)
        reach = np.where(overdue, self._timeout, 0.0)
        return self.trajectory.at(poses.time, reach).move(poses.position)

    def latest(self, pose: Poses) -> Floats | None:
        """The (3,) position of one pose by the newest transform, if there is a recent one."""
        if self._fixed:
            return self._fixed.move(pose.position[0])
        recent = -_AHEAD <= pose.time[0] - self._newest <= self._timeout
        if not (recent and len(self.trajectory.poses)):
            return None
        return np.asarray(self.trajectory.poses[-1:].move(pose.position)[0])

    def _filter(self, transforms: Poses, robot: Trajectory) -> None:
        """Add those that pass. The first is trusted, and may be in the trajectory already."""
        times, count = transforms.time, len(transforms)
        positions = robot.at(times, math.inf).position

        def far(earlier: Poses, rows: slice) -> Bools:
            shift = transforms[rows].move(positions[rows]) - earlier.move(positions[rows])
            return np.asarray(np.hypot(shift[:, 0], shift[:, 1]) > self._correction)

        # Either end of a gap this long would stand in for the transform anyway.
        max_gap, row, self._doubted = np.full(count, 2 * self._timeout), 0, NO_POSES
        for jump in (1 + np.flatnonzero(far(transforms[:-1], slice(1, None)))).tolist():
            if jump <= row:
                continue
            persisted = int(np.searchsorted(times, times[jump] + patience(self._timeout)))
            row = min(persisted, jump + MOST_DOUBTED)
            away = far(transforms[jump - 1 : jump], slice(jump, row + 1))
            if not away.all():
                row = jump + int(away.argmin())
                max_gap[jump:row] = np.nan
                self.glitches += 1
            elif row < count:
                max_gap[jump] = 0.0
                self.relocalisations += 1
            else:
                max_gap[jump:], self._doubted = np.nan, transforms[jump:]
        passed = max_gap >= 0
        passed[: min(len(self.trajectory.poses), 1)] = False
        self.trajectory.add(transforms[passed], max_gap[passed])
