"""Spot sampling: one reading at each site, and none on the way."""

from __future__ import annotations

import math
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ssp_explorer.arrays import Point
from ssp_explorer.mission.progress import Progress
from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.readings import NO_READINGS, Readings
from ssp_explorer.settings import Settings

ATTEMPTS = 3  # at one site
MOST_SKIPPED = 3  # sites in a row, after which the sensor is to blame and not the ground
RETRY_AFTER = 1.0  # seconds
AT_REST_AFTER = 0.5  # seconds without coming nearer to the site
_NEARER = 0.02  # of the goal tolerance


class SampleService(Protocol):
    """Makes the sensor take a sample. No call may block."""

    name: str

    def ready(self) -> bool:
        """Whether anything serves it."""

    def call(self) -> Future[str | None]:
        """Ask for a sample, in place of any earlier request. The answer is why it failed, if so."""


@dataclass
class _Request:
    """One attempt at a sample, which is of the place and the time at which it was asked for."""

    time: float
    position: Point
    answer: Future[str | None] | None  # until it has come
    waited: float = 0.0  # seconds
    patience: float = math.inf  # seconds of waiting, after which `fallback` is all there will be
    fallback: Readings = NO_READINGS  # a reading that is invalid, or came before the answer


class Sampler:
    """Call `begin` at a site, and then `step` for as long as `progress.site` is set.

    Every reading passes through `take`, even in a pause, since it may be long in coming.
    """

    def __init__(self, progress: Progress, service: SampleService | None = None) -> None:
        self.reason = ""  # what it waits for
        self.taken = 0  # valid samples since the node started
        self.skipped: list[Point] = []  # sites that gave no valid reading
        self._progress, self._service = progress, service
        self._request: _Request | None = None
        self._streams = False  # readings have come unasked since the last sample
        self._slowest = 0.0  # seconds that a sample has taken
        self._attempts = self._skipped_in_a_row = 0
        self._nearest, self._rested, self._moved_away = math.inf, 0.0, False
        self._failure: str | None = None  # of the last attempt
        self._given_up: str | None = None  # why

    @property
    def settling(self) -> bool:
        """Whether the sample at this site has yet to be asked for."""
        return not self._attempts

    def problem(self) -> str | None:
        """Why the mission cannot go on sampling."""
        if self._service and not self._service.ready():
            return f"nothing serves {self._service.name}"
        return self._given_up

    def warning(self, settings: Settings) -> str | None:
        """What has gone wrong with the last attempt, or seems about to."""
        usual = max(settings.sensor_timeout, 2 * self._slowest)
        if self._request and self._request.waited > usual and not self._failure:
            return f"the sample has taken over {usual:.0f} s so far"
        return None if self._given_up else self._failure

    def begin(self, site: Point) -> None:
        """The robot has arrived at a site."""
        self._leave()
        self._progress.site = site

    def try_again(self) -> None:
        """An operator wants the mission to go on."""
        if self._given_up:
            self._given_up, self._request = None, None
            self._attempts = self._skipped_in_a_row = 0

    def step(self, settings: Settings, robot: RobotState, seconds: float, *, resumed: bool) -> None:
        """Let `seconds` pass at the site. If the mission has `resumed`, the robot may have left."""
        site, position = self._progress.site, robot.position
        if not (site and position):
            return
        gap, request = math.dist(position, site), self._request
        self._moved_away |= resumed and gap > 2 * settings.goal_tolerance
        if request:
            request.waited += seconds
            if request.waited >= settings.sample_timeout and not len(request.fallback):
                self._time_out(request, settings.sample_timeout)
        elif self._moved_away:
            self._leave()
        elif self._settled(settings, gap, seconds):
            x, y = np.add(position, robot.sensor_offset).tolist()
            answer = self._service.call() if self._service else None
            self._request = _Request(robot.now, (x, y), answer)
            self._attempts += 1
        self.reason = self._describe(settings)

    def take(self, settings: Settings, readings: Readings) -> Readings:
        """Which of the readings that have just arrived are to be mapped, and where."""
        if not settings.samples:
            self._leave()
            return readings
        if (request := self._request) is None:
            self._streams |= bool(len(readings))
            return NO_READINGS
        valid = readings[readings.valid]
        if request.answer:
            # A sensor may publish its reading before it answers. But if it publishes all the
            # time, only a later reading is sure to be of the sample.
            request.fallback = valid[-1:] or readings[-1:] or request.fallback
            if not request.answer.done():
                return NO_READINGS
            if failure := request.answer.result():
                self._refused(failure)
                return NO_READINGS
            request.answer = None
            valid = NO_READINGS if self._streams else request.fallback[request.fallback.valid]
        if len(valid):
            return self._finish(request, valid[:1])
        request.fallback = request.fallback or readings[-1:]
        if len(request.fallback):
            request.patience = min(request.patience, request.waited + settings.sensor_timeout)
        if request.waited >= request.patience:
            return self._finish(request, request.fallback)
        return NO_READINGS

    def _settled(self, settings: Settings, gap: float, seconds: float) -> bool:
        """Whether the robot has stood long enough. It may arrive before it has come to rest."""
        self._rested += seconds
        if self._attempts:
            return self._rested >= RETRY_AFTER
        step = _NEARER * settings.goal_tolerance
        if gap < self._nearest - step:
            self._nearest, self._rested = gap, 0.0
        return self._rested >= max(settings.dwell, AT_REST_AFTER * (gap > step))

    def _describe(self, settings: Settings) -> str:
        sample = f"sample {self._progress.sampled + 1} of {settings.samples}"
        if self._request is None:
            return f"about to retry {sample}" if self._attempts else "letting the sensor settle"
        if self._service and self._request.answer:
            return f"waiting for {self._service.name} to take {sample}"
        return f"waiting for the reading of {sample}"

    def _finish(self, request: _Request, reading: Readings) -> Readings:
        if reading.valid[0]:
            self._progress.sampled += 1
            self.taken += 1
            self._slowest = max(self._slowest, request.waited)
            self._failure, self._given_up, self._skipped_in_a_row = None, None, 0
            self._leave()
        else:
            self._skip("the sample's reading was invalid")
        self._streams = False
        return replace(
            reading, time=np.array([request.time]), position=np.array([request.position])
        )

    def _refused(self, failure: str) -> None:
        self._failure, self._request, self._rested = failure, None, 0.0
        if self._attempts >= ATTEMPTS:
            self._skip(failure)

    def _time_out(self, request: _Request, seconds: float) -> None:
        """The robot stays, as a reading that came at the next site would be taken for its own."""
        silent = self._service and request.answer and f"{self._service.name} did not answer"
        self._failure = f"{silent or 'no reading came'} within {seconds:g} s"
        if self._attempts >= ATTEMPTS:
            self._given_up = f"{self._failure}, {ATTEMPTS} times: check it, and call ~/resume"
        else:
            self._request, self._rested = None, RETRY_AFTER

    def _skip(self, failure: str) -> None:
        self.skipped += [self._progress.site] if self._progress.site else []
        self._failure = f"a site was skipped, as {failure}"
        self._skipped_in_a_row += 1
        self._given_up = None
        if self._skipped_in_a_row >= MOST_SKIPPED:
            self._given_up = f"{failure}, at {MOST_SKIPPED} sites in a row: call ~/resume to go on"
        self._leave()

    def _leave(self) -> None:
        self._progress.site, self._request, self._attempts = None, None, 0
        self._nearest, self._rested, self._moved_away = math.inf, 0.0, False
