"""The log: every valid reading of a run, as a row of a CSV file."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.readings import Readings
from ssp_explorer.saved.files import append_lines, replacing

HEADER = "time,x,y,value,corrected,source,channel,odom_x,odom_y,odom_yaw\n"
COLUMNS = 10
_ROW = "%.4f,%.4f,%.4f,%r,%.12g,%d,%d,%.3f,%.3f,%.3f\n"

_HEADER_1 = b"time,x,y,value\n"  # of version 1, which did not record the other columns
_UNRECORDED = b",nan,0,0,nan,nan,nan\n"

_CHUNK = 4_000_000  # bytes that are read at a time
_CHECKED = 256  # bytes before a mark


class Mark(NamedTuple):
    """A place in a log: its offset in bytes, and a checksum that tells this log from another."""

    offset: int = 0
    checksum: int = 0


def log_path(state_file: Path) -> Path:
    """The log that goes with a state file."""
    return state_file.with_name(f"{state_file.stem}.readings.csv")


def to_rows(readings: Readings) -> Floats:
    """The readings as (n, COLUMNS), in the order of the header."""
    r = readings
    return np.column_stack([r.time, r.position, r.raw, r.value, r.source, r.channel, r.odometry])


def from_rows(rows: Floats) -> Readings:
    """The readings that `to_rows` gave these rows for."""
    time, x, y, raw, value, source, channel = rows[:, :7].T
    position, odometry = np.column_stack([x, y]), rows[:, 7:]
    return Readings.of(
        time, position, value, raw, source=source, channel=channel, odometry=odometry
    )


def append(path: Path, readings: Readings) -> int:
    """Add the readings, and return the log's size. If this raises `OSError`, none was added."""
    return append_lines(path, lines_of(readings), HEADER)


def lines_of(readings: Readings) -> str:
    """The readings as they stand in a log."""
    return _ROW * len(readings) % tuple(to_rows(readings).ravel().tolist())


def mark(path: Path, offset: int) -> Mark:
    """The mark at that offset of the log."""
    with path.open("rb") as file:
        start = file.seek(max(offset - _CHECKED, 0))
        return Mark(offset, zlib.crc32(file.read(offset - start)))


def read(path: Path, offset: int = 0, channel: int | None = 0) -> Iterator[tuple[Readings, float]]:
    """Batches of the readings from `offset` on, each with the fraction of the file read so far.

    They are those of one `channel`, by default the main one, or with None of all.
    In rows from version 1 the value is NaN, as only the raw one was recorded.
    """
    with path.open("rb") as file:
        header, size = file.readline(), os.fstat(file.fileno()).st_size
        if header.endswith(b"\n") and header not in (HEADER.encode(), _HEADER_1):
            raise ValueError(f"'{path}' is not a run's log: it begins with {header[:60]!r}")
        file.seek(max(offset, len(header)))
        for lines in _chunks(file):
            try:
                rows = np.loadtxt(_upgraded(lines, header), delimiter=",", ndmin=2)
                readings = from_rows(rows.reshape(len(lines), COLUMNS))
            except ValueError as error:
                raise ValueError(f"the log '{path}' is damaged ({error})") from None
            if channel is not None and (readings.channel != channel).any():
                readings = readings[readings.channel == channel]
            yield readings, min(file.tell() / size, 1.0)


def upgrade(path: Path) -> None:
    """Give a log of version 1 today's columns, in one step. Leave any other as it is."""
    with path.open("rb") as old:
        if (header := old.readline()) != _HEADER_1:
            return
        with replacing(path) as new:
            new.write(HEADER.encode())
            for lines in _chunks(old):
                new.writelines(_upgraded(lines, header))


def _chunks(file: IO[bytes]) -> Iterator[list[bytes]]:
    """Whole lines only, as a kill may have cut the last one short."""
    while lines := [line for line in file.readlines(_CHUNK) if line.endswith(b"\n")]:
        yield lines


def _upgraded(lines: list[bytes], header: bytes) -> list[bytes]:
    return [line[:-1] + _UNRECORDED for line in lines] if header == _HEADER_1 else lines
