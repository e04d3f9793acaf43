"""The thread that owns the Explorer, so that no numerics run in a ROS callback."""

from __future__ import annotations

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.locator import Reading
from ssp_explorer.mission.maps import Maps
from ssp_explorer.mission.ports import Plan, PlanRequest
from ssp_explorer.mission.poses import Point
from ssp_explorer.mission.recorder import MOST_QUEUED
from ssp_explorer.mission.state import Checkpoint, SavedState
from ssp_explorer.mission.survey import Survey
from ssp_explorer.planning import Area
from ssp_explorer.settings import Settings

_BATCH_PERIOD = 1.0  # seconds between batches of readings
_MAP_PERIODS = (1.0, 5.0)  # least and most seconds between snapshots
_MAP_SHARE = 0.02  # of a core, for snapshots
_CHECKPOINT_EVERY = 5.0  # seconds


class _Brief(NamedTuple):
    settings: Settings
    area: Area | None
    zones: list[Area]
    others: tuple[Area | None, ...]  # the area and zones that came from elsewhere

    @classmethod
    def of(cls, settings: Settings, area: Area | None, zones: Sequence[Area]) -> _Brief:
        given = Area.from_flat(settings.area) if settings.area else area
        return cls(settings, given, [*settings.zones(), *zones], (area, *zones))


class Worker:
    """Feeds readings to the model, answers plan requests and takes snapshots of the maps.

    From the worker's thread, `wake` is called when a plan is ready, `log_error` when something
    raised, and `keep` with a checkpoint and the number of readings that it accounts for.
    `maps` and `error` are replaced and never changed, so any thread may read them. Replace
    `costmap` and `home` as often as you like: only the last is looked at.
    """

    def __init__(
        self,
        settings: Settings,
        state: SavedState,
        wake: Callable[[], None],
        log_error: Callable[[str], object],
        keep: Callable[[Checkpoint, int], None],
    ) -> None:
        self.maps: Maps | None = None
        self.error: str | None = None
        self.costmap: Costmap | None = None
        self.home: Point | None = None
        self._wake, self._log_error, self._keep = wake, log_error, keep
        self._readings = deque(map(Reading._make, state.backlog.tolist()), MOST_QUEUED)
        self._count, self._queue = len(self._readings), threading.Lock()
        self._blind: deque[Point] = deque(maxlen=MOST_QUEUED)
        self._request: PlanRequest | None = None
        self._answer: tuple[PlanRequest, Plan] | None = None
        self._called = threading.Event()
        self._closing = False
        self._brief = _Brief.of(settings, None, ())
        self._briefed: _Brief | None = None
        self._survey = state.checkpoint and Survey.restored(settings, state.checkpoint)
        self._searched: Costmap | None = None  # the last one that was tried for a first area
        self._next_snapshot = self._next_checkpoint = 0.0
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        self._called.set()

    @property
    def area(self) -> Area | None:
        """The area that was given or, failing that, the one that was saved or seen in costmaps."""
        brief = self._brief
        if brief.area or brief.settings.geographic:
            return brief.area
        return self._survey.area if self._survey else None

    @property
    def zones(self) -> Sequence[Area]:
        """All the keep-out zones."""
        return self._brief.zones

    def configure(self, settings: Settings, area: Area | None, zones: Sequence[Area]) -> None:
        """Take the settings, and any area and further zones that come from elsewhere."""
        brief = self._brief
        if settings is not brief.settings or (area, *zones) != brief.others:
            self._brief = _Brief.of(settings, area, zones)
            self._called.set()

    def close(self, timeout: float) -> None:
        """Stop the thread, waiting at most `timeout` seconds for its current job."""
        self._closing = True
        self._called.set()
        self._thread.join(timeout)

    def observe(self, readings: list[Reading], blind: Sequence[Reading] = ()) -> None:
        """Queue readings for the model, and the places of invalid ones for the planner."""
        with self._queue:
            self._blind.extend((reading.x, reading.y) for reading in blind)
            self._readings.extend(readings)
            self._count += len(readings)

    def request(self, request: PlanRequest) -> None:
        """Start planning, in place of any earlier request."""
        self._request = request
        self._called.set()

    def poll(self) -> Plan | None:
        """The answer to the last request, once there is one."""
        answer = self._answer
        return answer[1] if answer and answer[0] is self._request else None

    def _run(self) -> None:
        while True:
            self._called.wait(_BATCH_PERIOD)
            self._called.clear()
            if self._closing:
                return
            request = self._request if self.poll() is None else None
            try:
                self._survey = self._survey or self._begin()
                if self._survey:
                    self._work(self._survey, request)
            except Exception as error:  # A dead thread would leave a silent node.
                self._report(error)
                if request and self.poll() is None:
                    self._reply(request, Plan(obstacle=self.error))

    def _begin(self) -> Survey | None:
        brief, costmap = self._brief, self.costmap
        if brief.area:
            return Survey(brief.settings, brief.area, given=True)
        if brief.settings.geographic or costmap is None or costmap == self._searched:
            return None
        self._searched = costmap
        free = costmap.obstacles().area()
        return Survey(brief.settings, free, given=False) if free else None

    def _work(self, survey: Survey, request: PlanRequest | None) -> None:
        if (brief := self._brief) is not self._briefed:
            if brief.area:
                survey.set_area(brief.area)
            survey.configure(brief.settings, brief.zones)
            self._briefed = brief
        with self._queue:
            readings, count, blind = list(self._readings), self._count, np.array(self._blind)
            self._readings.clear()
            self._blind.clear()
        survey.observe(readings)
        if len(blind):
            survey.note_blind(blind)
        if (request or survey.outgrown) and (costmap := self.costmap):
            survey.set_costmap(costmap)
        if request:
            self._reply(request, survey.plan(request))
        if survey.changed and time.monotonic() >= self._next_snapshot:
            self._take_snapshot(survey)
        if readings and time.monotonic() >= self._next_checkpoint:
            self._keep(survey.checkpoint(), count)
            self._next_checkpoint = time.monotonic() + _CHECKPOINT_EVERY

    def _reply(self, request: PlanRequest, plan: Plan) -> None:
        self._answer = (request, plan)
        if not self._closing:
            self._wake()

    def _take_snapshot(self, survey: Survey) -> None:
        started = time.thread_time()
        self.maps, self.error = survey.snapshot(self.home), None
        cost = time.thread_time() - started
        self._next_snapshot = time.monotonic() + float(np.clip(cost / _MAP_SHARE, *_MAP_PERIODS))

    def _report(self, error: Exception) -> None:
        summary = f"the model failed: {error!r}"
        if summary != self.error:
            self._log_error(traceback.format_exc())
        self.error = summary
