"""`Backend`: owns the `Explorer`, so that no numerics run in the thread that steps the mission."""

from __future__ import annotations

import logging
import math
import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ssp_explorer.arrays import Floats, Point
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.workspace import AreaSource, Workspace
from ssp_explorer.mission.channel_maps import ChannelMaps
from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.futures import Logger
from ssp_explorer.mission.map_snapshot import MapSnapshot, modelled_threshold
from ssp_explorer.mission.plans import Plan, PlanRequest, plan_with
from ssp_explorer.mission.preview import Question, understudy
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import Explorer
from ssp_explorer.readings import MOST_WAITING, Readings
from ssp_explorer.saved.snapshot import MapState
from ssp_explorer.settings import Settings
from ssp_explorer.settings.channels import Channel

T = TypeVar("T")
Policy = Callable[[Explorer, Settings, PlanRequest], Plan]

_MAP_PERIODS = (1.0, 5.0)  # least and most seconds between snapshots of the maps
_MAP_SHARE = 0.01  # of a core, for those snapshots
_PREVIEW_SHARE = 0.02  # of a core, for previews that only the robot or its costmap call for
_LOGGER = logging.getLogger(__name__)


class Backend:
    """Gives every job to `executor`, which must do them one at a time and in order.

    `policy` chooses each goal, and the simulator's baselines replace it.
    `maps`, `preview` and `error` are replaced and never changed, so any thread may read them.
    """

    def __init__(
        self, executor: Executor, logger: Logger = _LOGGER, *, policy: Policy = plan_with
    ) -> None:
        self.maps: MapSnapshot | None = None
        self.baseline: FieldModel | None = None  # to be set before the first job
        self.preview: Plan | None = None
        self.error: str | None = None
        self.channels = ChannelMaps()
        self._channel_list: Sequence[Channel] = ()
        self._mapping_channels: Future[None] | None = None
        self._executor, self._logger, self._policy = executor, logger, policy
        self._planning: Future[Plan] | None = None
        self._mapping: Future[None] | None = None
        self._mapped: object = None  # what the last maps were asked for with
        self._previewing: Future[None] | None = None
        self._previewed: Question | None = None
        self._next_maps = self._next_preview = 0.0
        # The rest belongs to the executor's thread.
        self._explorer: Explorer | None = None
        self._state = MapState()  # all that the explorer has yet to be given
        self._timeline = self._state.timeline()
        self._configured: tuple[Settings, Workspace] | None = None
        self._costmap: Costmap | None = None

    def begin(self, state: MapState, blind: Floats, channels: Sequence[Channel] = ()) -> None:
        """Go on from a saved state and its (n, 2) blind places, in place of all before."""
        self.cancel()
        self.drop_preview()
        self._mapped = None
        backlog = Readings.concatenate([state.backlog, Readings.of(np.nan, blind, np.nan)])
        self._submit(self._begin, MapState(state.model, backlog))
        self._channel_list = channels
        self._submit(self.channels.begin, state.channels, channels)

    def observe(self, readings: Readings) -> None:
        """Take readings. They wait for the next plan or maps, and for a workspace."""
        if len(readings):
            self._mapped = None
            self._submit(self._observe, readings)

    def observe_channels(self, readings: Readings) -> None:
        """Take valid readings of the other sensors."""
        if len(readings):
            self._submit(self.channels.observe, readings)

    def replace_readings(self, state: Future[MapState]) -> None:
        """Take that state in place of every reading so far, unless it cannot be made."""
        self._mapped = None
        self.drop_preview()
        self._submit(self._replace_readings, state, self._channel_list)

    def plan(self, settings: Settings, workspace: Workspace, request: PlanRequest) -> Future[Plan]:
        """Choose the next goal, in place of any plan that has not been started."""
        if self._planning:
            self._planning.cancel()
        self._mapped = None
        self._planning = self._submit(self._plan, settings, workspace, request)
        return self._planning

    def refresh_maps(self, settings: Settings, workspace: Workspace, home: Point | None) -> None:
        """Have `maps` renewed, if they are out of date and the last ones have been paid for."""
        busy = self._mapping and not self._mapping.done()
        inputs = settings, workspace, home
        if inputs != self._mapped and not busy and time.monotonic() >= self._next_maps:
            self._mapped, self._mapping = inputs, self._submit(self._map, *inputs)
        busy = self._mapping_channels and not self._mapping_channels.done()
        if self.channels.due and not busy:
            self._mapping_channels = self._submit(self._map_channels, workspace)

    def refresh_preview(self, question: Question) -> None:
        """Have `preview` renewed, if it answers another question. An operator never waits."""
        last = self._previewed
        if self._previewing and not self._previewing.done():
            return
        early = time.monotonic() < self._next_preview
        if last and last.same_orders(question) and (early or last.same_situation(question)):
            return
        self._previewed = question
        self._previewing = self._submit(self._preview, question)

    def drop_preview(self) -> None:
        """Forget the preview, and any that is being made."""
        if self._previewing:
            self._previewing.cancel()
        self.preview = self._previewed = None

    def free_space(self, costmap: Costmap) -> Future[Area | None]:
        """The rectangle that holds the costmap's known free cells, if it has any."""
        return self._submit(lambda: costmap.obstacles().area())

    def state(self) -> Future[MapState]:
        """A copy of every valid reading so far, in the form in which it is saved."""
        return self._submit(lambda: replace(self._copy_state(), channels=self.channels.states()))

    def cancel(self) -> None:
        """Drop the plan, the maps and the preview that have not been started."""
        for job in (self._planning, self._mapping, self._mapping_channels, self._previewing):
            if job:
                job.cancel()

    def close(self) -> None:
        """Wait for the jobs that are left."""
        self._executor.shutdown()

    def _submit(self, job: Callable[..., T], *arguments: Any) -> Future[T]:
        future = self._executor.submit(job, *arguments)
        future.add_done_callback(self._report)
        return future

    def _report(self, future: Future[Any]) -> None:
        if not future.cancelled() and (error := future.exception()):
            summary = f"the model failed: {error!r}"
            if summary != self.error:
                self._logger.error("".join(traceback.format_exception(error)))
            self.error = summary

    def _begin(self, state: MapState) -> None:
        self.maps = self._explorer = self._configured = self._costmap = None
        self._state, self._timeline, self._next_maps = state, state.timeline(), 0.0

    def _replace_readings(self, made: Future[MapState], channels: Sequence[Channel]) -> None:
        if made.exception():
            return
        state, waiting = made.result(), self._state.backlog
        backlog = Readings.concatenate([state.backlog, waiting[~waiting.valid]])
        self._state, self._timeline = MapState(state.model, backlog), state.timeline()
        if self._explorer and state.model:
            self._explorer.model.restore(state.model)
            self._state = MapState(None, backlog)
        self.channels.restore(state.channels, channels)

    def _observe(self, readings: Readings) -> None:
        backlog = Readings.concatenate([self._state.backlog, readings])
        self._state = MapState(self._state.model, backlog)
        if len(backlog) > MOST_WAITING and self._explorer:
            self._catch_up(self._explorer)
        elif len(backlog) > MOST_WAITING and not self._state.model:
            self._state = MapState(None, backlog[-MOST_WAITING:])  # The log still has the others.

    def _plan(
        self, settings: Settings, workspace: Workspace, request: PlanRequest, trial: bool = False
    ) -> Plan:
        explorer = self.current_explorer(settings, workspace)
        if request.costmap and request.costmap != self._costmap:
            explorer.set_obstacles(request.costmap.obstacles())
            self._costmap = request.costmap
        if explorer.known_only and self._costmap is None:  # as when a mission has been resumed
            return Plan(blocked_reason="there is no area, and no costmap to show the free space")
        return self._policy(understudy(explorer) if trial else explorer, settings, request)

    def _preview(self, question: Question) -> None:
        started = time.thread_time()
        plan = self._plan(question.settings, question.workspace, question.request, trial=True)
        self._next_preview = time.monotonic() + (time.thread_time() - started) / _PREVIEW_SHARE
        if question is self._previewed:
            self.preview = plan

    def _map(self, settings: Settings, workspace: Workspace, home: Point | None) -> None:
        started = time.thread_time()
        try:
            explorer = self.current_explorer(settings, workspace)
            self.maps, self.error = MapSnapshot.of(explorer, settings, workspace, home), None
        finally:
            period = np.clip((time.thread_time() - started) / _MAP_SHARE, *_MAP_PERIODS)
            self._next_maps = time.monotonic() + float(period)

    def _map_channels(self, workspace: Workspace) -> None:
        if self._explorer:
            self.channels.refresh(workspace, self._explorer.model)

    def _copy_state(self) -> MapState:
        if self._explorer is None:
            return MapState(self._state.model, self._state.backlog[self._state.backlog.valid])
        model = self._catch_up(self._explorer).model
        return MapState({**model.state(), "bounds": model.bounds})

    def current_explorer(self, settings: Settings, workspace: Workspace) -> Explorer:
        """The explorer, with these settings, this workspace and every reading.

        Only the executor's thread may call this. With an `InlineExecutor`, that is the caller's.
        """
        if self._explorer is None:
            saved = self._state.model
            explorer = Explorer(
                saved["bounds"] if saved else workspace.area.bounds,
                resolution=settings.resolution or None,
                encoder=settings.encoder,
                seed=settings.seed,
                minimize=settings.minimize,
            )
            explorer.model.set_baseline(self.baseline)
            if saved:
                explorer.model.restore(saved)
            self._explorer, self._state = explorer, MapState(None, self._state.backlog)
        if (settings, workspace) != self._configured:
            _configure(self._explorer, settings, workspace)
            self._configured = settings, workspace
        self._explorer.set_channels(self.channels.models if settings.objective == "map" else ())
        return self._catch_up(self._explorer)

    def _catch_up(self, explorer: Explorer) -> Explorer:
        readings, self._state = self._timeline.onward(self._state.backlog), MapState()
        if len(readings):
            explorer.observe(readings.position, readings.value, readings.time, readings.labels)
        return explorer


def _configure(explorer: Explorer, settings: Settings, workspace: Workspace) -> None:
    """Give the explorer all that may change under way."""
    if explorer.area != workspace.area:
        explorer.set_area(workspace.area)
    explorer.set_keep_out(workspace.zones, workspace.clearance)
    explorer.known_only = workspace.source is AreaSource.OBSERVED
    explorer.objective, explorer.curiosity = settings.objective, settings.chosen_curiosity
    explorer.threshold = modelled_threshold(settings)
    explorer.samples, explorer.turning_radius = settings.samples or None, settings.turning_radius
    explorer.budget = settings.budget or math.inf
    explorer.target_uncertainty = settings.target_uncertainty or None
    # A navigator may count a leg within its tolerance as driven, without moving.
    side = workspace.area.side
    explorer.min_leg = max(side / 50, min(settings.goal_tolerance, side / 10))
    explorer.max_leg = settings.longest_leg(side)
