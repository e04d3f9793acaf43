"""One mission with the two threads that serve it: the worker and the recorder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ssp_explorer.mission.locator import Reading
from ssp_explorer.mission.machine import Mission, Situation
from ssp_explorer.mission.ports import Navigator
from ssp_explorer.mission.recorder import Recorder
from ssp_explorer.mission.state import SavedState
from ssp_explorer.mission.worker import Worker
from ssp_explorer.planning import Area
from ssp_explorer.settings import Settings


class Run:
    """Goes on from `state`, and saves to `path`. `wake` and `log_error` are the worker's."""

    def __init__(
        self,
        settings: Settings,
        path: Path,
        state: SavedState,
        navigator: Navigator,
        wake: Callable[[], None],
        log_error: Callable[[str], object],
    ) -> None:
        labels = {"units": settings.units, "minimize": settings.minimize}
        self.recorder = Recorder(path, replace(state, labels=labels))
        self.worker = Worker(settings, state, wake, log_error, self.recorder.checkpoint)
        self.mission = Mission(settings, self.worker, navigator, state.progress)
        self.has_readings = state.has_readings
        self._orders = state.progress.orders

    def configure(self, settings: Settings, area: Area | None, zones: Sequence[Area]) -> None:
        """Take the settings in force, and any area and zones that come from elsewhere."""
        self.mission.settings = settings
        self.worker.configure(settings, area, zones)

    def step(self, situation: Situation, readings: list[Reading], blind: list[Reading]) -> None:
        """Take the inputs' news, and advance the mission. `blind` are the invalid readings."""
        self.has_readings |= bool(readings)
        self.recorder.add(readings)
        self.worker.observe(readings, blind)
        self.worker.costmap, self.worker.home = situation.costmap, self.mission.progress.home
        self.mission.step(situation)
        if (orders := self.mission.progress.orders) != self._orders:
            self._orders = orders
            self.recorder.save_soon()

    def close(self, timeout: float) -> None:
        """Save, and wait at most `timeout` seconds for the worker's current job."""
        self.recorder.close()
        self.worker.close(timeout)
