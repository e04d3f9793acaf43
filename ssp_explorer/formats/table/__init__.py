"""Delimited text as a source of readings, or as a list of positions.

`sniff` finds the dialect and the header, `columns` chooses what to read, and `RowReader` has pandas
parse the rows. Each block of rows is then converted to coordinates, values and times.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from ssp_explorer.arrays import Floats
from ssp_explorer.formats.source import Source
from ssp_explorer.formats.table.columns import (
    DECIMALS,
    Columns,
    add_options,
    choose_axes,
    choose_axes_like_log,
    choose_value,
    find,
    time_columns,
)
from ssp_explorer.formats.table.coordinates import CoordinateParser, refuse_hidden_degrees
from ssp_explorer.formats.table.rows import MALFORMED, Converter, RowReader
from ssp_explorer.formats.table.sniffer import sniff
from ssp_explorer.formats.table.text import blocks
from ssp_explorer.formats.table.times import choose_clock
from ssp_explorer.geometry.geodesy import on_earth
from ssp_explorer.readings import Readings
from ssp_explorer.settings import Settings

__all__ = ["Columns", "add_options", "read_places", "read_table"]


def read_table(path: Path, columns: Columns, settings: Settings) -> Source:
    """The readings in a file. Its batches too may raise `ValueError`, for what comes later on."""
    with _errors_naming(path):
        table = Table(path, columns)

    def batches() -> Iterator[tuple[Readings, float]]:
        with _errors_naming(path):
            yield from table.batches()
        if table.untimed:
            source.description += f"; no time could be read in {table.untimed:,} of the rows"

    source = Source.of_rows(
        batches(),
        settings,
        table.description,
        table.quantity,
        geographic=table.geographic,
        dropped=table.rows.dropped,
    )
    return source


def read_places(path: Path, columns: Columns, geographic: bool) -> tuple[Floats, bool]:
    """The (n, 2) positions in a file, and whether they are latitudes and longitudes.

    `columns` and `geographic` are those of the log that they go with. Every row must be usable.
    """
    with _errors_naming(path):
        dialect = sniff(next(blocks(path)), DECIMALS.get(columns.decimal))
        axes = choose_axes_like_log(dialect, columns, geographic)
        if any(dialect.units[i].strip() and not dialect.meanings[i].unit for i in axes.columns):
            raise ValueError(f"line {dialect.start - 1} holds neither a place nor units")
        if geographic:
            refuse_hidden_degrees(path, dialect, axes, "So call them lat and lon, or x_m and y_m")
        reader, parse = RowReader(path, dialect, axes.columns), CoordinateParser(dialect, axes)
        found = []
        for rows, _ in reader:
            found.append(points := parse(rows))
            usable = on_earth(points) if axes.geographic else np.isfinite(points).all(axis=1)
            if not usable.all():
                line, names = rows.index[int(usable.argmin())], dialect.quoted(axes.columns)
                kind = "a latitude and a longitude" if axes.geographic else "two numbers"
                raise ValueError(f"in line {line}, {names} are not {kind}")
        if reader.first_malformed or not found:
            raise ValueError(reader.first_malformed or "it holds no places")
        return np.concatenate(found), axes.geographic


class Table:
    """A table whose columns have been chosen."""

    def __init__(self, path: Path, columns: Columns) -> None:
        dialect = sniff(next(blocks(path)), DECIMALS.get(columns.decimal))
        axes = choose_axes(dialect, columns)
        value = choose_value(dialect, columns, axes)
        named_time = find(dialect, "time", columns.time) if columns.time else None
        clock = choose_clock(dialect, named_time, [*axes.columns, value])
        first, second = map(dialect.option, axes.columns)
        advice = (
            f"If they are, add --lat {first} --lon {second}, or --lat {second} --lon {first} if "
            "the longitude comes first. If not, add --metres"
        )
        refuse_hidden_degrees(path, dialect, axes, advice)

        self.geographic, self.quantity = axes.geographic, dialect.names[value] or "value"
        self.description = f"{dialect.quoted([value])} at {dialect.quoted(axes.columns)}"
        if axes.geographic:
            self.description += " (latitude and longitude)"
        self._needs_times = named_time is not None
        self._positions = CoordinateParser(dialect, axes)
        self._values = Converter.of_numbers(dialect, value, "value")
        self._clock: Converter | None = None
        self.untimed = 0  # rows that are kept although the clock gave them no time
        chosen, dates = [*axes.columns, value], []
        if clock:
            self.description += f", with times from {dialect.quoted(clock.columns)}"
            kind = "times (leave out --time)"
            self._clock = Converter(dialect, clock.columns[-1], clock.seconds, kind)
            chosen, dates = chosen + clock.columns, clock.columns if clock.is_text else []
        elif unread := [column for column in time_columns(dialect) if column not in chosen]:
            self.description += f", with no clear times in {dialect.quoted(unread[:3])}"
        self.rows = RowReader(path, dialect, chosen, dates)

    def batches(self) -> Iterator[tuple[Readings, float]]:
        """The rows as they were recorded, with NaN for each cell that cannot be read."""
        count = 0
        for rows, fraction_read in self.rows:
            count += len(rows)
            readings = Readings.of(self._times(rows), self._positions(rows), self._values(rows))
            yield readings, fraction_read
        if self.rows.dropped[MALFORMED] > count:
            raise ValueError(f"most rows do not fit the first ones: {self.rows.first_malformed}")
        self._positions.check()
        self._values.check()
        if self._clock and self._needs_times:
            self._clock.check()

    def _times(self, rows: pd.DataFrame) -> Floats:
        """Times that prove ambiguous are an error only if the user asked for them."""
        times = np.full(len(rows), np.nan)
        if self._clock:
            try:
                times = self._clock(rows)
            except ValueError:
                if self._needs_times:
                    raise
            self.untimed += int(np.isnan(times).sum())
        return times


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ValueError(f"{path}: it cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
