"""The three messages of a fleet, as bytes: a line of JSON, and then a table of numbers.

A table is its first row as little-endian doubles, and then every row's offset from that as floats.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.fleet.stream import BLOCK
from ssp_explorer.fleet.summaries import COLUMNS
from ssp_explorer.geometry.geodesy import Datum, same_place

VERSION = 1
LARGEST = 16_384  # bytes in a message
MOST_RUNS = 128  # that a fleet may have had, a restart without its state file being a new one
MOST_CORNERS = 96  # of a route
MOST_ASKED = 4  # blocks at a time
ID_DIGITS = 10
LARGEST_NUMBER = 1e37  # so that the difference of two fits a float
_LONGEST_TEXT = 256


class Terms(NamedTuple):
    """What robots must agree on, for one's readings to mean the same to another."""

    frame: str
    units: str
    log_scale: bool
    datum: Datum | None

    def objection(self, theirs: Terms) -> str | None:
        """How a peer's terms differ from these, if they do."""
        for name, our, their in zip(self._fields, self, theirs, strict=True):
            if not (same_place(self.datum, theirs.datum) if name == "datum" else our == their):
                return f"its {name} is {json.dumps(their)}, and ours is {json.dumps(our)}"
        return None


@dataclass(frozen=True)
class Status:
    """Who a robot is, what it has, and the route that it is about to drive."""

    sender: str  # the id of its run
    name: str
    terms: Terms
    holds: dict[str, int]  # rows, by the run that they are of
    ready: bool  # it has no route, and plans one as soon as it may
    heeds: list[str]  # the runs whose routes it has planned round
    spots: bool  # it reads only at the route's corners
    table: Floats  # (k, 2)


@dataclass(frozen=True)
class Batch:
    """A run's summaries, numbered from `first`. Times count from the moment of sending."""

    sender: str
    run: str
    first: int
    table: Floats  # (n, COLUMNS)


@dataclass(frozen=True)
class Request:
    """Asks the peer `to` for blocks of summaries, each named by its run and its number."""

    sender: str
    to: str
    blocks: list[tuple[str, int]]


Message = Status | Batch | Request


def encode(message: Message) -> bytes:
    """The bytes to send."""
    header = {field.name: getattr(message, field.name) for field in fields(message)}
    table, body = header.pop("table", ()), b""
    if len(table):
        body = table[0].astype("<f8").tobytes() + (table - table[0]).astype("<f4").tobytes()
    header = {"version": VERSION, "kind": type(message).__name__, **header}
    return json.dumps(header, separators=(",", ":")).encode() + b"\n" + body


def decode(data: bytes) -> Message:
    """The message in those bytes. Raises a `ValueError` that says what is wrong with them."""
    if len(data) > LARGEST:
        raise ValueError(f"it has {len(data):,} bytes, and the limit is {LARGEST:,}")
    line, _, body = data.partition(b"\n")
    try:
        header = json.loads(line)
        if (version := _count(header["version"])) != VERSION:
            raise ValueError(f"it is of version {version}, and this release speaks {VERSION}")
        return _message(header, body)
    except (LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"it is not a fleet's message ({type(error).__name__})") from None


def _message(header: dict[str, Any], body: bytes) -> Message:
    kind, sender = header["kind"], _id(header["sender"])
    if kind == "Batch":
        rows = _table(body, COLUMNS, BLOCK)
        return Batch(sender, _id(header["run"]), _count(header["first"]), rows)
    if kind == "Request":
        asked = _checked(header["blocks"], list, MOST_ASKED)
        return Request(sender, _id(header["to"]), [(_id(run), _count(n)) for run, n in asked])
    if kind != "Status":
        raise ValueError("it is of an unknown kind")
    frame, units, log_scale, datum = header["terms"]
    place = None if datum is None else Datum.checked(_numbers(np.array(datum, float)).tolist())
    holds = _checked(header["holds"], dict, MOST_RUNS)
    return Status(
        sender,
        _text(header["name"]),
        Terms(_text(frame), _text(units), bool(log_scale), place),
        {_id(run): _count(count) for run, count in holds.items()},
        bool(header["ready"]),
        [_id(run) for run in _checked(header["heeds"], list, MOST_RUNS)],
        bool(header["spots"]),
        _table(body, 2, MOST_CORNERS),
    )


def _table(body: bytes, columns: int, most: int) -> Floats:
    if not body:
        return np.empty((0, columns))
    origin = _numbers(np.frombuffer(body, "<f8", columns))
    offsets = np.frombuffer(body, "<f4", offset=origin.nbytes).reshape(-1, columns)
    if len(offsets) > most or not np.isfinite(offsets).all():
        raise ValueError(f"its table is not one of {most} finite rows at most")
    return _numbers(origin + offsets)


def _numbers(numbers: Floats) -> Floats:
    if not (np.abs(numbers) < LARGEST_NUMBER).all():
        raise ValueError("it has a number that is not finite, or is absurdly large")
    return numbers


def _checked(value: Any, kind: type[Any], longest: int) -> Any:
    if not isinstance(value, kind) or len(value) > longest:
        raise ValueError(f"a field is not a {kind.__name__} of length {longest} at most")
    return value


def _text(value: Any) -> str:
    """Text that is fit for a log or a diagnostic."""
    text = _checked(value, str, _LONGEST_TEXT)
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _id(value: Any) -> str:
    if not re.fullmatch(f"[0-9a-f]{{{ID_DIGITS}}}", value):
        raise ValueError("a run's id is not one")
    return str(value)


def _count(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**40:
        raise ValueError("a count is not one")
    return value
