"""The two ways to write that survive a kill or a power cut: appending lines, and replacing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

_BLOCK = 4096  # bytes


def append_lines(path: Path, lines: str, header: str = "") -> int:
    """Add the lines, after `header` if the file is new, and return its size once it is on disk.

    If this raises `OSError`, the file holds the lines that it held before.
    """
    with path.open("a+b", buffering=0) as file:
        size = file.truncate(_whole_lines(file))
        data = memoryview((lines if size else header + lines).encode())
        try:
            while data:
                data = data[file.write(data) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(size)
            raise
        return file.seek(0, os.SEEK_END)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` in one step, once all of it is on disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _whole_lines(file: IO[bytes]) -> int:
    """The bytes up to the last line's end. A kill may cut a line short, and with it a number."""
    end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(end - _BLOCK, 0))
        if (newline := file.read(end - start).rfind(b"\n")) >= 0:
            return start + newline + 1
        end = start
    return 0
