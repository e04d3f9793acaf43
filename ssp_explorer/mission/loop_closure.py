"""`LoopClosure`: has a mission's log and maps rebuilt when the past is corrected."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path

from ssp_explorer.closure.corrector import Corrector, News, Proposal, Tally
from ssp_explorer.closure.rebuilding import rebuilt
from ssp_explorer.closure.track import Correction
from ssp_explorer.mission.backend import Backend
from ssp_explorer.mission.futures import Logger
from ssp_explorer.mission.storage import Storage
from ssp_explorer.readings import Readings
from ssp_explorer.saved.journal import Record
from ssp_explorer.saved.snapshot import MapState

REBUILD_EVERY = 10.0  # seconds, at least
_SHARE = 0.05  # of the time, at most, in which a rebuild is under way
_CLOCK_SLIP = 1.0  # seconds by which the clock may go back and still be the same


class LoopClosure:
    """Goes on from a run's `record`. `problem` says why the last rebuild failed, if it did."""

    def __init__(self, record: Record, logger: Logger) -> None:
        self.tally = Tally(**record.get("closure", {}))
        self.problem: str | None = None
        self._logger = logger
        self._rebuilding: tuple[Proposal, Corrector, Future[MapState]] | None = None
        self._affordable = 0.0  # when the last rebuild has been paid for, on a steady clock
        self._restart()

    def _restart(self) -> None:
        self._corrector = Corrector(self.tally)
        self._latest: Correction | None = None
        self._recent = 0  # own readings that were logged since
        self._now = self._due = -math.inf

    @property
    def record(self) -> Record:
        """What the run's record keeps, which is nothing until something has happened."""
        return {"closure": asdict(self.tally)} if self.tally != Tally() else {}

    def follow(self, now: float, news: News) -> None:
        """Take in what localisation has said."""
        if now < self._now - _CLOCK_SLIP:
            self._restart()
        self._now = now
        self._corrector.take(now, news)

    def place(self, readings: Readings) -> Readings:
        """The readings on their way to the log. A late one may be from before a correction."""
        self._recent += int((readings.valid & (readings.source == 0)).sum())
        return self._latest.apply(readings) if self._latest and len(readings) else readings

    def proposal(self, side: float, *, last: bool = False) -> Proposal | None:
        """A correction for which a rebuild is due. The `last` of a run waits for nothing."""
        waits = self._now < self._due or time.monotonic() < self._affordable
        if self._rebuilding or (waits and not last):
            return None
        return self._corrector.proposal(math.inf if last else self._now, side)

    def rebuild(
        self, proposal: Proposal, storage: Storage, backend: Backend, wake: Callable[[], None]
    ) -> None:
        """Begin a rebuild. The storage and the backend must have been given the same readings.

        Both take their jobs in order, so later readings wait, and then join the rebuilt run.
        """
        state, recent = backend.state(), self._recent

        def job(path: Path, write: Callable[[Readings], object]) -> MapState:
            old, started = state.result(), time.monotonic()
            try:
                return rebuilt(old, proposal.correction, recent, path, write)
            finally:
                self._affordable = started + (time.monotonic() - started) / _SHARE

        rewritten = storage.rewrite(job)
        backend.replace_readings(rewritten)
        self._rebuilding = proposal, self._corrector, rewritten
        self._latest, self._due = proposal.correction, self._now + REBUILD_EVERY
        rewritten.add_done_callback(lambda _: wake())

    def settle(self, *, wait: bool = False) -> bool:
        """Take note of a rebuild that has ended, and return whether readings have moved."""
        if not (self._rebuilding and (wait or self._rebuilding[2].done())):
            return False
        (proposal, corrector, rewritten), self._rebuilding = self._rebuilding, None
        error, shift = rewritten.exception(), proposal.correction.shifts.max()
        corrector.settle(proposal, applied=error is None)
        if error:
            self._latest = None
            self.problem = f"the past was corrected, but its readings could not be moved: {error}"
            self._logger.error(self.problem)
        else:
            self.problem = None
            self._logger.info(f"loop closure: moved earlier readings by up to {shift:.2f} m")
        return error is None
