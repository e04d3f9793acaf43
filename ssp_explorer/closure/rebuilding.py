"""A saved run, made anew with its readings where a correction puts them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ssp_explorer.closure.track import Correction
from ssp_explorer.model import FieldModel
from ssp_explorer.model.saved_costmap import restored_costmap
from ssp_explorer.readings import MOST_WAITING, NO_READINGS, Readings
from ssp_explorer.saved import log
from ssp_explorer.saved.snapshot import MapState
from ssp_explorer.saved.timeline import Timeline


def rebuilt(
    state: MapState,
    correction: Correction,
    recent: int,
    path: Path,
    write: Callable[[Readings], object],
) -> MapState:
    """What `state` would be, had the readings in the log at `path` been in their corrected places.

    Each batch of them goes to `write`, so few are in memory at once. Only the robot's last `recent`
    ones may move, since earlier ones may be dated by another clock. Raises a `ValueError` if the
    log lacks readings that the state has.
    """
    states = {0: state, **state.channels}
    earlier = _own_readings(path, states) - recent
    builders = {number: _Builder(each) for number, each in states.items()}
    for batch, _ in log.read(path, channel=None):
        own = np.cumsum(batch.valid & (batch.source == 0))
        fixed, earlier = int(np.searchsorted(own, earlier, "right")), earlier - int(own[-1])
        readings = Readings.concatenate([batch[:fixed], correction.apply(batch[fixed:])])
        write(readings)
        for number, builder in builders.items():
            builder.add(readings[readings.channel == number])
    channels = {number: builder.state() for number, builder in builders.items()}
    return replace(channels.pop(0), channels=channels)


def _own_readings(path: Path, states: dict[int, MapState]) -> int:
    """How many the log has of the robot itself. It must hold all that the states do."""
    logged, own = Counter[int](), 0
    for batch, _ in log.read(path, channel=None):
        logged.update(batch.channel[batch.valid].tolist())
        own += int((batch.valid & (batch.source == 0)).sum())
    for number, state in states.items():
        mapped = len(state.backlog) + int(state.model["readings"] if state.model else 0)
        if logged[number] < mapped:
            raise ValueError(f"the log holds only {logged[number]:,} of {mapped:,} readings")
    return own


class _Builder:
    """One channel's state, with the bounds, resolution and walls of an old one."""

    def __init__(self, old: MapState) -> None:
        self._timeline, self._backlog = Timeline(), NO_READINGS
        self._model: FieldModel | None = None
        if old.model:
            resolution = float(old.model["resolution"]) or None
            self._model = FieldModel(old.model["bounds"], resolution=resolution)
            self._model.set_obstacles(restored_costmap(old.model))

    def add(self, readings: Readings) -> None:
        readings = self._timeline.onward(readings)
        if self._model:
            self._model.update(readings.position, readings.value, readings.time, readings.labels)
        else:
            self._backlog = Readings.concatenate([self._backlog, readings])[-MOST_WAITING:]

    def state(self) -> MapState:
        model = self._model
        return MapState({**model.state(), "bounds": model.bounds} if model else None, self._backlog)
