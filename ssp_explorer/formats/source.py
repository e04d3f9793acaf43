"""What every reader gives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.geodesy import Datum

BATCH = 50_000  # rows, at most, that a reader holds


class Batch(NamedTuple):
    """n rows in the order recorded, and the share of the input that has been read by their end."""

    times: Floats  # (n,) seconds; NaN where there is none
    places: Floats  # (n, 2) x and y in metres, or latitudes and longitudes
    values: Floats  # (n,) as recorded, or as the model takes them if the source is `processed`
    share: float


@dataclass
class Source:
    """One pass over an input. `dropped` and `datum` are complete once the batches have run out."""

    batches: Iterator[Batch]
    description: str  # which columns or topics are used, in a line
    name: str  # of the quantity: its column, or its topic and field
    geographic: bool = False  # places are latitudes and longitudes
    processed: bool = False  # poses and readings have been through the node's own handling
    datum: Datum | None = None  # where metres lie on Earth, if that is known
    dropped: Counter[str] = field(default_factory=Counter)  # rows left out, by reason
