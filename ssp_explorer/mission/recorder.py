"""The thread that writes to disk, so that neither a slow disk nor a slow refit delays the other."""

from __future__ import annotations

import threading
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np

from ssp_explorer.mission import logbook
from ssp_explorer.mission.locator import Reading
from ssp_explorer.mission.state import Checkpoint, SavedState, write_state

SAVE_EVERY = 2.0  # seconds
MOST_QUEUED = 200_000  # readings that wait for an area, or for room on the disk


class Recorder:
    """Keeps `path` and its log up to date, from `state` on. Any thread may call it.

    The file holds the model's last checkpoint and every reading since. `state.progress` is read
    at each save, and so are `datum` and `settings`.
    """

    def __init__(self, path: Path, state: SavedState, period: float = SAVE_EVERY) -> None:
        self.path, self.datum, self.settings = path, state.datum, state.settings
        self.error: str | None = None
        self._state = state
        self._backlog = deque(map(Reading._make, state.backlog.tolist()), MOST_QUEUED)
        self._count = len(self._backlog)  # readings so far
        self._unlogged: deque[Reading] = deque(maxlen=MOST_QUEUED)
        self._saved: object = None
        self._queues, self._disk = threading.Lock(), threading.Lock()
        self._closing, self._due = False, threading.Event()
        self._thread = threading.Thread(target=self._run, args=(period,), daemon=True)
        self._thread.start()

    def add(self, readings: list[Reading]) -> None:
        """Take new readings."""
        with self._queues:
            self._backlog.extend(readings)
            self._unlogged.extend(readings)
            self._count += len(readings)

    def checkpoint(self, checkpoint: Checkpoint, count: int) -> None:
        """Take a model that holds the first `count` readings, the starting backlog included."""
        with self._queues:
            self._state = replace(self._state, checkpoint=checkpoint)
            for _ in range(len(self._backlog) - (self._count - count)):
                self._backlog.popleft()

    def save(self) -> str | None:
        """Write now whatever is new. Returns what went wrong, which `error` then holds too."""
        with self._disk:
            errors = []
            for write in (self._write_state, self._write_log):
                try:
                    self.path.parent.mkdir(parents=True, exist_ok=True)
                    write()
                except OSError as error:
                    errors.append(f"cannot save to {self.path.parent}: {error.strerror or error}")
            self.error = errors[0] if errors else None
            return self.error

    def save_soon(self) -> None:
        """Have the thread save now, without waiting for it."""
        self._due.set()

    def close(self) -> None:
        """Save for the last time."""
        self._closing = True
        self._due.set()
        self._thread.join()

    def _run(self, period: float) -> None:
        closing = False
        while not closing:
            self._due.wait(period)
            self._due.clear()
            closing = self._closing
            self.save()

    def _write_state(self) -> None:
        with self._queues:
            progress = replace(self._state.progress)
            state = replace(
                self._state, progress=progress, datum=self.datum, settings=self.settings
            )
            backlog = list(self._backlog)
            marks = self._count, progress, state.settings, id(state.checkpoint)
        if marks != self._saved:
            rows = np.array(backlog, dtype=float).reshape(-1, len(Reading._fields))
            write_state(self.path, replace(state, backlog=rows))
            self._saved = marks

    def _write_log(self) -> None:
        with self._queues:
            readings, self._unlogged = self._unlogged, deque(maxlen=MOST_QUEUED)
        try:
            if readings:
                logbook.append(logbook.log_path(self.path), readings)
        except OSError:
            with self._queues:
                readings.extend(self._unlogged)
                self._unlogged = readings
            raise
