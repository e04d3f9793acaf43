"""Delimited text as a source of readings, or as a list of places."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.formats.source import Source
from ssp_explorer.formats.table.cells import AmbiguousCell, NumberColumn, is_missing
from ssp_explorer.formats.table.columns import (
    MARKS,
    Columns,
    Pair,
    add_options,
    choose_pair,
    choose_value,
    find,
    having,
    is_bare,
    matches,
)
from ssp_explorer.formats.table.layout import Layout, lay_out
from ssp_explorer.formats.table.rows import MISSHAPEN, RowReader, Rows
from ssp_explorer.formats.table.text import blocks, shown
from ssp_explorer.formats.table.times import Clock, choose_clock
from ssp_explorer.geometry.geodesy import on_earth
from ssp_explorer.readings import Readings
from ssp_explorer.settings import Settings

__all__ = ["Columns", "add_options", "read_places", "read_table"]

_WIDEST_IN_DEGREES = 2.0  # about the largest site
_ENOUGH = 1000  # cells, after which a column that is mostly text is refused without reading on


def read_table(path: Path, columns: Columns, settings: Settings) -> Source:
    """The readings in a file. Its batches too may raise `ValueError`, for what comes later on."""
    with _about(path):
        layout = lay_out(next(blocks(path)))
        pair = choose_pair(layout, columns)
        value = choose_value(layout, columns, pair)
        named = find(layout, "time", columns.time) if columns.time else None
        chosen = [*pair.columns, value]
        clock = choose_clock(layout, named, chosen, partial(_number_column, layout, columns))
        if not pair.certain and _in_degrees(path, layout, columns, pair):
            first, second = (_option(layout, column) for column in pair.columns)
            raise ValueError(
                f"{_looks(layout, pair)}. If they are, add --lat {first} --lon {second}, or --lat "
                f"{second} --lon {first} if the longitude comes first. If not, add --metres. "
                f"{layout.listing()}"
            )
    reader = RowReader(path, layout, chosen + (clock.columns if clock else []))
    return Source.of_rows(
        _batches(path, reader, layout, columns, pair, value, clock),
        settings,
        _description(layout, pair, value, clock),
        layout.names[value] or "value",
        geographic=pair.geographic,
        dropped=reader.dropped,
    )


def read_places(path: Path, columns: Columns, geographic: bool) -> tuple[Floats, bool]:
    """The (n, 2) places in a file, and whether they are latitudes and longitudes.

    `columns` and `geographic` are those of the log that the places go with.
    """
    with _about(path):
        layout = lay_out(next(blocks(path)))
        pair = _pair_like_log(layout, columns, geographic)
        if any(
            layout.units[each].strip() and not layout.meanings[each].unit for each in pair.columns
        ):
            raise ValueError(f"line {layout.start - 1} holds neither a place nor units")
        if geographic and not pair.certain and _in_degrees(path, layout, columns, pair):
            raise ValueError(f"{_looks(layout, pair)}: call them lat and lon, or x_m and y_m")
        reader, read = RowReader(path, layout, pair.columns), _Places(layout, columns, pair)
        found = []
        for rows in reader:
            found.append(places := read(rows))
            usable = on_earth(places) if pair.geographic else np.isfinite(places).all(axis=1)
            if not usable.all():
                index = int(np.argmin(usable))
                cells = " and ".join(shown(rows.cells[column][index]) for column in pair.columns)
                kind = "a latitude and a longitude" if pair.geographic else "two numbers"
                raise ValueError(f"line {rows.lines[index]} has {cells}, which are not {kind}")
        if reader.misshapen or not found:
            raise ValueError(reader.misshapen or "it holds no places")
        return np.concatenate(found), pair.geographic


@contextmanager
def _about(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _description(layout: Layout, pair: Pair, value: int, clock: Clock | None) -> str:
    def named(*columns: int) -> str:
        labels = (
            f"'{name}'" if (name := layout.names[each]) else layout.label(each) for each in columns
        )
        return " and ".join(labels)

    degrees = " (latitude and longitude)" if pair.geographic else ""
    timed = f", with times from {named(*clock.columns)}" if clock else ""
    return f"{named(value)} at {named(*pair.columns)}{degrees}{timed}"


def _number_column(layout: Layout, columns: Columns) -> NumberColumn:
    return NumberColumn(MARKS.get(columns.decimal or ""), layout.mark, layout.separator == ";")


class _Checked:
    """Reads columns as one number a row, and refuses them if most cells are something else."""

    def __init__(
        self, layout: Layout, columns: list[int], read: Callable[..., Floats], kind: str
    ) -> None:
        self._layout, self._columns, self._read, self._kind = layout, columns, read, kind
        self._good = self._bad = 0
        self._example = ""

    def __call__(self, rows: Rows) -> Floats:
        try:
            values = self._read(*(rows.cells[column] for column in self._columns))
        except AmbiguousCell as error:
            raise ValueError(f"{self._cell(rows, error.index)}, which {error}") from None
        cells, unread = rows.cells[self._columns[-1]], np.flatnonzero(np.isnan(values)).tolist()
        bad = [index for index in unread if not is_missing(cells[index])]
        if bad and not self._example:
            self._example = self._cell(rows, bad[0])
        self._good += len(values) - len(unread)
        self._bad += len(bad)
        if self._bad > _ENOUGH and rows.share > 0.5:
            self.finish()
        return values

    def finish(self) -> None:
        """Judge the cells that have been read."""
        if self._bad > self._good:
            problem = f"{self._example}, and most of that column is not {self._kind}"
        elif not self._good:
            problem = f"{self._layout.label(self._columns[0])} holds no {self._kind}"
        else:
            return
        raise ValueError(f"{problem}. {self._layout.listing()}")

    def _cell(self, rows: Rows, index: int) -> str:
        text = " ".join(rows.cells[column][index] for column in self._columns)
        return (
            f"line {rows.lines[index]} has {shown(text)} in {self._layout.label(self._columns[0])}"
        )


def _numbers(layout: Layout, columns: Columns, column: int, option: str) -> _Checked:
    kind = f"numbers (--{option} chooses another)"
    return _Checked(layout, [column], _number_column(layout, columns), kind)


class _Places:
    """Reads places in metres or degrees."""

    def __init__(self, layout: Layout, columns: Columns, pair: Pair) -> None:
        options = ("lat", "lon") if pair.geographic else ("x", "y")
        self.axes = [_numbers(layout, columns, *each) for each in zip(pair.columns, options)]
        self._scales = pair.scales

    def __call__(self, rows: Rows) -> Floats:
        return np.column_stack([axis(rows) * scale for axis, scale in zip(self.axes, self._scales)])


def _batches(
    path: Path,
    reader: RowReader,
    layout: Layout,
    columns: Columns,
    pair: Pair,
    value: int,
    clock: Clock | None,
) -> Iterator[tuple[Readings, float]]:
    read_places, read_values = (
        _Places(layout, columns, pair),
        _numbers(layout, columns, value, "value"),
    )
    checked = [*read_places.axes, read_values]
    if clock and columns.time:
        checked.append(_Checked(layout, clock.columns, clock.read, "times (leave out --time)"))
    count = off_earth = 0
    example = ""
    with _about(path):
        for rows in reader:
            places, values = read_places(rows), read_values(rows)
            times = np.full(len(values), np.nan)
            if clock and columns.time:
                times = checked[-1](rows)
            elif clock:
                try:
                    times = clock.read(*(rows.cells[column] for column in clock.columns))
                except AmbiguousCell:
                    clock = None
            count += len(values)
            if pair.geographic and (off := np.isfinite(places).all(1) & ~on_earth(places)).any():
                off_earth += int(off.sum())
                example = example or f"line {rows.lines[off][0]} has {places[off][0].tolist()}"
            yield Readings.of(times, places, values), rows.share
        if reader.dropped[MISSHAPEN] > count:
            raise ValueError(f"most rows do not fit the first ones: {reader.misshapen}")
        for column in checked:
            column.finish()
        if 2 * off_earth > count:
            raise ValueError(
                f"{example}, and most places are not in decimal degrees: "
                f"check --lat and --lon, or use --x and --y with --metres. {layout.listing()}"
            )


def _in_degrees(path: Path, layout: Layout, columns: Columns, pair: Pair) -> bool:
    """Whether the places are a speck far from the origin, within the range of degrees.

    It reads on only while they are, since a robot may stand still for a long time at first.
    """
    read, ends = _Places(layout, columns, pair), np.empty((0, 2))
    for rows in RowReader(path, layout, pair.columns):
        places = read(rows)
        places = places[np.isfinite(places).all(axis=1) & places.any(axis=1)]  # 0, 0 is no fix
        if len(places):
            stray = len(places) // 20
            ends = np.vstack([ends, np.sort(places, axis=0)[[stray, -1 - stray]]])
            ends = np.array([ends.min(axis=0), ends.max(axis=0)])
            extent, size = np.ptp(ends, axis=0).max(), np.abs(ends).max(axis=0)
            if extent > _WIDEST_IN_DEGREES or size.min() > 90 or size.max() > 360:
                return False
    return bool(len(ends) and size.max() > 10 * extent)


def _looks(layout: Layout, pair: Pair) -> str:
    names = " and ".join(map(layout.label, pair.columns))
    cells = ", ".join(layout.sample[column][-1].strip() for column in pair.columns)
    return f"{names} look like degrees of latitude and longitude, not metres ({cells})"


def _option(layout: Layout, column: int) -> str:
    """What to type for a column."""
    name = layout.names[column]
    return name if name.isidentifier() and layout.names.count(name) == 1 else str(column + 1)


def _pair_like_log(layout: Layout, columns: Columns, geographic: bool) -> Pair:
    if is_bare(layout, 2):
        return Pair((0, 1), geographic)
    # The numbers of the log's columns say nothing about this file, but their names do.
    names = (columns.lat, columns.lon) if columns.lat or columns.lon else (columns.x, columns.y)
    if all(name and not name.isdecimal() and matches(layout, name) for name in names):
        return choose_pair(layout, columns)
    for roles in [("x", "y"), ("lat", "lon")][:: -1 if geographic else 1]:
        found = [having(layout, role) for role in roles]
        if all(len(each) == 1 for each in found):
            first, second = (str(each[0] + 1) for each in found)
            if roles[0] == "x":
                return choose_pair(layout, Columns(x=first, y=second))
            return choose_pair(layout, Columns(lat=first, lon=second))
    raise ValueError(
        "it needs columns called x and y, or lat and lon, or as in the log, or just two columns "
        f"with no header. {layout.listing()}"
    )
