"""Which columns hold the places, the values and the times."""

from __future__ import annotations

import argparse
import difflib
import unicodedata
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ssp_explorer.formats.table.cells import is_missing, numbers
from ssp_explorer.formats.table.layout import Layout
from ssp_explorer.formats.table.names import METRES

MARKS = {"point": ".", "comma": ","}
_HELP = {
    "x": "x or east, in metres",
    "y": "y or north, in metres",
    "lat": "latitude, in degrees",
    "lon": "longitude, in degrees",
    "value": "the quantity to map",
    "time": "the time of each reading",
}
_PLACE_OPTIONS = "--x COLUMN --y COLUMN for metres, or --lat COLUMN --lon COLUMN for degrees"


@dataclass(frozen=True)
class Columns:
    """What the user says of a table. A column is a name in any letter case, or a number from 1."""

    x: str | None = None
    y: str | None = None
    lat: str | None = None
    lon: str | None = None
    value: str | None = None
    time: str | None = None
    decimal: str | None = None  # a key of MARKS
    metres: bool = False  # x and y are metres, whatever they look like

    def __post_init__(self) -> None:
        if (self.lat or self.lon) and (self.x or self.y or self.metres):
            raise ValueError("--lat and --lon cannot be combined with --x, --y or --metres")
        if self.decimal not in (None, *MARKS):
            raise ValueError(f"--decimal must be point or comma, got {self.decimal!r}")

    @classmethod
    def from_args(cls, args: argparse.Namespace) -> Columns:
        """From the options of `add_options`."""
        return cls(**{field.name: getattr(args, field.name) for field in fields(cls)})


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add an option for each field of `Columns`."""
    group = parser.add_argument_group(
        "delimited text", "Obvious columns need no option. COLUMN is a name, or a number from 1."
    )
    for name, text in _HELP.items():
        group.add_argument(f"--{name}", metavar="COLUMN", help=text)
    group.add_argument("--decimal", choices=MARKS, help="the decimal mark, if 1,234 leaves it open")
    group.add_argument(
        "--metres", action="store_true", help="x and y are metres, though they look like degrees"
    )


class Pair(NamedTuple):
    """The columns of x and y, or of latitude and longitude."""

    columns: tuple[int, int]
    geographic: bool
    scales: tuple[float, float] = (1.0, 1.0)  # to metres or degrees
    certain: bool = True  # if not, what is taken for metres may be degrees


def matches(layout: Layout, name: str) -> list[int]:
    """The columns of that name: as it is spelled, or else in any case, or else without a unit."""
    wanted, names = _folded(name), [_folded(each) for each in layout.names]
    likenesses = (
        [each == name.strip() for each in layout.names],
        [each == wanted for each in names],
        ["\ufffd" in each and _ascii(each) == _ascii(wanted) for each in names],
        [each.replace("(", "[").partition("[")[0].strip() == wanted for each in names],
    )
    return next((np.flatnonzero(like).tolist() for like in likenesses if any(like)), [])


def find(layout: Layout, option: str, name: str) -> int:
    """The column that `--option name` means."""
    found = matches(layout, name)
    if name.isdecimal() and 1 <= int(name) <= len(layout.names):
        return int(name) - 1
    if len(found) > 1:
        choices = " or ".join(f"--{option} {column + 1}" for column in found[:6])
        raise _refusal(layout, f"{len(found)} columns are called {name}: use {choices}")
    if not found:
        close = difflib.get_close_matches(name, layout.names, 1)
        hint = f" (the nearest is {close[0]})" if close else ""
        raise _refusal(layout, f"--{option} {name} is not one of its columns{hint}")
    return found[0]


def choose_pair(layout: Layout, columns: Columns) -> Pair:
    """The columns of the places."""
    kinds = [("x", "y"), ("lat", "lon")]
    if columns.lat or columns.lon:
        kinds = kinds[1:]
    elif columns.x or columns.y or columns.metres:
        kinds = kinds[:1]
    found = {}
    for kind in kinds:
        options = [
            [find(layout, role, name)] if (name := getattr(columns, role)) else having(layout, role)
            for role in kind
        ]
        if all(options):
            found[kind] = options
    said = columns.x or columns.y or columns.lat or columns.lon or columns.time
    if is_bare(layout, 3) and not said and columns.value in (None, "3"):
        found["x", "y"] = [[0], [1]]
    if not found:
        raise _refusal(layout, f"which columns hold the places? Add {_PLACE_OPTIONS}")
    rivals = [column for options in found.values() for option in options for column in option]
    if len(rivals) > 2:
        raise _refusal(
            layout, f"{_some(layout, rivals)} could all hold places: add {_PLACE_OPTIONS}"
        )
    if rivals[0] == rivals[1]:
        raise _refusal(layout, f"{layout.label(rivals[0])} cannot hold both coordinates")
    return _pair(layout, rivals[0], rivals[1], ("lat", "lon") in found, columns.metres)


def choose_value(layout: Layout, columns: Columns, pair: Pair) -> int:
    """The column of the values."""
    if columns.value:
        return find(layout, "value", columns.value)
    taken = {*pair.columns, find(layout, "time", columns.time) if columns.time else None}
    found = [column for column in having(layout, "value") if column not in taken] or [
        column
        for column in range(len(layout.names))
        if column not in taken and _may_be_value(layout, column)
    ]
    if len(found) != 1:
        problem = f"{_some(layout, found)} could all be" if found else "no column is plainly"
        raise _refusal(layout, f"{problem} the quantity to map: add --value COLUMN")
    return found[0]


def time_columns(layout: Layout) -> list[int]:
    """The columns that hold a time or a part of one."""
    return [column for column in range(len(layout.names)) if _is_time(layout, column)]


def having(layout: Layout, role: str) -> list[int]:
    """The columns whose names have that role."""
    return [column for column, meaning in enumerate(layout.meanings) if meaning.role == role]


def is_bare(layout: Layout, count: int) -> bool:
    """Whether the table is that many columns and has no header."""
    filled = [column for column, cells in enumerate(layout.sample) if "".join(cells).strip()]
    return not (any(layout.names) or layout.doubt) and filled == list(range(count))


def _pair(layout: Layout, first: int, second: int, geographic: bool, metres: bool) -> Pair:
    roles, units = zip(layout.meanings[first], layout.meanings[second])
    if metres:
        return Pair((first, second), False)
    if not geographic and {"lat", "lon"} & set(roles):
        if set(roles) != {"lat", "lon"}:
            raise _refusal(layout, f"only one coordinate is in degrees: use {_PLACE_OPTIONS}")
        if not METRES.keys() >= set(units):
            north, east = (first, second) if roles[0] == "lat" else (second, first)
            return _pair(layout, north, east, True, False)
    if geographic:
        lat, lon = (180 / np.pi if unit == "rad" else 1.0 for unit in units)
        return Pair((first, second), True, (lat, lon))
    if {"deg", "rad"} & set(units):
        raise _refusal(layout, "x and y are angles: name them with --lat COLUMN --lon COLUMN")
    x, y = (METRES.get(unit, 1.0) for unit in units)
    return Pair((first, second), False, (x, y), METRES.keys() >= set(units))


def _may_be_value(layout: Layout, column: int) -> bool:
    name, role = layout.names[column], layout.meanings[column].role
    if role not in ("", "time?") or _is_time(layout, column):
        return False
    if all(map(is_missing, layout.sample[column])):
        return bool(name) and not layout.whole  # a sensor may start late
    if column == 0 and not name and any(layout.names):  # the index that pandas and R write
        return False
    return layout.numeric(column)


def _is_time(layout: Layout, column: int) -> bool:
    role, unit = layout.meanings[column]
    if role != "time?":
        return role == "time"
    if not layout.numeric(column) or (unit == "ns" and column and _is_time(layout, column - 1)):
        return True
    values = numbers(layout.sample[column], layout.mark or ".")
    steps = np.diff(values[np.isfinite(values)])
    return bool(10 * np.sum(steps < 0) <= np.sum(steps > 0))


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _ascii(name: str) -> str:
    """The name as it compares with one whose accents were lost with its encoding."""
    return "".join(letter if letter.isascii() else "?" for letter in name.strip()).lower()


def _some(layout: Layout, columns: list[int]) -> str:
    if len(columns) > 6:
        return f"{len(columns)} columns"
    return ", ".join(map(layout.label, columns))


def _refusal(layout: Layout, problem: str) -> ValueError:
    return ValueError(f"{problem}. {layout.listing()}")
