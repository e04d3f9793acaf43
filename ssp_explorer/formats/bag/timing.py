"""How the stamps of a bag's measurements and poses relate to its recording times."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.formats.bag.file import SAMPLE_BYTES, Bag
from ssp_explorer.formats.bag.playback import Playback
from ssp_explorer.formats.bag.poses import PoseSource
from ssp_explorer.formats.bag.sensor import Sensor
from ssp_explorer.formats.bag.series import EMPTY, Series

SAME_CLOCK = 2.0  # seconds by which two clocks may differ and be one
_LATEST = 30.0  # seconds by which a measurement's stamp may lag and be on the poses' clock
_SAMPLE = 100  # messages that show a topic's rate and clock


@dataclass(frozen=True)
class Timing:
    """What the first messages show about the stamps of measurements and poses."""

    poses_stamped: bool
    pose_period: float  # seconds; 0 if there is only one pose
    lead: float | None  # seconds by which measurements are stamped ahead; None without stamps

    @classmethod
    def probe(cls, bag: Bag, sensor: Sensor, source: PoseSource) -> Timing:
        """Read a sample of both topics, from when both are being recorded."""

        def read_measurements(start: float) -> Iterator[Series]:
            blocks = bag.blocks([sensor.topic], start, SAMPLE_BYTES)
            return (sensor.series(block[sensor.topic]) for block in blocks)

        def read_poses(start: float) -> Iterator[Series]:
            stretches = Playback(bag, source, _LATEST).stretches(start, SAMPLE_BYTES)
            return (stretch.poses for stretch in stretches)

        measurements = _sample(read_measurements, bag.first(source.topic)[0])
        poses = _sample(read_poses, measurements.recorded[0])
        stamped = _ticking(poses)
        poses = poses[poses.stamp != 0] if stamped else replace(poses, stamp=poses.recorded)
        periods = np.diff(np.unique(poses.stamp))
        lead = _lead(measurements, poses) if _ticking(measurements) and len(poses) else None
        return cls(stamped, float(np.median(periods)) if len(periods) else 0.0, lead)

    @property
    def measurements_stamped(self) -> bool:
        """Whether the measurements have stamps that are on the poses' clock."""
        return self.lead is not None and -_LATEST <= self.lead <= SAME_CLOCK

    def stamp_poses(self, poses: Series) -> Series:
        """Give each pose a stamp. One that has none follows on from the last that has."""
        if not self.poses_stamped:
            return replace(poses, stamp=poses.recorded)
        stamped = poses.stamp != 0
        offsets = np.concatenate([[0.0], (poses.stamp - poses.recorded)[stamped]])
        estimates = poses.recorded + offsets[np.cumsum(stamped)]
        return replace(poses, stamp=np.where(stamped, poses.stamp, estimates))

    def measurement_times(self, measurements: Series, poses: Series) -> tuple[Floats, Floats]:
        """Return when measurements were taken and when they arrived, on the clock of `poses`."""
        offsets = _offsets(measurements, poses)
        arrivals = measurements.recorded + np.where(np.abs(offsets) > SAME_CLOCK, offsets, 0.0)
        stamped = (measurements.stamp != 0) & self.measurements_stamped
        return np.where(stamped, measurements.stamp, arrivals), arrivals


def _sample(read: Callable[[float], Iterator[Series]], start: float) -> Series:
    """Return some rows from `start` on, or from the beginning if there are not several."""
    for since in (start - 1e-3, 0.0):
        rows = EMPTY
        for part in read(since):
            if len(rows := Series.merge([rows, part])) >= _SAMPLE:
                break
        if len(rows) > 1:
            break
    return rows[:_SAMPLE]


def _ticking(rows: Series) -> bool:
    """Whether there are stamps, and not one that a driver set once and for all."""
    stamps = rows.stamp[rows.stamp != 0]
    return bool(len(stamps) and (len(stamps) == 1 or np.ptp(stamps) > 0))


def _offsets(measurements: Series, poses: Series) -> Floats:
    """Return how far the poses' clock was ahead of the recorder's at each measurement.

    Simulated time runs at any pace, so each pose tells this anew.
    """
    ahead = poses.stamp - poses.recorded
    return np.asarray(np.interp(measurements.recorded, poses.recorded, ahead))


def _lead(measurements: Series, poses: Series) -> float:
    """Return how much later measurements are stamped than poses that were recorded with them."""
    stamped = measurements[measurements.stamp != 0]
    shared = stamped[: max(1, int(np.searchsorted(stamped.recorded, poses.recorded[-1])))]
    return float(np.median(shared.stamp - shared.recorded - _offsets(shared, poses)))
