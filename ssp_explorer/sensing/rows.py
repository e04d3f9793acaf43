"""Readings from rows that bring their own position, as those of a table or a saved log do."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.readings import NO_READINGS, Readings
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.sensing.fixes import choose_datum, has_fix, project
from ssp_explorer.sensing.outliers import JITTER, PoseOutlierFilter
from ssp_explorer.sensing.trajectory import Poses, Trajectory
from ssp_explorer.settings.sensing import SensingSettings

BLOCK = 50_000  # rows that are judged together

_ROW = 0.125  # seconds that a row counts as
_JUMP = 10.0  # steps of the usual length that make a jump
_MOST_JUMPS = 0.03  # the fraction of a track's steps that may be jumps
_SHORTEST_TRACK = 200  # rows
_CONTEXT = 64  # rows on each side of a jump that are judged with it
_GAP = 5.0  # usual intervals between rows that are interpolated across


class RowSynchronizer:
    """Filters, calibrates and lag-corrects rows, as a `Synchronizer` does poses and measurements.

    With `geographic`, positions are latitudes and longitudes, and `datum` is chosen on the way.
    The rows that give no valid reading are counted in `dropped`, by reason.
    """

    def __init__(self, settings: SensingSettings, *, geographic: bool = False) -> None:
        self.datum = Datum(*settings.datum) if settings.datum else None
        self.dropped: Counter[str] = Counter()
        self._settings, self._geographic = settings, geographic
        self._calibration = Calibration(settings)
        self._trajectory = Trajectory()

    def place(self, rows: Iterable[tuple[Readings, float]]) -> Iterator[tuple[Readings, float]]:
        """Turn batches of rows as recorded into readings, each with the fraction read by then.

        Only `raw` is taken for the value. Times may be NaN, unless the sensor lags.
        """
        held: list[Readings] = []
        for batch, fraction in rows:
            held.append(batch)
            # Blocks of one size make the result independent of the reader's batches.
            while sum(map(len, held)) > BLOCK:
                joined = Readings.concatenate(held)
                held = [joined[BLOCK:]]
                yield self._place(joined[:BLOCK]), fraction
        yield self._place(Readings.concatenate(held)), 1.0

    def _place(self, rows: Readings) -> Readings:
        x, y = rows.position.T
        rows = self._keep(rows, np.isfinite(x) & np.isfinite(y), "no position")
        if self._geographic:
            rows = self._keep(rows, has_fix(rows.position), "no fix")
            self.datum = self.datum or choose_datum(self._settings, rows.position)
            if self.datum:
                rows = replace(rows, position=project(self.datum, rows.position))
        if self._settings.max_speed:
            rows = self._keep(rows, ~stray_rows(rows.position), "a glitch in the position")
        if not len(rows):
            return NO_READINGS
        times, values = self._calibration.process(rows.time, rows.raw)
        position = self._earlier(rows, times) if self._calibration.lag else rows.position
        rows = replace(rows, time=times, position=position, value=values)
        missing, located = ~np.isfinite(rows.raw), ~np.isnan(position[:, 0])
        self._count(missing, "no value")
        self._count(~missing & ~rows.valid, "outside the valid range")
        self._count(rows.valid & ~located, "no position at its time")
        return rows if located.all() else rows[located]

    def _earlier(self, rows: Readings, times: Floats) -> Floats:
        """Where the sensor was at the times that its readings tell of."""
        timed = rows[np.isfinite(rows.time)]
        stamps = np.unique(np.concatenate([self._trajectory.poses.time, timed.time]))
        if len(stamps) < 2:
            raise ValueError(
                "a sensor's delay or response needs the time of each row, and this input has "
                "none that changes: name its column with --time"
            )
        gap = max(self._settings.pose_timeout, _GAP * float(np.median(np.diff(stamps))))
        self._trajectory.add(Poses.level(timed.time, timed.position), np.full(len(timed), gap))
        position = self._trajectory.at(times).position[:, :2]
        if len(timed):
            self._trajectory.forget(timed.time[-1] - self._calibration.lag - gap)
        return position

    def _keep(self, rows: Readings, good: Bools, reason: str) -> Readings:
        self._count(~good, reason)
        return rows if good.all() else rows[good]

    def _count(self, bad: Bools, reason: str) -> None:
        self.dropped += Counter({reason: int(bad.sum())})


def stray_rows(points: Floats) -> Bools:
    """Which of a log's (n, 2) positions the outlier filter rejects, with rows for a clock.

    A log's times cannot be relied on, so a jump is a step that is far longer than most. If there
    are many, the rows are not a track, and none is rejected.
    """
    stray, steps = np.zeros(len(points), dtype=bool), np.hypot(*np.diff(points, axis=0).T)
    if len(points) < _SHORTEST_TRACK or not steps.any():
        return stray
    longest = _JUMP * float(np.quantile(steps[steps > 0], 0.9))
    jumps = np.flatnonzero(steps > JITTER + longest)
    if not 0 < len(jumps) <= _MOST_JUMPS * len(steps):
        return stray
    for near in np.split(jumps, np.flatnonzero(np.diff(jumps) > 2 * _CONTEXT) + 1):
        rows = np.arange(max(near[0] - _CONTEXT, 0), min(near[-1] + _CONTEXT, len(points)))
        outliers = PoseOutlierFilter(longest / _ROW, math.inf, shown=longest / _ROW)
        passed, _ = outliers.apply(Poses.level(rows * _ROW, points[rows]))
        stray[rows] = ~np.isin(rows * _ROW, passed.time)
    return stray
