"""One mission with the two threads that serve it: the worker and the recorder."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ssp_explorer.mission.costmap import Costmap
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

    def configure(self, settings: Settings, area: Area | None, zones: Sequence[Area]) -> None:
        """Take the settings in force, and any area and zones that come from elsewhere."""
        self.mission.settings = settings
        self.worker.configure(settings, area, zones)

    def step(self, situation: Situation, readings: list[Reading], costmap: Costmap | None) -> None:
        """Take the inputs' news, and advance the mission."""
        self.recorder.add(readings)
        self.worker.observe(readings)
        self.worker.costmap, self.worker.home = costmap, self.mission.progress.home
        self.mission.step(situation)

    def close(self, timeout: float) -> None:
        """Save, and wait at most `timeout` seconds for the worker's current job."""
        self.recorder.close()
        self.worker.close(timeout)
