"""The thread that owns the Explorer, so that no numerics run in a ROS callback."""

from __future__ import annotations

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable

import numpy as np

from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.locator import Reading
from ssp_explorer.mission.maps import Maps
from ssp_explorer.mission.ports import Plan, PlanRequest
from ssp_explorer.mission.survey import Survey
from ssp_explorer.planning import Area
from ssp_explorer.settings import Settings

_BATCH_PERIOD = 1.0  # seconds between batches of readings
_MAP_PERIODS = (1.0, 5.0)  # least and most seconds between snapshots
_MAP_SHARE = 0.02  # of a core, for snapshots
_MOST_QUEUED = 200_000  # readings; they queue up only while there is no area


class Worker:
    """Feeds readings to the model, answers plan requests and takes snapshots of the maps.

    `wake` is called, from the worker's thread, when a plan is ready, and `log_error` when something
    raised. `maps` and `error` are replaced and never changed, so any thread may read them.
    Replace `costmap` and `curiosity` as often as you like: only the last is looked at.
    """

    def __init__(
        self, settings: Settings, wake: Callable[[], None], log_error: Callable[[str], object]
    ) -> None:
        self.maps: Maps | None = None
        self.error: str | None = None
        self.costmap: Costmap | None = None
        self.curiosity = settings.chosen_curiosity
        self._settings = settings
        self._wake = wake
        self._log_error = log_error
        self._readings: deque[Reading] = deque(maxlen=_MOST_QUEUED)
        self._request: PlanRequest | None = None
        self._answer: tuple[PlanRequest, Plan] | None = None
        self._called = threading.Event()
        self._closing = False
        self._given: Area | None = None
        self._survey: Survey | None = None
        self._searched: Costmap | None = None  # the last one that was tried for a first area
        self._next_snapshot = 0.0
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def area(self) -> Area | None:
        """The area that was set or, failing that, the one that the costmaps have shown."""
        return self._given or (self._survey.area if self._survey else None)

    def set_area(self, area: Area) -> None:
        """Model `area` from now on, with the readings that have come so far."""
        self._given = area
        self._called.set()

    def close(self, timeout: float) -> None:
        """Stop the thread, waiting at most `timeout` seconds for its current job."""
        self._closing = True
        self._called.set()
        self._thread.join(timeout)

    def observe(self, readings: list[Reading]) -> None:
        """Queue readings for the model."""
        self._readings.extend(readings)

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
        if given := self._given:
            return Survey(self._settings, given, given=True)
        costmap = self.costmap
        if costmap is None or costmap == self._searched:
            return None
        self._searched = costmap
        free = costmap.obstacles().area()
        return Survey(self._settings, free, given=False) if free else None

    def _work(self, survey: Survey, request: PlanRequest | None) -> None:
        if given := self._given:
            survey.set_area(given)
        survey.set_curiosity(self.curiosity)
        survey.observe([self._readings.popleft() for _ in range(len(self._readings))])
        if (request or survey.outgrown) and (costmap := self.costmap):
            survey.set_costmap(costmap)
        if request:
            self._reply(request, survey.plan(request))
        if survey.changed and time.monotonic() >= self._next_snapshot:
            self._take_snapshot(survey)

    def _reply(self, request: PlanRequest, plan: Plan) -> None:
        self._answer = (request, plan)
        if not self._closing:
            self._wake()

    def _take_snapshot(self, survey: Survey) -> None:
        started = time.thread_time()
        self.maps, self.error = survey.snapshot(), None
        cost = time.thread_time() - started
        self._next_snapshot = time.monotonic() + float(np.clip(cost / _MAP_SHARE, *_MAP_PERIODS))

    def _report(self, error: Exception) -> None:
        summary = f"the model failed: {error!r}"
        if summary != self.error:
            self._log_error(traceback.format_exc())
        self.error = summary
