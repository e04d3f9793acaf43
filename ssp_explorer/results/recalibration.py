"""A run's logged readings, as they would have been under another calibration."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.readings import DISORDER, NO_READINGS, Readings
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.sensing.clock import jumped
from ssp_explorer.sensing.trajectory import Poses, Trajectory
from ssp_explorer.settings import Settings

_LAG = ("sensor_delay", "sensor_response")
_SCALE = ("sensor_scale", "sensor_exponent", "sensor_offset", "log_scale", "log_floor")
_USUAL_STEPS = 5  # between readings, beyond which the track is not interpolated


def changes_calibration(saved: Settings, settings: Settings) -> bool:
    """Whether the logged values or positions would differ under `settings`."""
    return _differ(saved, settings, (*_LAG, *_SCALE, "valid_range"))


def recalibrate(
    batches: Iterator[tuple[Readings, float]],
    saved: Settings,
    settings: Settings,
    dropped: Counter[str],
) -> Iterator[tuple[Readings, float]]:
    """Work out anew the readings that were logged under `saved`, and count those `dropped`."""
    before = NO_READINGS
    # A lag reaches into the batches on either side.
    for (batch, fraction), (after, _) in pairwise(chain(batches, [(NO_READINGS, 1.0)])):
        stretches = _stretches(Readings.concatenate([before, batch, after]), saved)
        redone = Readings.concatenate(_redo(stretch, saved, settings) for stretch in stretches)
        readings, before = redone[len(before) : len(before) + len(batch)], batch
        placed = np.isfinite(readings.position[:, 0])
        dropped["outside the valid range"] += int((~readings.valid).sum())
        dropped["no position at its time"] += int((readings.valid & ~placed).sum())
        yield readings[placed], fraction


def _stretches(logged: Readings, saved: Settings) -> list[Readings]:
    """The readings, cut wherever the clock started again, as it may when a run is resumed."""
    restarts = jumped(np.diff(logged.time), back=DISORDER + saved.sensor_response)
    cuts = [0, *(1 + np.flatnonzero(restarts)), len(logged)]
    return [logged[start:end] for start, end in pairwise(cuts) if start < end]


def _redo(logged: Readings, saved: Settings, settings: Settings) -> Readings:
    """The same readings under `settings`, with a position of NaN where the track has none."""
    # The logged times have the saved lag taken out, so the sensor's stamps were that much later.
    lag = np.median(logged.time - Calibration(saved).process(logged.time, logged.raw)[0])
    time, value = Calibration(settings).process(logged.time + lag, logged.raw)
    if _differ(saved, settings, _LAG):
        position = _along_track(logged, time, settings.pose_timeout)
    else:
        time, position = logged.time, logged.position
    source, channel = logged.source, logged.channel
    return Readings.of(time, position, value, logged.raw, source=source, channel=channel)


def _along_track(logged: Readings, times: Floats, timeout: float) -> Floats:
    """The (n, 2) positions at those times, between the positions of the logged readings."""
    steps = np.diff(np.unique(logged.time))
    gap = max(timeout, _USUAL_STEPS * float(np.median(steps))) if len(steps) else timeout
    track = Trajectory()
    track.add(Poses.level(logged.time, logged.position), np.full(len(logged), gap))
    return track.at(times).position[:, :2]


def _differ(first: Settings, second: Settings, names: tuple[str, ...]) -> bool:
    return any(getattr(first, name) != getattr(second, name) for name in names)
