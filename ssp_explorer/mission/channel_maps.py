"""The models and the maps of the sensors beside the main one."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping

import numpy as np

from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.map_snapshot import MapSnapshot
from ssp_explorer.model import FieldModel
from ssp_explorer.readings import MOST_WAITING, NO_READINGS, Readings
from ssp_explorer.saved.snapshot import MapState
from ssp_explorer.settings.channels import Channel

_PERIODS = (1.0, 15.0)  # least and most seconds from one channel's maps to the next one's
_SHARE = 0.004  # of a core, for all channels together


class ChannelMaps:
    """Maps the channels in turn, so that more of them take longer and cost no more.

    `maps` is replaced and never changed, so any thread may read it and `due`. The rest belongs to
    the backend's thread.
    """

    def __init__(self) -> None:
        self.begin({}, ())

    def begin(self, states: Mapping[int, MapState], channels: Iterable[Channel]) -> None:
        """Go on from these states, with no maps."""
        self.maps: dict[str, MapSnapshot] = {}
        self.restore(states, channels)

    def restore(self, states: Mapping[int, MapState], channels: Iterable[Channel]) -> None:
        """Take these states in place of every reading. Those of no channel here are only kept."""
        self._kept = dict(states)
        self._turns = [_Mapper(each, self._kept.pop(each.number, MapState())) for each in channels]
        self._next = 0.0

    @property
    def due(self) -> bool:
        """Whether there are channels, and their last maps have been paid for."""
        return bool(self._turns) and time.monotonic() >= self._next

    @property
    def models(self) -> list[FieldModel]:
        """The models as of their last maps, so that a question costs no new fit."""
        mappers = sorted(self._turns, key=lambda mapper: mapper.channel.number)
        return [mapper.model for mapper in mappers if mapper.model]

    def observe(self, readings: Readings) -> None:
        """Take valid readings. They wait for their channel's turn."""
        for mapper in self._turns:
            mapper.observe(readings[readings.channel == mapper.channel.number])

    def refresh(self, workspace: Workspace, main: FieldModel) -> None:
        """Renew the maps that have been out of date for longest, within the walls of `main`."""
        started = time.thread_time()
        try:
            if mapper := next((each for each in self._turns if each.stale(workspace)), None):
                self._turns = [*(each for each in self._turns if each is not mapper), mapper]
                self.maps = {**self.maps, mapper.channel.name: mapper.map(workspace, main)}
        finally:
            # No channel waits long for its first maps.
            first = any(each.model is None and each.stale(workspace) for each in self._turns)
            period = 0.0 if first else (time.thread_time() - started) / _SHARE
            self._next = time.monotonic() + float(np.clip(period, *_PERIODS))

    def states(self) -> dict[int, MapState]:
        """A copy of every reading so far, by channel, in the form in which it is saved."""
        return self._kept | {mapper.channel.number: mapper.state() for mapper in self._turns}


class _Mapper:
    """One channel's model, which is made once there is a workspace and a reading."""

    def __init__(self, channel: Channel, state: MapState) -> None:
        self.channel = channel
        self.model: FieldModel | None = None
        self._saved, self._timeline = state.model, state.timeline()
        self._backlog = self._timeline.onward(state.backlog)
        self._mapped: Workspace | None = None  # unless readings have come since

    def observe(self, readings: Readings) -> None:
        if len(readings):
            backlog = Readings.concatenate([self._backlog, self._timeline.onward(readings)])
            self._backlog, self._mapped = backlog[-MOST_WAITING:], None  # The log has the others.

    def stale(self, workspace: Workspace) -> bool:
        return workspace != self._mapped and bool(self.model or self._saved or len(self._backlog))

    def map(self, workspace: Workspace, main: FieldModel) -> MapSnapshot:
        settings, bounds = self.channel.settings, workspace.area.bounds
        if (model := self.model) is None:
            model = FieldModel(
                self._saved["bounds"] if self._saved else bounds,
                resolution=settings.resolution or None,
                encoder=settings.encoder,
            )
            if self._saved:
                model.restore(self._saved)
            self.model, self._saved = model, None
        if not np.array_equal(model.bounds, bounds):
            model.set_bounds(bounds)
        if main.costmap is not None and main.costmap is not model.costmap:
            model.set_obstacles(main.costmap)
        readings, self._backlog, self._mapped = self._backlog, NO_READINGS, workspace
        model.update(readings.position, readings.value, readings.time, readings.labels)
        return MapSnapshot.of_model(model, settings, workspace)

    def state(self) -> MapState:
        if self.model is None:
            return MapState(self._saved, self._backlog)
        return MapState({**self.model.state(), "bounds": self.model.bounds}, self._backlog)
