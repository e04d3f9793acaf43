"""The append-only log of raw readings."""

import os
from collections.abc import Sequence
from pathlib import Path

from ssp_explorer.mission.locator import Reading

HEADER = "time,x,y,value\n"
_LONGEST_LINE = 256  # bytes


def log_path(state_file: Path) -> Path:
    """The log that goes with a state file."""
    return state_file.with_name(f"{state_file.stem}.readings.csv")


def append(path: Path, readings: Sequence[Reading]) -> None:
    """Add whole lines. If that raises `OSError`, the log is as it was."""
    lines = "".join(f"{r.stamp:.4f},{r.x:.4f},{r.y:.4f},{float(r.raw)!r}\n" for r in readings)
    with path.open("a+b", buffering=0) as file:
        # A kill may have cut the last line short, and half a number would be a wrong number.
        start = file.seek(max(file.seek(0, os.SEEK_END) - _LONGEST_LINE, 0))
        ending = file.read()
        size = start + (ending.rfind(b"\n") + 1 if b"\n" in ending or not start else len(ending))
        file.truncate(size)
        data = memoryview((lines if size else HEADER + lines).encode())
        try:
            while data:
                data = data[file.write(data) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
