"""The thread that owns the Explorer, so that no numerics run in a ROS callback."""

from __future__ import annotations

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable

import numpy as np

from ssp_explorer.mission.locator import Reading
from ssp_explorer.mission.maps import Mapper, Maps
from ssp_explorer.mission.ports import Plan, PlanRequest
from ssp_explorer.planning import Area, Explorer, NoGoal
from ssp_explorer.settings import Settings

_BATCH_PERIOD = 1.0  # seconds between batches of readings
_MAP_PERIODS = (1.0, 5.0)  # least and most seconds between snapshots
_MAP_SHARE = 0.02  # of a core, for snapshots
_MOST_QUEUED = 200_000  # readings; they queue up only while there is no area


class Worker:
    """Feeds readings to the model, answers plan requests and takes snapshots of the maps.

    `wake` is called, from the worker's thread, when a plan is ready, and `log_error` when something
    raised. `maps` and `error` are replaced and never changed, so any thread may read them.
    """

    def __init__(
        self, settings: Settings, wake: Callable[[], None], log_error: Callable[[str], object]
    ) -> None:
        self.maps: Maps | None = None
        self.error: str | None = None
        self._settings = settings
        self._wake = wake
        self._log_error = log_error
        self._readings: deque[Reading] = deque(maxlen=_MOST_QUEUED)
        self._request: PlanRequest | None = None
        self._answer: tuple[PlanRequest, Plan] | None = None
        self._called = threading.Event()
        self._closing = False
        self._thread: threading.Thread | None = None
        self._maps_outdated = True
        self._next_snapshot = 0.0

    def set_area(self, area: Area) -> None:
        """Model `area` from now on, with the readings that have come so far."""
        self._area = area
        self._called.set()
        if self._thread is None:
            explorer = Explorer(area.bounds, area=area, **self._settings.explorer_options())
            self._thread = threading.Thread(target=self._run, args=(explorer,), daemon=True)
            self._thread.start()

    def close(self, timeout: float) -> None:
        """Stop the thread, waiting at most `timeout` seconds for its current job."""
        self._closing = True
        self._called.set()
        if self._thread:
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

    def _run(self, explorer: Explorer) -> None:
        mapper = Mapper(explorer.area, self._settings.grid_size)
        while True:
            self._called.wait(_BATCH_PERIOD)
            self._called.clear()
            if self._closing:
                return
            request = self._request if self.poll() is None else None
            try:
                if (area := self._area) is not explorer.area:
                    explorer.set_area(area)
                    mapper, self._maps_outdated = Mapper(area, self._settings.grid_size), True
                self._take_readings(explorer)
                if request:
                    self._reply(request, _plan(explorer, request))
                self._refresh_maps(explorer, mapper)
            except Exception as error:  # A dead thread would leave a silent node.
                self._report(error)
                if request and self.poll() is None:
                    self._reply(request, Plan(obstacle=self.error))

    def _take_readings(self, explorer: Explorer) -> None:
        if count := len(self._readings):
            rows = np.array([self._readings.popleft() for _ in range(count)])
            explorer.observe(rows[:, :2], rows[:, 2], times=rows[:, 3])
            self._maps_outdated = True

    def _reply(self, request: PlanRequest, plan: Plan) -> None:
        self._answer = (request, plan)
        self._maps_outdated = True
        if not self._closing:
            self._wake()

    def _refresh_maps(self, explorer: Explorer, mapper: Mapper) -> None:
        if self._maps_outdated and time.monotonic() >= self._next_snapshot:
            started = time.thread_time()
            self.maps = mapper.snapshot(explorer)
            cost = time.thread_time() - started
            self._next_snapshot = time.monotonic() + float(
                np.clip(cost / _MAP_SHARE, *_MAP_PERIODS)
            )
            self._maps_outdated, self.error = False, None

    def _report(self, error: Exception) -> None:
        summary = f"the model failed: {error!r}"
        if summary != self.error:
            self._log_error(traceback.format_exc())
        self.error = summary


def _plan(explorer: Explorer, request: PlanRequest) -> Plan:
    explorer.avoid(np.array(request.avoid).reshape(-1, 2), request.radius)
    try:
        waypoint = explorer.next_waypoint(np.array(request.position), travelled=request.travelled)
    except NoGoal:
        return Plan(obstacle="every place on offer has failed lately")
    if waypoint is None:
        return Plan()
    route = tuple((x, y) for x, y in explorer.plan.tolist())
    return Plan((float(waypoint[0]), float(waypoint[1])), route)
