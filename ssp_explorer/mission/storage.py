"""`Storage`: does all of a mission's disk work, on threads of its own."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

from ssp_explorer.mission.exporter import Export
from ssp_explorer.mission.futures import Logger
from ssp_explorer.mission.run_files import RunFiles
from ssp_explorer.readings import MOST_WAITING, Readings
from ssp_explorer.saved.journal import Record
from ssp_explorer.saved.log import Mark
from ssp_explorer.saved.run import SavedRun
from ssp_explorer.saved.snapshot import MapState
from ssp_explorer.saved.writer import Rewrite, RunWriter


class Storage:
    """Appends what is new on one thread, and writes the rare snapshots on another.

    A slow snapshot therefore never holds up the log. No call but `close` waits for the disk.
    """

    def __init__(self, files: RunFiles) -> None:
        self._files = files
        self._appender = ThreadPoolExecutor(1, thread_name_prefix="log")
        self._snapshotter = ThreadPoolExecutor(1, thread_name_prefix="snapshot")
        self._appending: Future[Mark] | None = None
        self._saving: Future[Path] | None = None
        self._export: Export | None = None
        self._errors: dict[str, str] = {}  # by the job that failed when it was last tried

    @property
    def path(self) -> Path:
        """The state file."""
        return self._files.path

    @property
    def error(self) -> str | None:
        """Why the run is not safely on disk, if it is not."""
        return self._errors.get("append") or self._errors.get("snapshot")

    @property
    def snapshot_due(self) -> bool:
        """Whether the log has grown so much that `save` should be called."""
        idle = self._saving is None or self._saving.done()
        return idle and self._writer.snapshot_due

    @property
    def exporting(self) -> bool:
        """Whether results are being made."""
        return bool(self._export and self._export.running)

    def begin(self, run: SavedRun, logger: Logger) -> None:
        """Keep this run from now on."""
        self._writer = RunWriter(self.path, run)
        self._waiting, self._record = Readings.concatenate([]), run.record
        logger.info(f"saving to {self.path}")
        self._flush()

    def append(self, readings: Readings, record: Record) -> None:
        """Take new readings, and the record as it now stands."""
        self._waiting = Readings.concatenate([self._waiting, readings])[-MOST_WAITING:]
        self._record = record
        if self._appending is None or self._appending.done():  # On a slow disk, jobs are merged.
            self._flush()

    def save(self, state: Future[MapState]) -> Future[Path]:
        """Write a snapshot of `state`, which must hold exactly the readings appended so far."""
        arguments = self._writer, self._record, self._flush(), state
        self._saving = self._snapshotter.submit(self._snapshot, *arguments)
        return self._saving

    def rewrite(self, job: Rewrite) -> Future[MapState]:
        """Replace the readings appended so far, and the snapshot. Later ones wait for that."""
        writer, flushed, saving = self._writer, self._flush(), self._saving

        def rewrite() -> MapState:
            flushed.result()
            wait([saving] if saving else [])  # Its mark is one of the old log.
            return writer.rewrite(job)

        return self._appender.submit(rewrite)

    def export(self, saved: Future[Path], logger: Logger) -> None:
        """Turn the run into results once it is `saved`, and log how that went."""
        self._export = Export(logger)
        self._snapshotter.submit(self._export.start, saved)

    def check_movable(self) -> None:
        """Raise `OSError` if `set_aside` would take the files from under an export."""
        if self._files.named and self.exporting:
            raise OSError("the results are still being exported from the state file: try again")

    def set_aside(self) -> Future[Path]:
        """Make room for a new run, and answer with where the old one is. Then call `begin`."""
        flushed = self._flush()

        def move() -> Path:
            flushed.result()
            return self._files.set_aside()

        return self._snapshotter.submit(move)

    def close(self) -> None:
        """Wait for all that has been asked for, and let another node have the files."""
        self._appender.shutdown()
        self._snapshotter.shutdown()
        self._files.release()

    def _flush(self) -> Future[Mark]:
        readings, self._waiting = self._waiting, Readings.concatenate([])
        self._appending = self._appender.submit(self._append, self._writer, readings, self._record)
        return self._appending

    def _append(self, writer: RunWriter, readings: Readings, record: Record) -> Mark:
        with self._attempt("append"):
            writer.take(readings, record)
            self._files.claim()
            return writer.flush()

    def _snapshot(
        self, writer: RunWriter, record: Record, logged: Future[Mark], state: Future[MapState]
    ) -> Path:
        mark = logged.result()
        with self._attempt("snapshot"):
            writer.snapshot(record, state.result(), mark)
        return writer.path

    @contextmanager
    def _attempt(self, job: str) -> Iterator[None]:
        """Note a failure in `error`, and pass it on as an `OSError` in words for the user."""
        try:
            yield
        except Exception as error:
            cause = getattr(error, "strerror", None) or error
            self._errors[job] = f"cannot save to {self.path.parent}: {cause}"
            raise OSError(self._errors[job]) from error
        self._errors.pop(job, None)
