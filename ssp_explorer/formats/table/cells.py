"""Cells as numbers, with a decimal point or a decimal comma."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ssp_explorer.arrays import Floats

_VOTES = 500  # cells that settle a decimal mark
_MISSING = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "?"}
_NEGATIVE = re.compile(r" *(?:\((\d[\d., ]*)\)|(\d[\d., ]*)-) *")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other}'’ ])\d{{3}}(\1\d{{3}})*([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


class LazyCells(Sequence[str]):
    """Cells that are cut from their lines only if they cannot be read as numbers in bulk."""

    def __init__(
        self, count: int, texts: Callable[[], Sequence[str]], bulk: Callable[[str], Floats | None]
    ) -> None:
        self._count, self._texts, self.bulk = count, texts, bulk

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts())

    def __getitem__(self, index: Any) -> Any:
        return self._texts()[index]


def number(cell: str, mark: str) -> float:
    """The number in a cell whose decimal mark is `mark`, or NaN."""
    if "_" in cell:  # Python reads 1_2 as 12
        return math.nan
    try:
        if mark == "." or "." not in cell:
            return float(cell if mark == "." else cell.replace(",", "."))
    except ValueError:
        pass
    # Losing the negative numbers alone would bias the map.
    plain = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    if negative := _NEGATIVE.fullmatch(plain):
        plain = f"-{negative[1] or negative[2]}"
    if plain != cell:
        return number(plain, mark)
    grouped = _GROUPED[mark].fullmatch(cell.strip())
    return number(cell.replace(grouped[1], ""), mark) if grouped else math.nan


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either mark."""
    return not (math.isnan(number(cell, ".")) and math.isnan(number(cell, ",")))


def is_missing(cell: str) -> bool:
    """Whether a cell says that there is no reading."""
    return cell.strip().lower() in _MISSING


def numbers(cells: Sequence[str], mark: str) -> Floats:
    """`number` of each cell."""
    if isinstance(cells, LazyCells) and (values := cells.bulk(mark)) is not None:
        return values
    text = "\n".join(cells)
    if "_" not in text and (mark == "." or "." not in text):
        plain = cells if mark == "." else text.replace(",", ".").split("\n")
        try:
            return np.fromiter(map(float, plain), float, len(cells))
        except ValueError:
            pass
    return np.array([number(cell, mark) for cell in cells], dtype=float)


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that most cells need, if any need one: 1,5 does, but 1,500 does not."""
    votes = (
        math.isnan(number(cell, ",")) - math.isnan(number(cell, "."))
        for cell in cells
        if "." in cell or "," in cell
    )
    lead = sum(islice(filter(None, votes), _VOTES))
    return None if not lead else "." if lead > 0 else ","


class AmbiguousCell(ValueError):
    """The cell at `index` can be read in two ways."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


class NumberColumn:
    """Reads one column, block by block. The first cells that have a mark settle what it means."""

    def __init__(self, mark: str | None, usual: str | None, semicolons: bool) -> None:
        """`mark` is the user's word, and `usual` is what the other columns show."""
        self._mark, self._usual, self._semicolons = mark, usual, semicolons

    def __call__(self, cells: Sequence[str]) -> Floats:
        if self._mark is None and self._usual == "." and not self._semicolons:
            values = cells.bulk(".") if isinstance(cells, LazyCells) else None
            if values is not None:  # whole numbers never settle a mark
                return values
        if self._mark is None and re.search("[.,]", "".join(cells)):
            self._mark = evident_mark(cells) or self._unproven(cells)
        return numbers(cells, self._mark or ".")

    def _unproven(self, cells: Sequence[str]) -> str | None:
        twofold = np.flatnonzero(np.abs(numbers(cells, ".") - numbers(cells, ",")) > 0)
        if not len(twofold):
            return None
        if self._usual is None and (self._semicolons or "," in cells[twofold[0]]):
            raise AmbiguousCell(
                twofold[0], "may have decimals or thousands: add --decimal point or --decimal comma"
            )
        return self._usual or "."
