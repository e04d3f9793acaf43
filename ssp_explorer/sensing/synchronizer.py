"""Join readings with poses: where, in the global frame, was each reading taken?"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Point
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.geometry.transforms import (
    UNTURNED,
    Frames,
    Position,
    Rotation,
    Transform,
    matrix_of,
    normalised,
)
from ssp_explorer.sensing.calibration import Sensor, SensorStream
from ssp_explorer.sensing.odometer import Odometer
from ssp_explorer.sensing.outliers import Gate, Pose
from ssp_explorer.sensing.trajectory import PoseBuffer
from ssp_explorer.settings.sensing import SensingSettings

_MOST_WAITING = 20_000  # readings that wait for their pose
_HISTORY = 30.0  # seconds by which a reading may be late
_SAME_TRANSFORM = 0.02  # seconds; readings this close in time share one look-up
_CORRECTION = 2.0  # metres by which localisation may move the robot without being doubted
_ASTRAY = 10e3  # metres beyond the area, where only a lost localiser puts a robot
_BASE = "base_link"
_LONGEST_ARM = 20.0  # metres; a header's frame that is farther off is not on the robot
_AGREEING, _AGREE_WITHIN = 3, 100.0  # fixes in a row, and metres, that make an origin


class Reading(NamedTuple):
    """A value as the model takes it, where and when it held, and the number in its message."""

    x: float
    y: float
    value: float
    stamp: float
    raw: float = math.nan


class _Waiting(NamedTuple):
    stamp: float
    value: float
    raw: float
    deadline: float

    @property
    def valid(self) -> bool:
        return not math.isnan(self.value)


def history(settings: SensingSettings) -> float:
    """Seconds for which poses and transforms must be kept."""
    return max(_HISTORY, 2 * settings.pose_timeout) + Sensor(settings).lag


def base_frames(robot_frame: str, namespace: str) -> list[str]:
    """The frames in tf that may be the robot's, the likeliest first."""
    prefix = namespace.strip("/")
    return [robot_frame] if robot_frame else [f"{prefix}/{_BASE}", _BASE] if prefix else [_BASE]


def find_mount(
    lookup: Callable[[str, None, str], Transform | None],
    bodies: Sequence[str],
    sensor_frame: str,
    header_frame: str,
    world: Collection[str],
) -> Transform | None:
    """Where the sensor sits on the first of `bodies` that tf links it to.

    `header_frame` stands in for an empty `sensor_frame`, unless it is one of the `world`'s.
    """
    frame = sensor_frame or ("" if header_frame in world else header_frame)
    arm = next(filter(None, (lookup(frame, None, body) for body in bodies if frame)), None)
    # A header may name any frame, such as odom. Only a fixed one nearby is surely a mount.
    if arm and not sensor_frame and (arm.stamp or math.hypot(*arm.translation) > _LONGEST_ARM):
        return None
    return arm


class Origin:
    """Settles on the first of a few fixes in a row that agree, as the very first may be wild."""

    def __init__(self, known: Datum | None = None) -> None:
        self.settled = self._candidate = known
        self._agreeing = 0

    def add(self, latitude: float, longitude: float) -> None:
        """Take in a fix."""
        if self.settled:
            return
        near, fix = self._candidate, (latitude, longitude)
        if near is None or math.hypot(*near.to_metres([fix])[0]) > _AGREE_WITHIN:
            self._candidate, self._agreeing = Datum(*fix), 0
        self._agreeing += 1
        if self._agreeing >= _AGREEING:
            self.settled = self._candidate


class Synchronizer:
    """Holds each reading until the pose and transform at its stamp are known.

    Poses stay in their own frame, where they are continuous: a jump in localisation is neither
    interpolated across nor counted as distance. Beyond an age of `pose_timeout`, a pose or
    transform says nothing about where the robot is.
    """

    def __init__(self, frames: Frames, settings: SensingSettings) -> None:
        self._timeout = settings.pose_timeout
        # A row is a position and a rotation matrix, which interpolates without a sign to mind.
        self.poses = PoseBuffer(self._timeout, history(settings), width=12)
        self.gate = Gate(settings.max_speed, self._timeout)
        self.odometer = Odometer(warm_up=bool(settings.max_speed))
        self.frame = ""  # of the poses
        self.arm: Position = (0.0, 0.0, 0.0)  # where the sensor sits on the robot
        self.area: Area | None = None
        self.astray = False  # whether the last position was refused as too far from `area`
        self.placed = self.unplaced = self.dropped_readings = self.dropped_poses = 0
        self.height = 0.0  # the robot's z in the global frame, at the last position
        self.blind: list[Reading] = []  # the invalid readings that the last `place` placed
        self.last_heard = -math.inf  # when any reading last arrived
        self.last_valid = -math.inf  # when a valid one did
        self.highest = -math.inf  # of the valid readings, in real units
        self._frames = frames
        self._trusted: Transform | None = None  # from the poses' frame, if glitches are rejected
        self._doubted_since: float | None = None  # when tf began to disagree with it
        self._doubted_stamp: float | None = None  # of the transform that did so
        self._held: float | None = None  # the stamp of the first pose held since one was believed
        self._rejecting = bool(settings.max_speed)
        self._sensor = Sensor(settings)
        self._stream = SensorStream(self._sensor)
        self._arrived: deque[tuple[float, float, float]] = deque(maxlen=_MOST_WAITING)
        self._waiting: list[_Waiting] = []

    @property
    def pending(self) -> int:
        """How many readings are neither placed nor given up."""
        return len(self._arrived) + sum(reading.valid for reading in self._waiting)

    def add_pose(
        self,
        stamp: float,
        frame: str,
        position: Position,
        rotation: Rotation = UNTURNED,
        speed: float = 0.0,
    ) -> bool:
        """Take in a pose. One that is not finite is counted and refused."""
        if not all(map(math.isfinite, position)):
            self.dropped_poses += 1
            return False
        if frame != self.frame:
            self.frame = frame
            self.forget_poses()
        row = (*position, *matrix_of(normalised(rotation)))
        believed, jumped = self.gate.add(Pose(stamp, row, speed if math.isfinite(speed) else 0.0))
        if jumped:
            self.poses.cut(min(believed).stamp)
            self.odometer.lift()
        elif believed:
            self._bridge(believed[0])
        if believed:
            self._held = None
        elif self._held is None and (latest := self.poses.latest):
            self._held = stamp if 0 < stamp - latest[0] <= self._timeout else None
        for pose in believed:
            self.poses.add(pose.stamp, pose.values)
            if self.poses.latest == pose[:2]:
                self.odometer.add((pose.values[0], pose.values[1]), self.gate.noise, pose.speed)
        return True

    def add_reading(self, now: float, stamp: float, raw: float) -> None:
        """Take in the number from a message. All work on it is left to `place`."""
        self.unplaced += len(self._arrived) == _MOST_WAITING
        self._arrived.append((now, stamp, raw))
        self.last_heard = now

    def forget_poses(self) -> None:
        """Start a new track, as when the poses' source or frame has changed."""
        self.poses.clear()
        self.gate.clear()
        self._trusted = self._doubted_since = self._held = None
        self.odometer.lift()

    def restart(self) -> None:
        """Forget all that has a time, as the clock has jumped."""
        self.forget_poses()
        self.unplaced += self.pending
        self._arrived.clear()
        self._waiting.clear()
        self._stream = SensorStream(self._sensor)
        self.last_heard = self.last_valid = -math.inf

    def fresh(self, now: float) -> bool:
        """Whether there is a recent pose. A glitch counts as one, but a run of them does not."""
        if (latest := self.poses.latest) is None:
            return False
        return latest[0] - self._timeout <= now <= (self._held or latest[0]) + self._timeout

    def position(self, now: float) -> Point | None:
        """Where the robot is in the global frame, or None without a fresh pose and transform."""
        latest, self.astray = self.poses.latest, False
        if latest is None or not self.fresh(now):
            return None
        stamp, (x, y, z, *_) = latest
        if (transform := self._newest_transform(stamp)) is None:
            return None
        transform = self._vetted(transform, (x, y, z)) or self._trusted or transform
        point = transform.apply((x, y, z))
        self.astray = not self._near(point)
        if self.astray:
            return None
        self.height = transform.height((x, y, z))
        return point

    def place(self, now: float) -> list[Reading]:
        """Return the valid readings that can be placed by now; count those that never can be.

        The invalid ones that can be placed are left in `blind`.
        """
        self._review(now)
        waiting, self._waiting = self._waiting + self._convert(), []
        rows = self.poses.at([reading.stamp for reading in waiting])
        positions = (rows[:, :3] + rows[:, 3:].reshape(-1, 3, 3) @ self.arm).tolist()
        transforms: dict[tuple[float, bool], Transform | None] = {}
        placed: list[Reading] = []
        self.blind = []
        for reading, (x, y, z) in zip(waiting, positions, strict=True):
            stamp, overdue, transform = reading.stamp, now >= reading.deadline, None
            if not math.isnan(x):
                if (key := (stamp // _SAME_TRANSFORM, overdue)) not in transforms:
                    found = self._transform(stamp, overdue)
                    transforms[key] = found and self._vetted(found, (x, y, z))
                transform = transforms[key]
            if transform and self._near(point := transform.apply((x, y, z))):
                kept = placed if reading.valid else self.blind
                kept.append(Reading(*point, reading.value, stamp, reading.raw))
            elif transform or overdue or len(self._waiting) == _MOST_WAITING:
                self.unplaced += reading.valid
            else:
                self._waiting.append(reading)
        self.placed += len(placed)
        return placed

    def _bridge(self, pose: Pose) -> None:
        """Interpolate in place of a glitch before `pose`, so that it leaves no gap."""
        held, latest = self._held, self.poses.latest
        if held is not None and latest and held < pose.stamp:
            share = (held - latest[0]) / (pose.stamp - latest[0])
            self.poses.add(held, tuple(a + share * (b - a) for a, b in zip(latest[1], pose.values)))

    def _convert(self) -> list[_Waiting]:
        if not self._arrived:
            return []
        arrivals, stamps, raw = np.array(self._arrived, dtype=float).T
        self._arrived.clear()
        stamps, values = self._stream.process(stamps, raw)
        valid = np.isfinite(values)
        self.dropped_readings += int((~valid).sum())
        self.last_valid = float(arrivals[valid].max(initial=self.last_valid))
        self.highest = float(self._sensor.convert(raw[valid]).max(initial=self.highest))
        values[~valid] = np.nan
        rows = np.column_stack([stamps, values, raw, arrivals + self._timeout])
        return list(map(_Waiting._make, rows.tolist()))

    def _review(self, now: float) -> None:
        """Trust the newest transform, unless it moves the robot far and has not yet persisted."""
        if not self._rejecting or (latest := self.poses.latest) is None:
            return
        stamp, (x, y, z, *_) = latest
        if (newest := self._newest_transform(stamp)) is None:
            return
        if not self._agrees(newest, (x, y, z)):
            if self._doubted_since is None:
                self._doubted_since, self._doubted_stamp = now, newest.stamp
            alone = newest.stamp is not None and newest.stamp == self._doubted_stamp
            if alone or now - self._doubted_since < self.gate.patience:
                return
            self.gate.jumps += 1
        elif self._doubted_since is not None:
            self.gate.rejected += 1
        self._trusted, self._doubted_since = newest, None

    def _agrees(self, transform: Transform, position: Position) -> bool:
        if (trusted := self._trusted or transform) is transform:
            return True
        return math.dist(transform.apply(position), trusted.apply(position)) <= _CORRECTION

    def _vetted(self, transform: Transform, position: Position) -> Transform | None:
        """The transform, or the trusted one in place of a glitch, or None while that is open."""
        if self._agrees(transform, position):
            return transform
        return self._trusted if self._doubted_since is None else None

    def _near(self, point: Point) -> bool:
        if self.area is None:
            return True
        (left, right), (bottom, top) = self.area.bounds.tolist()
        return bool(
            max(left - point[0], point[0] - right, bottom - point[1], point[1] - top) <= _ASTRAY
        )

    def _transform(self, stamp: float, overdue: bool) -> Transform | None:
        exact = self._frames.lookup(self.frame, stamp)
        return self._newest_transform(stamp) if exact is None and overdue else exact

    def _newest_transform(self, stamp: float) -> Transform | None:
        transform = self._frames.lookup(self.frame, None)
        if transform is None or transform.stamp is None:
            return transform
        # Localisers such as AMCL date their transforms a little into the future.
        return transform if -_HISTORY <= stamp - transform.stamp <= self._timeout else None
