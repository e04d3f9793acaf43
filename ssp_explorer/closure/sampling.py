"""The two things that a correction is made from: the robot's track, and corrected poses."""

from __future__ import annotations

import math

import numpy as np

from ssp_explorer.closure.track import NO_TRACK, Track, as_complex
from ssp_explorer.sensing.synchronizer import Synchronizer
from ssp_explorer.sensing.trajectory import Poses

_FARTHEST = 1e8  # metres from the origin, beyond any frame on Earth


class Sampler:
    """Takes the robot's track from a synchronizer, which keeps only the last half minute."""

    def __init__(self, synchronizer: Synchronizer) -> None:
        self._synchronizer, self._taken = synchronizer, -math.inf

    def take(self) -> Track:
        """The poses since the last call that can be placed in the global frame."""
        poses = self._synchronizer.trajectory.poses
        if len(poses) and poses.time[-1] < self._taken:  # The clock has gone back.
            self._taken = -math.inf
        poses = poses[poses.time > self._taken]
        if not len(poses):
            return NO_TRACK
        place, ahead = (
            as_complex(self._synchronizer.in_global_frame(Poses(poses.time, poses.position + step)))
            for step in np.array([(0.0, 0.0, 0.0), (1.0, 0.0, 0.0)])
        )
        track = Track(poses.time, poses.points, place, np.exp(1j * np.angle(ahead - place)))
        track = track[np.isfinite(place)]
        self._taken = float(track.time.max(initial=self._taken))
        return track


def usable(poses: Poses, frame: str, global_frame: str) -> Poses:
    """Corrected poses in the order of their times. Raises a `ValueError` that names their flaw."""
    if frame not in ("", global_frame):
        raise ValueError(f"it is in frame '{frame}', and global_frame is '{global_frame}'")
    if not (np.abs(poses.position) < _FARTHEST).all():
        raise ValueError("it has positions that are NaN, infinite or absurdly large")
    stamped = poses[poses.known]
    rows = np.unique(stamped.time, return_index=True)[1]
    if 2 * len(rows) <= len(poses):
        raise ValueError("each pose needs the stamp of the time at which the robot was there")
    return stamped[rows]
