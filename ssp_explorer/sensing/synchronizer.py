"""Join measurements with poses: where, in the global frame, was each one taken?"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Bools, Floats, inside
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.transforms import IDENTITY, Frames, unit_quaternions
from ssp_explorer.readings import NO_READINGS, Readings
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.sensing.localisation import Localisation
from ssp_explorer.sensing.mount import find_mount
from ssp_explorer.sensing.odometer import Odometer
from ssp_explorer.sensing.outliers import PoseOutlierFilter
from ssp_explorer.sensing.trajectory import Poses, Trajectory
from ssp_explorer.settings.sensing import SensingSettings

INVALID = "not a number, or out of range"
UNPLACED = "no believable pose at that time"

_MOST_WAITING = 200_000  # measurements that wait for their pose
_HISTORY = 30.0  # seconds by which a measurement may be late
_ASTRAY = 10e3  # metres beyond the area, where only a lost localiser puts a robot


def history(settings: SensingSettings) -> float:
    """Seconds for which poses and transforms must be kept."""
    return max(_HISTORY, 2 * settings.pose_timeout) + Calibration(settings).lag


class Synchronizer:
    """Calibrates one sensor's measurements, and holds each until the pose at its time is known.

    Poses stay in their own frame, where they are continuous, so a jump in localisation is neither
    interpolated across nor counted as distance. `frames` leads from there into the global frame;
    without it, the poses are in the global frame already. An `odometer` gets the poses that pass.
    """

    def __init__(
        self,
        settings: SensingSettings,
        frames: Frames | None = None,
        *,
        source: int = 0,
        channel: int = 0,
        odometer: Odometer | None = None,
    ) -> None:
        self.frame = ""  # of the poses
        self.mount = IDENTITY  # of the sensor on the robot
        self.area: Area | None = None  # positions absurdly far from it are refused
        self.trajectory = Trajectory()
        self.placed = self.unplaced = 0  # valid measurements
        self.invalid = self.invalid_poses = 0
        self.last_valid = -math.inf  # when a valid measurement last arrived
        self.highest = -math.inf  # of the valid measurements, in real units
        self._settings, self._frames, self._odometer = settings, frames, odometer
        self._source, self._channel = source, channel
        self._timeout, self._history = settings.pose_timeout, history(settings)
        self._calibration = Calibration(settings)
        self._filter = PoseOutlierFilter(settings.max_speed, self._timeout)
        self._localisation = Localisation(settings, frames)
        self._waiting, self._deadlines = NO_READINGS, np.empty(0)
        self._follows = False

    @property
    def pending(self) -> int:
        """How many valid measurements are neither placed nor given up."""
        return int(self._waiting.valid.sum())

    @property
    def dropped(self) -> Counter[str]:
        """The measurements that gave no valid reading, by reason."""
        return +Counter({INVALID: self.invalid, UNPLACED: self.unplaced})

    @property
    def glitches(self) -> int:
        """How many poses and transforms were left out as briefly wrong."""
        return self._filter.glitches + self._localisation.glitches

    @property
    def relocalisations(self) -> int:
        """How many jumps of the poses or the transform persisted."""
        return self._filter.relocalisations + self._localisation.relocalisations

    def add_poses(self, poses: Poses) -> None:
        """Take in poses, in the order of their arrival. Those that are not finite are counted."""
        if not (known := poses.known).all():
            self.invalid_poses += int((~known).sum())
            poses = poses[known]
        if not len(poses):
            return
        if (frame := poses.frame.lstrip("/")) != self.frame:
            self.frame = frame
            self.forget_poses()
        speed = np.where(np.isfinite(poses.speed), poses.speed, 0.0)
        poses = Poses(poses.time, poses.position, unit_quaternions(poses.rotation), speed, frame)
        passed, max_gap = self._filter.apply(poses)
        self.trajectory.add(passed, max_gap)
        if self._odometer:
            self._odometer.add(passed, max_gap == 0)

    def follow(self, leader: Synchronizer) -> None:
        """Place by the poses that `leader` has now, so that they are filtered and kept once."""
        self.trajectory, self._localisation = leader.trajectory, leader._localisation
        self.frame, self.area, self._follows = leader.frame, leader.area, True
        leader._history = max(leader._history, self._history)

    def add_measurements(
        self, time: ArrayLike, raw: ArrayLike, arrival: ArrayLike | None = None
    ) -> None:
        """Take in (n,) numbers and their stamps.

        Each waits for its pose until `pose_timeout` after its `arrival`, by default its stamp.
        """
        numbers = np.asarray(raw, dtype=float).reshape(-1)
        if not len(numbers):
            return
        arrived = np.full(len(numbers), time if arrival is None else arrival, dtype=float)
        times, values = self._calibration.process(time, numbers)
        nowhere = np.full((len(times), 2), np.nan)
        new = Readings.of(
            times, nowhere, values, numbers, source=self._source, channel=self._channel
        )
        valid = new.valid
        self.invalid += len(new) - int(valid.sum())
        self.last_valid = float(arrived[valid].max(initial=self.last_valid))
        self.highest = float(self._calibration.convert(numbers[valid]).max(initial=self.highest))
        self._waiting = Readings.concatenate([self._waiting, new])
        self._deadlines = np.concatenate([self._deadlines, arrived + self._timeout])

    def find_mount(self, bodies: Sequence[str], header_frame: str) -> bool:
        """Set `mount` from tf, and return whether tf links the sensor to one of `bodies`.

        `header_frame` is that of the measurements. Fixes have no heading, and so no `bodies`.
        """
        named, header = self._settings.sensor_frame, header_frame.lstrip("/")
        world = self._settings.global_frame.lstrip("/"), self.frame
        found = find_mount(self._frames, bodies, named, header, world) if self._frames else None
        self.mount = found or IDENTITY
        return found is not None

    def place(self, now: float = math.inf) -> Readings:
        """Return the readings that can be placed by `now`, and count those that never can be."""
        poses = self.trajectory.poses
        if leads := len(poses) and not self._follows:
            self._localisation.update(self.trajectory)
        readings = self._place_waiting(now) if len(self._waiting) else NO_READINGS
        if leads:
            oldest = poses.time[-1] - self._history
            self.trajectory.forget(oldest)
            self._localisation.trajectory.forget(oldest)
        return readings

    def fresh(self, now: float) -> bool:
        """Whether there is a recent pose. A glitch counts as one, but a run of them does not."""
        times, timeout = self.trajectory.poses.time, self._timeout
        return bool(len(times) and -timeout <= now - times[-1] <= timeout + self._filter.held_for)

    def position(self, now: float) -> Floats | None:
        """The robot's (3,) position in the global frame as of the last `place`, if it is fresh."""
        return self._localisation.latest(self.trajectory.poses[-1:]) if self.fresh(now) else None

    def in_global_frame(self, poses: Poses) -> Floats:
        """The (n, 3) positions of recent poses, or NaN where localisation has yet to tell."""
        return self._localisation.at(poses, np.zeros(len(poses), dtype=bool))

    def astray(self, positions: Floats) -> Bools:
        """Which of the (n, 2) positions are absurdly far from `area`."""
        if self.area is None:
            return np.zeros(len(positions), dtype=bool)
        return ~inside(positions, np.add(self.area.bounds, (-_ASTRAY, _ASTRAY)))

    def forget_poses(self) -> None:
        """Start a new track, as when the poses' source or frame has changed."""
        self.trajectory = Trajectory()
        self._filter.clear()
        self._localisation.clear()
        if self._odometer:
            self._odometer.restart()

    def restart(self) -> None:
        """Forget all that has a time, as the clock has jumped."""
        self.forget_poses()
        self.drop_waiting()

    def drop_waiting(self) -> None:
        """Give up the measurements that wait for their poses, and begin a new stream."""
        self.unplaced += self.pending
        self._waiting, self._deadlines = NO_READINGS, np.empty(0)
        self._calibration = Calibration(self._settings)
        self.last_valid = -math.inf

    def _place_waiting(self, now: float) -> Readings:
        waiting, overdue = self._waiting, ~(now < self._deadlines)
        overdue[:-_MOST_WAITING] = True
        sensor = self.trajectory.at(waiting.time)
        if self.mount is not IDENTITY:
            sensor.position = sensor.move(self.mount.translation)
        position = self._localisation.at(sensor, overdue)[:, :2]
        located = ~np.isnan(position[:, 0])
        placed, waits = located & ~self.astray(position), ~(located | overdue)

        valid = waiting.valid
        self.placed += int((valid & placed).sum())
        self.unplaced += int((valid & ~placed & ~waits).sum())
        self._waiting, self._deadlines = waiting[waits], self._deadlines[waits]
        return replace(waiting, position=position, odometry=self._odometry(sensor))[placed]

    def _odometry(self, sensor: Poses) -> Floats:
        """The sensor's x, y and yaw in the frame of the poses, unless that is the global one."""
        if not self._frames or self._frames.lookup(self.frame, None) == IDENTITY:
            return np.full((len(sensor), 3), np.nan)
        ahead = sensor.rotate(self.mount.matrix[:, 0])
        return np.column_stack([sensor.position[:, :2], np.arctan2(ahead[:, 1], ahead[:, 0])])
