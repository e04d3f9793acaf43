"""Where a run is kept, and the lock that keeps a second node away from it."""

from __future__ import annotations

import fcntl
import os
from contextlib import suppress
from pathlib import Path
from typing import IO

from ssp_explorer.mission.exporter import results_path
from ssp_explorer.saved.journal import journal_path
from ssp_explorer.saved.log import log_path
from ssp_explorer.saved.run import RUN_FILE
from ssp_explorer.saved.writer import timestamp
from ssp_explorer.settings import SettingError


class StateError(SettingError):
    """The state file cannot be used, and has not been touched."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__("state_file", "a state file that can be resumed", str(path))
        self.args = (f"{self.args[0]}: {cause}. It is left as it is: move it, or name another",)


class RunFiles:
    """`path` is the state file: `state_file`, or if that is empty one in a new folder.

    Raises `StateError` if another node is using it.
    """

    def __init__(self, state_file: str) -> None:
        self.named = bool(state_file)
        self.path = Path(state_file).expanduser().resolve() if state_file else _in_new_folder()
        self._lock: IO[bytes] | None = None
        with suppress(OSError):  # Storage reports a disk that cannot be written, and tries again.
            self.claim()

    def claim(self) -> None:
        """Make the folder, and hold the lock until `release` or the end of this process."""
        if self._lock is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            lock = self.path.with_name(f".{self.path.name}.lock").open("ab")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.close()
                raise StateError(self.path, "another node is using it") from None
            except OSError:
                pass  # Some network file systems have no locks.
            self._lock = lock

    def release(self) -> None:
        """Give up the lock."""
        if self._lock:
            self._lock.close()
        self._lock = None

    def set_aside(self) -> Path:
        """Make room for a new run, and return where the old one's state file now is."""
        old = self.path
        if not self.named:
            self.release()
            self.path = _in_new_folder()
            return old
        kept = old.with_name(f"{old.stem}.{timestamp()}{old.suffix}")
        moves = [(of(old), of(kept)) for of in (Path, log_path, journal_path, results_path)]
        done: list[tuple[Path, Path]] = []
        try:
            for source, target in moves:
                if source.exists():
                    done.append((source.rename(target), source))
        except OSError:
            for moved, source in done:
                moved.rename(source)
            raise
        return kept


def _in_new_folder() -> Path:
    home = Path(os.environ.get("ROS_HOME") or "~/.ros").expanduser().absolute()
    return home / "ssp_explorer" / timestamp() / RUN_FILE
