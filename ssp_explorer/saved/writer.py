"""Writes one run: appends what is new, and says when a snapshot is worth its cost."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ssp_explorer.readings import MOST_WAITING, NO_READINGS, Readings
from ssp_explorer.saved import journal, log
from ssp_explorer.saved.files import replacing
from ssp_explorer.saved.journal import Record
from ssp_explorer.saved.run import SavedRun
from ssp_explorer.saved.snapshot import MapState, write_snapshot

# The log grows by this many times the last snapshot's size before the next, so snapshots add a
# tenth to what is written, and a restart reads back a bounded stretch of the log.
LOG_PER_SNAPSHOT = 10
SMALLEST_SNAPSHOT = 400_000  # bytes that a snapshot is taken to cost at least
BLIND_DECIMALS = 1  # of metres, to which blind places are rounded

# Given the log, this passes each of its readings to a function, and returns the state of those.
Rewrite = Callable[[Path, Callable[[Readings], object]], MapState]


class RunWriter:
    """Goes on with `run` at `path`. What could not be written is kept for the next `flush`.

    `snapshot` may be called from another thread than `take` and `flush`.
    """

    def __init__(self, path: Path, run: SavedRun) -> None:
        self.path = path
        self._opening: SavedRun | None = run
        # A new run finds the files of another where only the state file was deleted.
        self._strays = (
            run.foreign if run.resumed else (log.log_path(path), journal.journal_path(path))
        )
        self._record: Record = run.record
        self._journalled: Record = {}
        self._unwritten = NO_READINGS
        self._blind_before: set[tuple[float, ...]] = set()  # in the journal's last such entry
        self._logged = log.Mark()
        self._snapshot_at = np.inf  # the log's size at which the next is due

    @property
    def snapshot_due(self) -> bool:
        """Whether the log has grown enough since the last snapshot."""
        return bool(self._logged.offset >= self._snapshot_at)

    def take(self, readings: Readings, record: Record) -> None:
        """Take new readings, and the record as it now stands."""
        self._unwritten = Readings.concatenate([self._unwritten, readings])[-MOST_WAITING:]
        self._record = record

    def flush(self) -> log.Mark:
        """Append all that is new, and return the end of the log. Raises `OSError`."""
        if self._opening:
            self._open(self._opening)
        readings = self._unwritten
        self._append_journal(readings[~readings.valid])
        if readings.valid.any():
            self._append_log(readings[readings.valid])
        self._unwritten = NO_READINGS
        return self._logged

    def snapshot(self, record: Record, state: MapState, logged: log.Mark) -> None:
        """Replace the state file. Raises `OSError`, and then the old file and the log still do."""
        self._snapshot_at = logged.offset + SMALLEST_SNAPSHOT  # the next try, should this one fail
        write_snapshot(self.path, record, state, logged)
        size = max(self.path.stat().st_size, SMALLEST_SNAPSHOT)
        self._snapshot_at = logged.offset + LOG_PER_SNAPSHOT * size

    def rewrite(self, job: Rewrite) -> MapState:
        """Replace the log and the snapshot by what `job` makes. If this raises, the log stays."""
        path = log.log_path(self.path)
        with replacing(path) as file:
            file.write(log.HEADER.encode())
            state = job(path, lambda readings: file.write(log.lines_of(readings).encode()))
            file.flush()
            # Two files cannot be replaced in one step, but an empty snapshot suits either log.
            self.snapshot(self._record, MapState(), log.Mark())
        with suppress(OSError):  # The next snapshot is due soon, and reports its own failure.
            self._logged = log.mark(path, path.stat().st_size)
            self.snapshot(self._record, state, self._logged)
        return state

    def _open(self, run: SavedRun) -> None:
        """Bring the three files into line with the run, whichever of them were found."""
        log_file = log.log_path(self.path)
        for stray in self._strays:
            if stray.exists():
                stray.rename(stray.with_name(f"{stray.stem}.{timestamp()}{stray.suffix}"))
        self._strays = ()
        if log_file.exists():
            log.upgrade(log_file)
        self._append_journal(NO_READINGS)
        self._append_log(NO_READINGS)
        self.snapshot(self._record, run.state, self._logged)
        self._opening = None

    def _append_journal(self, invalid: Readings) -> None:
        record = self._record
        changes = {
            key: value for key, value in record.items() if self._journalled.get(key) != value
        }
        blind = set(map(tuple, invalid.position.round(BLIND_DECIMALS).tolist()))
        if changes or blind - self._blind_before:
            places = np.reshape(sorted(blind - self._blind_before), (-1, 2))
            journal.append(journal.journal_path(self.path), record["run"], changes, places)
            self._journalled, self._blind_before = record, blind or self._blind_before

    def _append_log(self, readings: Readings) -> None:
        path = log.log_path(self.path)
        self._logged = log.mark(path, log.append(path, readings))


def timestamp() -> str:
    """The local time, to the microsecond, as part of a file's name."""
    return time.strftime("%Y-%m-%d_%H-%M-%S") + f"_{time.time_ns() % 10**9 // 1000:06d}"
