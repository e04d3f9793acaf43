"""Which columns hold the positions, the values and the times."""

from __future__ import annotations

import argparse
import difflib
import unicodedata
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from ssp_explorer.formats.table.dialect import Dialect
from ssp_explorer.formats.table.names import METRES
from ssp_explorer.formats.table.numbers import is_missing

DECIMALS: dict[str | None, str] = {"point": ".", "comma": ","}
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
    decimal: str | None = None  # a key of DECIMALS
    metres: bool = False  # x and y are metres, whatever they look like

    def __post_init__(self) -> None:
        if (self.lat or self.lon) and (self.x or self.y or self.metres):
            raise ValueError("--lat and --lon cannot be combined with --x, --y or --metres")
        if self.decimal not in (None, *DECIMALS):
            raise ValueError(f"--decimal must be point or comma, got {self.decimal!r}")

    @classmethod
    def from_args(cls, args: argparse.Namespace) -> Columns:
        """From the options of `add_options`."""
        return cls(**{field.name: getattr(args, field.name) for field in fields(cls)})


def add_options(
    parser: argparse.ArgumentParser, value: str | type[argparse.Action] = "store"
) -> None:
    """Add an option for each field of `Columns`. `value` is the action of --value."""
    group = parser.add_argument_group(
        "delimited text", "Obvious columns need no option. COLUMN is a name, or a number from 1."
    )
    for name, text in _HELP.items():
        action = value if name == "value" else "store"
        group.add_argument(f"--{name}", action=action, metavar="COLUMN", help=text)
    group.add_argument(
        "--decimal", choices=DECIMALS, help="the decimal mark, if 1,234 leaves it open"
    )
    group.add_argument(
        "--metres", action="store_true", help="x and y are metres, though they look like degrees"
    )


class Axes(NamedTuple):
    """The columns of x and y, or of latitude and longitude."""

    columns: tuple[int, int]
    geographic: bool
    scales: tuple[float, float] = (1.0, 1.0)  # to metres or degrees
    certain: bool = True  # if not, what is taken for metres may be degrees


def _matches(dialect: Dialect, name: str) -> list[int]:
    """The columns of that name: as it is spelled, or else in any case, or else without a unit."""
    wanted, names = _folded(name), [_folded(each) for each in dialect.names]
    likenesses = (
        [each == name.strip() for each in dialect.names],
        [each == wanted for each in names],
        ["\ufffd" in each and _ascii(each) == _ascii(wanted) for each in names],
        [each.replace("(", "[").partition("[")[0].strip() == wanted for each in names],
    )
    return next((np.flatnonzero(like).tolist() for like in likenesses if any(like)), [])


def find(dialect: Dialect, option: str, name: str) -> int:
    """The column that `--option name` means."""
    found = _matches(dialect, name)
    if name.isdecimal() and 1 <= int(name) <= len(dialect.names):
        return int(name) - 1
    if len(found) > 1:
        choices = " or ".join(f"--{option} {column + 1}" for column in found[:6])
        raise dialect.error(f"{len(found)} columns are called {name}: use {choices}")
    if not found:
        close = difflib.get_close_matches(name, dialect.names, 1)
        hint = f" (the nearest is {close[0]})" if close else ""
        raise dialect.error(f"--{option} {name} is not one of its columns{hint}")
    return found[0]


def choose_axes(dialect: Dialect, columns: Columns) -> Axes:
    """The columns of the positions."""
    kinds = [("x", "y"), ("lat", "lon")]
    if columns.lat or columns.lon:
        kinds = kinds[1:]
    elif columns.x or columns.y or columns.metres:
        kinds = kinds[:1]
    found = {}
    for kind in kinds:
        options = [
            [find(dialect, role, name)]
            if (name := getattr(columns, role))
            else _having(dialect, role)
            for role in kind
        ]
        if all(options):
            found[kind] = options
    said = columns.x or columns.y or columns.lat or columns.lon or columns.time
    if _is_bare(dialect, 3) and not said and columns.value in (None, "3"):
        found["x", "y"] = [[0], [1]]
    if not found:
        raise dialect.error(f"which columns hold the places? Add {_PLACE_OPTIONS}")
    rivals = [column for options in found.values() for option in options for column in option]
    if len(rivals) > 2:
        raise dialect.error(f"{_some(dialect, rivals)} could all hold places: add {_PLACE_OPTIONS}")
    if rivals[0] == rivals[1]:
        raise dialect.error(f"{dialect.label(rivals[0])} cannot hold both coordinates")
    return _axes(dialect, rivals[0], rivals[1], ("lat", "lon") in found, columns.metres)


def choose_axes_like_log(dialect: Dialect, columns: Columns, geographic: bool) -> Axes:
    """The columns of the positions in a file that goes with a log, for which the rest was said."""
    if _is_bare(dialect, 2):
        return Axes((0, 1), geographic)
    # The numbers of the log's columns say nothing about this file, but their names do.
    names = (columns.lat, columns.lon) if columns.lat or columns.lon else (columns.x, columns.y)
    if all(name and not name.isdecimal() and _matches(dialect, name) for name in names):
        return choose_axes(dialect, columns)
    for roles in [("x", "y"), ("lat", "lon")][:: -1 if geographic else 1]:
        first, second = (_having(dialect, role) for role in roles)
        if len(first) == len(second) == 1:
            return _axes(dialect, first[0], second[0], roles[0] == "lat", metres=False)
    raise dialect.error(
        "it needs columns called x and y, or lat and lon, or as in the log, or just two columns "
        "with no header"
    )


def choose_value(dialect: Dialect, columns: Columns, axes: Axes) -> int:
    """The column of the values."""
    if columns.value:
        return find(dialect, "value", columns.value)
    taken = {*axes.columns, find(dialect, "time", columns.time) if columns.time else None}
    found = [column for column in _having(dialect, "value") if column not in taken] or [
        column
        for column in range(len(dialect.names))
        if column not in taken and _may_be_value(dialect, column)
    ]
    if len(found) != 1:
        problem = f"{_some(dialect, found)} could all be" if found else "no column is plainly"
        raise dialect.error(f"{problem} the quantity to map: add --value COLUMN")
    return found[0]


def time_columns(dialect: Dialect) -> list[int]:
    """The columns that hold a time or a part of one."""
    return [column for column in range(len(dialect.names)) if _is_time(dialect, column)]


def _having(dialect: Dialect, role: str) -> list[int]:
    """The columns whose names have that role."""
    return [column for column, meaning in enumerate(dialect.meanings) if meaning.role == role]


def _is_bare(dialect: Dialect, count: int) -> bool:
    """Whether the table is that many columns and has no header."""
    filled = [column for column, cells in enumerate(dialect.sample) if "".join(cells).strip()]
    return not (any(dialect.names) or dialect.doubt) and filled == list(range(count))


def _axes(dialect: Dialect, first: int, second: int, geographic: bool, metres: bool) -> Axes:
    roles, units = zip(dialect.meanings[first], dialect.meanings[second])
    if metres:
        return Axes((first, second), False)
    if not geographic and {"lat", "lon"} & set(roles):
        if set(roles) != {"lat", "lon"}:
            raise dialect.error(f"only one coordinate is in degrees: use {_PLACE_OPTIONS}")
        if not METRES.keys() >= set(units):
            north, east = (first, second) if roles[0] == "lat" else (second, first)
            return _axes(dialect, north, east, True, False)
    if geographic:
        lat, lon = (180 / np.pi if unit == "rad" else 1.0 for unit in units)
        return Axes((first, second), True, (lat, lon))
    if {"deg", "rad"} & set(units):
        raise dialect.error("x and y are angles: name them with --lat COLUMN --lon COLUMN")
    x, y = (METRES.get(unit, 1.0) for unit in units)
    return Axes((first, second), False, (x, y), METRES.keys() >= set(units))


def _may_be_value(dialect: Dialect, column: int) -> bool:
    name, role = dialect.names[column], dialect.meanings[column].role
    if role not in ("", "time?") or _is_time(dialect, column):
        return False
    if all(map(is_missing, dialect.sample[column])):
        return bool(name) and not dialect.whole  # a sensor may start late
    if column == 0 and not name and any(dialect.names):  # the index that pandas and R write
        return False
    return dialect.numeric(column)


def _is_time(dialect: Dialect, column: int) -> bool:
    role, unit = dialect.meanings[column]
    if role != "time?":
        return role == "time"
    if not dialect.numeric(column) or (unit == "ns" and column and _is_time(dialect, column - 1)):
        return True
    steps = np.diff(dialect.sample_numbers(column))
    return bool(10 * np.sum(steps < 0) <= np.sum(steps > 0))


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _ascii(name: str) -> str:
    """The name as it compares with one whose accents were lost with its encoding."""
    return "".join(letter if letter.isascii() else "?" for letter in name.strip()).lower()


def _some(dialect: Dialect, columns: list[int]) -> str:
    if len(columns) > 6:
        return f"{len(columns)} columns"
    return ", ".join(map(dialect.label, columns))
