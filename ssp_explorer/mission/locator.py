"""Join readings with poses: where, in the global frame, was each reading taken?"""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ssp_explorer.mission.poses import Odometer, Point, PoseBuffer, Position

_MOST_WAITING = 20_000  # readings that wait for their pose
_ODOMETER_STEP = 0.1  # metres


@dataclass(frozen=True)
class Transform:
    """A rigid motion into the global frame. `stamp` is None if it holds at all times."""

    translation: Position = (0.0, 0.0, 0.0)
    rotation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)  # unit x, y, z, w
    stamp: float | None = None

    def apply(self, position: Position) -> Point:
        """The x and y of `position` in the global frame."""
        (x, y, z, w), (a, b, c) = self.rotation, position
        east = (1 - 2 * (y * y + z * z)) * a + 2 * (x * y - z * w) * b + 2 * (x * z + y * w) * c
        north = 2 * (x * y + z * w) * a + (1 - 2 * (x * x + z * z)) * b + 2 * (y * z - x * w) * c
        return east + self.translation[0], north + self.translation[1]


class Frames(Protocol):
    """A source of transforms into the global frame."""

    def lookup(self, frame: str, stamp: float | None) -> Transform | None:
        """The transform from `frame` at `stamp` (None: the newest), or None if it is unknown."""


class Reading(NamedTuple):
    """A value, and where and when it was measured."""

    x: float
    y: float
    value: float
    stamp: float
    raw: float = math.nan


class _Waiting(NamedTuple):
    stamp: float
    value: float
    deadline: float


class Locator:
    """Holds each reading until the pose and transform at its stamp are known.

    Poses stay in their own frame, where they are continuous: a jump in localisation is neither
    interpolated across nor counted as distance. `timeout` is the age, in seconds, beyond which a
    pose or transform says nothing about where the robot is.
    """

    def __init__(self, frames: Frames, timeout: float) -> None:
        self.poses = PoseBuffer(max_gap=timeout)
        self.odometer = Odometer(_ODOMETER_STEP)
        self.placed = 0
        self.unplaced = 0
        self.dropped_readings = 0
        self.dropped_poses = 0
        self._frames = frames
        self._frame = ""
        self._timeout = timeout
        self._waiting: deque[_Waiting] = deque(maxlen=_MOST_WAITING)

    def add_pose(self, stamp: float, frame: str, position: Position) -> bool:
        """Take in a pose. One that is not finite is counted and refused."""
        if not all(map(math.isfinite, position)):
            self.dropped_poses += 1
            return False
        if frame != self._frame:
            self._frame = frame
            self.poses.clear()
            self.odometer.lift()
        self.poses.add(stamp, position)
        if self.poses.latest == (stamp, position):
            self.odometer.add(position[:2])
        return True

    def add_reading(self, now: float, stamp: float, value: float) -> bool:
        """Take in a reading. One that is not finite is counted and refused."""
        if not math.isfinite(value):
            self.dropped_readings += 1
            return False
        if len(self._waiting) == _MOST_WAITING:
            self.unplaced += 1
        self._waiting.append(_Waiting(stamp, value, now + self._timeout))
        return True

    def position(self, now: float) -> Point | None:
        """Where the robot is in the global frame, or None without a fresh pose and transform."""
        latest = self.poses.latest
        if latest is None or abs(now - latest[0]) > self._timeout:
            return None
        transform = self._newest_transform(latest[0])
        return transform.apply(latest[1]) if transform else None

    def place(self, now: float) -> list[Reading]:
        """Return the readings that can be placed by now; count those that never can be."""
        waiting = list(self._waiting)
        self._waiting.clear()
        positions = self.poses.at([reading.stamp for reading in waiting]).tolist()
        placed = []
        for reading, (x, y, z) in zip(waiting, positions, strict=True):
            # A deadline too far ahead was set before the clock jumped back.
            overdue = now >= reading.deadline or reading.deadline - now > 2 * self._timeout
            transform = None if math.isnan(x) else self._transform(reading.stamp, overdue)
            if transform:
                placed.append(Reading(*transform.apply((x, y, z)), reading.value, reading.stamp))
            elif overdue:
                self.unplaced += 1
            else:
                self._waiting.append(reading)
        self.placed += len(placed)
        return placed

    def _transform(self, stamp: float, overdue: bool) -> Transform | None:
        exact = self._frames.lookup(self._frame, stamp)
        return self._newest_transform(stamp) if exact is None and overdue else exact

    def _newest_transform(self, stamp: float) -> Transform | None:
        transform = self._frames.lookup(self._frame, None)
        # Only age matters: localisers such as AMCL date their transforms into the future.
        if transform and transform.stamp is not None and stamp - transform.stamp > self._timeout:
            return None
        return transform
