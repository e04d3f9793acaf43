"""From a reader's rows to placed readings, by the node's rules for poses and sensors."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.formats.source import Batch, Source
from ssp_explorer.geometry.geodesy import Datum, on_earth
from ssp_explorer.sensing.calibration import Sensor, SensorStream
from ssp_explorer.sensing.outliers import stray_rows
from ssp_explorer.sensing.trajectory import interpolate
from ssp_explorer.settings import Settings


def cleaned(source: Source, settings: Settings) -> Iterator[tuple[Floats, float]]:
    """Rows of x, y and the model's value, with the share of the input that has been read.

    What is left out is counted in `source.dropped`, and `source.datum` is set on the way.
    """
    if settings.datum:
        source.datum = Datum(*settings.datum)
    cleaner = _Cleaner(source, settings)
    for batch in source.batches:
        rows = np.column_stack([batch.places, batch.values]) if source.processed else cleaner(batch)
        yield rows, batch.share


class _Cleaner:
    def __init__(self, source: Source, settings: Settings) -> None:
        self._source, self._settings = source, settings
        self._sensor = Sensor(settings)
        self._stream = SensorStream(self._sensor)
        self._poses = np.empty((0, 3))  # the latest times and places, for a sensor that lags

    def __call__(self, batch: Batch) -> Floats:
        rows = np.column_stack([batch.times, batch.places, batch.values])
        rows = self._kept(rows, np.isfinite(batch.places.sum(axis=1)), "no position")
        if self._source.geographic:
            fixed = on_earth(rows[:, 1:3]) & rows[:, 1:3].any(axis=1)
            rows = self._kept(rows, fixed, "no fix")
            if len(rows):
                rows[:, 1:3] = self._datum(rows[:, 1:3]).to_metres(rows[:, 1:3])
        if self._settings.max_speed:
            rows = self._kept(rows, ~stray_rows(rows[:, 1:3]), "a glitch in the position")
        if not len(rows):
            return rows[:, 1:]
        times, values = self._stream.process(rows[:, 0], rows[:, 3])
        places = self._earlier(rows[:, :3], times) if self._sensor.lag else rows[:, 1:3]
        rows = np.column_stack([places, values, rows[:, 3]])
        rows = self._kept(rows, np.isfinite(rows[:, 3]), "no value")
        rows = self._kept(rows, np.isfinite(rows[:, 2]), "outside the valid range")
        return self._kept(rows, np.isfinite(rows[:, 0]), "no position at its time")[:, :3]

    def _kept(self, rows: Floats, good: Bools, reason: str) -> Floats:
        if good.all():
            return rows
        self._source.dropped[reason] += int((~good).sum())
        return np.asarray(rows[good])

    def _datum(self, places: Floats) -> Datum:
        if self._source.datum is None:
            site = self._settings.geo_area()
            middle = places[np.argsort(places[:, 0])[len(places) // 2]]
            self._source.datum = site.centre if site else Datum(*middle.tolist())
        return self._source.datum

    def _earlier(self, poses: Floats, times: Floats) -> Floats:
        """Where the sensor was at the times that its readings tell of."""
        poses = np.vstack([self._poses, poses[np.isfinite(poses[:, 0])]])
        poses = poses[np.unique(poses[:, 0], return_index=True)[1]]
        if len(poses) < 2:
            raise ValueError(
                "a sensor's delay or response needs the time of each row, and this input has "
                "none that changes: name its column with --time"
            )
        gap = max(self._settings.pose_timeout, 5 * float(np.median(np.diff(poses[:, 0]))))
        self._poses = poses[np.abs(poses[:, 0] - times[-1]) <= 2 * self._sensor.lag + gap]
        return interpolate(poses[:, 0], poses[:, 1:], times, gap)
