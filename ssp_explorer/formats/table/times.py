"""The times of a table's rows in seconds, from numbers, dates or clocks. None is guessed."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.formats.table.cells import AmbiguousCell, NumberColumn, is_missing, numbers
from ssp_explorer.formats.table.columns import time_columns
from ssp_explorer.formats.table.layout import CLOCK, Layout
from ssp_explorer.formats.table.names import SECONDS

_DAY = SECONDS["d"]
_MOMENT = re.compile(
    r"^(?:(.*?)[T _,-]+)??(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? *([AaPp][Mm])?"
    r" *(?:Z|UTC|GMT)? *([-+]\d\d(?::?\d\d)?)?(?: +(\d{4}))? *$|^.*$",
    re.MULTILINE,
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


class Clock(NamedTuple):
    """Which columns hold the time, and what turns their cells into seconds, block by block."""

    columns: list[int]
    read: Callable[..., Floats]  # takes the cells of each column


def choose_clock(
    layout: Layout,
    named: int | None,
    taken: Sequence[int],
    number_column: Callable[[], NumberColumn],
) -> Clock | None:
    """The clock of the `named` column, or else the only one that there is and that runs."""
    found = [column for column in time_columns(layout) if column not in taken]
    if named is not None:
        groups = _grouped(layout, sorted({*found, named}))
        return _clock(layout, next(group for group in groups if named in group), number_column)
    groups = _grouped(layout, found)
    if len(groups) > 1:
        groups = [group for group in groups if layout.meanings[group[0]].role == "time"]
    if len(groups) == 1:
        with suppress(ValueError):
            trial = _clock(layout, groups[0], number_column)
            times = trial.read(*(layout.sample[column] for column in trial.columns))
            if len(set(times[np.isfinite(times)])) > 1:
                return _clock(layout, groups[0], number_column)
    return None


def _grouped(layout: Layout, columns: list[int]) -> list[list[int]]:
    """Seconds go with the nanoseconds after them, and a date with the clock beside it."""
    groups: list[list[int]] = []
    for column in columns:
        if groups and groups[-1] == [column - 1]:
            pair = [column - 1, column]
            earlier, later = (_first(layout, each) for each in pair)
            nanoseconds = [layout.meanings[each].unit for each in pair] == ["s", "ns"]
            if nanoseconds and len(later) <= 9 or (CLOCK.match(later) and _days(earlier)):
                groups[-1] = pair
                continue
            if CLOCK.match(earlier) and _days(later) and ":" not in later:
                groups[-1] = pair[::-1]
                continue
        groups.append([column])
    return groups


def _first(layout: Layout, column: int) -> str:
    return next((cell.strip() for cell in layout.sample[column] if not is_missing(cell)), "")


def _clock(layout: Layout, group: list[int], number_column: Callable[[], NumberColumn]) -> Clock:
    if not layout.numeric(group[-1]):
        return Clock(group, _Dates())
    scale, read = _scale(layout, group[0], number_column()), number_column()
    if len(group) == 2:
        return Clock(group, lambda whole, part: read(whole) + 1e-9 * numbers(part, "."))
    return Clock(group, lambda cells: scale * read(cells))


def _scale(layout: Layout, column: int, read: NumberColumn) -> float:
    """The seconds in one unit of a column of numbers."""
    if unit := SECONDS.get(layout.meanings[column].unit):
        return unit
    values = read(layout.sample[column])
    values = np.unique(values[np.isfinite(values)])
    size = np.median(values) if len(values) else 0
    for scale in (1e-3, 1e-6, 1e-9):
        if 1e8 < size * scale < 5e9:  # since 1970
            return scale
    # Spreadsheets count days from 1900, and 20240305120000 is a date too.
    in_days = 25e3 < size < 75e3 and len(values) > 1 and np.median(np.diff(values)) < 0.009
    if in_days or size > 5e9:
        raise ValueError(
            f"the unit of {layout.label(column)} is not clear from {_first(layout, column)}: "
            "put it in the name, as in time_s, time_ms or time_days, or leave out --time"
        )
    return 1.0


class _Dates:
    """Seconds from the midnight before the first date, in which 05/03 and 03/05 agree."""

    def __init__(self) -> None:
        self._origins: dict[str, int] | None = None  # the first day, by each order still possible
        self._latest = math.nan  # of clocks that have no date

    def __call__(self, *columns: Sequence[str]) -> Floats:
        cells = columns[0] if len(columns) == 1 else map(" ".join, zip(*columns))
        parts = _MOMENT.findall("\n".join(map(str.strip, cells)))
        days, hours, minutes, seconds, halves, zones, years = zip(*parts)
        hour = _each(hours, lambda text: float(text or "nan"))
        if any(halves):
            half = _each(halves, lambda text: {"am": 0, "pm": 12}.get(text.lower(), math.nan))
            hour = np.where(np.isnan(half), hour, hour % 12 + half)
        times = 3600 * hour + 60 * _each(minutes, lambda text: float(text or "nan"))
        times += numbers([text.replace(",", ".") or "0" for text in seconds], ".")
        times -= _each(zones, _offset)
        if self._origins is None and not any(days):
            # 12:30 alone may be hours and minutes, or minutes and seconds.
            return self._past_midnight(np.where(list(map(bool, seconds)), times, np.nan))
        if any(years):
            days = tuple(map(" ".join, zip(days, years)))
        return times + _DAY * self._elapsed(days)

    def _past_midnight(self, times: Floats) -> Floats:
        known = np.isfinite(times)
        if known.any():
            before = times[known][0] if math.isnan(self._latest) else self._latest
            times[known] = np.unwrap(np.append(before, times[known]), period=_DAY)[1:]
            self._latest = times[known][-1]
        return times

    def _elapsed(self, days: Sequence[str]) -> Floats:
        """Whole days since the first."""
        readings = {text: found for text in dict.fromkeys(days) if (found := _days(text))}
        for found in readings.values():
            origins = self._origins or found
            self._origins = {key: day for key, day in origins.items() if key in found} or origins
        elapsed = {}
        for text, found in readings.items():
            spans = {found[key] - day for key, day in (self._origins or {}).items() if key in found}
            if len(spans) > 1:
                raise AmbiguousCell(
                    days.index(text),
                    "may have the day or the month first: write dates as 2024-01-31, or leave out "
                    "--time",
                )
            elapsed[text] = spans.pop() if spans else math.nan
        return _each(days, lambda text: elapsed.get(text, math.nan))


def _each(texts: Sequence[str], read: Callable[[str], float]) -> Floats:
    """`read` of each text, where few differ."""
    known = {text: read(text) for text in set(texts)}
    return np.fromiter(map(known.__getitem__, texts), float, len(texts))


def _offset(zone: str) -> float:
    digits = zone[1:].replace(":", "").ljust(4, "0")
    return (-60 if zone.startswith("-") else 60) * (60 * int(digits[:2]) + int(digits[2:]))


def _days(text: str) -> dict[str, int]:
    """The number of the day, by each order of year, month and day in which `text` is a date."""
    if re.fullmatch(r"\d{8}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    words = re.findall(r"\d+|" + "|".join(_MONTHS), text.lower())
    found = {}
    for order in ("ymd", "dmy", "mdy") if len(words) == 3 else ():
        year, month, day = (words[order.index(part)] for part in "ymd")
        with suppress(ValueError, OverflowError):
            if len(year) in (2, 4) and len(day) <= 2:
                number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
                found[order] = date(
                    int(year) + 2000 * (len(year) == 2), number, int(day)
                ).toordinal()
    return found
