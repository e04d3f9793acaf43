"""The robot's past by its odometry and in the global frame, and how readings follow a change."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

import numpy as np

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.readings import Readings
from ssp_explorer.sensing.trajectory import Points

_LEAP = 3.0  # times the steps before and after it, beyond which a step was not driven
_JITTER = 0.05  # metres


def as_complex(rows: Floats) -> Points:
    """The first two columns, as x + iy."""
    return np.asarray(rows[:, 0] + 1j * rows[:, 1])


@dataclass(frozen=True, eq=False)
class Track:
    """Samples at rising times. Each ties the frame of the poses to the global frame."""

    time: Floats
    odometry: Points  # the robot, in the frame of its poses
    place: Points  # the robot, in the global frame
    turn: Points  # the rotation from the one frame into the other, of length 1

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | Bools | Ints) -> Track:
        return Track(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __add__(self, later: Track) -> Track:
        names = (field.name for field in fields(self))
        return Track(*(np.concatenate([getattr(self, n), getattr(later, n)]) for n in names))

    def locate(self, odometry: Points) -> Points:
        """Points in the frame of the poses, as each sample places them in the global frame."""
        return np.asarray(self.place + self.turn * (odometry - self.odometry))

    def steps(self) -> tuple[Floats, Bools]:
        """The metres driven to each sample from the last, and where the poses leapt instead."""
        steps = np.abs(np.diff(self.odometry, prepend=self.odometry[:1]))
        around = np.pad(steps, 1)
        leaps = steps > _LEAP * np.maximum(around[:-2], around[2:]) + _JITTER
        return np.where(leaps, 0.0, steps), leaps


NO_TRACK = Track(np.empty(0), np.empty(0, complex), np.empty(0, complex), np.empty(0, complex))


@dataclass(frozen=True, eq=False)
class Correction:
    """The same samples, `before` and `after` the past was corrected."""

    before: Track
    after: Track

    @property
    def shifts(self) -> Floats:
        """The metres by which each sample moves."""
        return np.asarray(np.abs(self.after.place - self.before.place))

    def apply(self, readings: Readings) -> Readings:
        """The readings, of which this robot's own have moved with the track at their times."""
        before, times = self.before, readings.time
        margin = np.median(np.diff(before.time))
        during = (times >= before.time[0] - margin) & (times <= before.time[-1])
        rows = np.flatnonzero(during & (readings.source == 0))
        place, odometry = as_complex(readings.position[rows]), as_complex(readings.odometry[rows])
        later = np.searchsorted(before.time, times[rows])
        earlier = np.maximum(later - 1, 0)
        # A reading next to a jump belongs to the side on which it was placed.
        nearer = np.abs(place - before.place[earlier]) < np.abs(place - before.place[later])
        samples = np.where(nearer, earlier, later)
        old, new = before[samples], self.after[samples]
        inferred = old.odometry + (place - old.place) / old.turn
        moved = new.locate(np.where(np.isfinite(odometry), odometry, inferred))
        position = readings.position.copy()
        position[rows] = np.column_stack([moved.real, moved.imag])
        return replace(readings, position=position)
