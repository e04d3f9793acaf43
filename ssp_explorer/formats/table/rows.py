"""The rows of a table, as the cells of the chosen columns."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress, repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.formats.table.cells import LazyCells, is_number
from ssp_explorer.formats.table.layout import COMMENT, Layout
from ssp_explorer.formats.table.text import SPACES, blocks, shown, split, split_all

MISSHAPEN = "too few or too many cells"
SUMMARY = "totals"

_SUMMARY = r' *"?(?i:(?:grand |sub)?totals?|sum|mean|average):?"?[,;|\t ]'
_COMMENT_OR_SUMMARY = re.compile(f"{COMMENT}|({_SUMMARY})")
_BULK = np.lib.NumpyVersion(np.__version__) >= "1.23.0"  # before that, loadtxt is slow
_NARROW = 12  # columns, up to which it is quickest to split a whole block at once


class Rows(NamedTuple):
    """The whole rows of a block."""

    lines: Ints  # their numbers
    cells: dict[int, Sequence[str]]  # by column
    share: float


class RowReader:
    """One pass over the rows. What is no row at all, such as a comment, is not counted."""

    def __init__(self, path: Path, layout: Layout, chosen: Sequence[int]) -> None:
        """The first two of the `chosen` columns are those of the places."""
        self._path, self._layout, self._chosen = path, layout, chosen
        self._width = len(layout.names)
        self._numeric = [column for column in chosen if layout.numeric(column)]
        self._ends_in_text = any(layout.sample[-1]) and not layout.numeric(self._width - 1)
        starts = {re.sub(r"^\W+", "", text)[:20] for text in (*layout.above, *layout.names)} - {""}
        known = "|".join(["$", *map(re.escape, starts)])
        self._suspect = re.compile(
            rf"\n(?![-0-9])(?:{COMMENT}|{_SUMMARY}|[^\w\n]*(?i:{known}))", re.MULTILINE
        )
        self.dropped: Counter[str] = Counter()
        self.misshapen = ""  # the first such line, described

    def __iter__(self) -> Iterator[Rows]:
        for first, lines, share, cut in blocks(self._path):
            numbers = np.arange(first, first + len(lines))
            counts, rows = self._split(lines)
            keep = numbers >= self._layout.start
            doubtful = (counts != self._width) | self._suspects(lines)
            for index in np.flatnonzero(keep & doubtful).tolist():
                last = cut and index == len(lines) - 1
                keep[index] = self._is_row(lines[index], first + index, last)
            if keep.any():
                kept = keep.tolist()
                if rows is None:
                    cells = self._lazy(list(compress(lines, kept)), counts[keep])
                else:
                    cells = self._picked(list(compress(rows, kept)))
                yield Rows(numbers[keep], cells, share)

    def _split(self, lines: list[str]) -> tuple[Ints, list[list[str]] | None]:
        """The number of cells in each line, and the cells too if counting has to find them."""
        separator = self._layout.separator
        if '"' in "".join(lines):
            rows = split_all(lines, separator)
            return np.fromiter(map(len, rows), np.int64, len(lines)), rows
        if separator == SPACES:
            return np.fromiter(map(len, map(str.split, lines)), np.int64, len(lines)), None
        return np.fromiter(map(str.count, lines, repeat(separator)), np.int64, len(lines)) + 1, None

    def _suspects(self, lines: list[str]) -> Bools:
        """Which lines begin like a comment, a header or a total, or hold nothing."""
        suspects = np.zeros(len(lines), dtype=bool)
        text, index, position = "\n" + "\n".join(lines), 0, 0
        for found in self._suspect.finditer(text):
            index += text.count("\n", position, found.start())
            position = found.start()
            suspects[index] = True
        return suspects

    def _is_row(self, line: str, number: int, cut: bool) -> bool:
        layout = self._layout
        if line.strip() in layout.above or not re.search(r"\w", line):
            return False
        if found := _COMMENT_OR_SUMMARY.match(line):
            if found[1]:
                self.dropped[SUMMARY] += 1
            return False
        cells = split(line, layout.separator)
        if self._is_header(cells, number):
            return False
        width = self._width
        if len(cells) > width:
            surplus = "".join(cells[width:]).strip()
            whole = not surplus or (self._ends_in_text and not is_number(cells[width - 1]))
        else:
            whole = len(cells) in layout.widths
            if cut and len(cells) < width and len(layout.widths) > 1:
                whole = whole and len(cells) - 1 not in self._chosen
        if not whole:
            self.dropped[MISSHAPEN] += 1
            self.misshapen = self.misshapen or (
                f"line {number} has {len(cells)} cells, not {width}: {shown(line)}"
            )
        return whole

    def _is_header(self, cells: list[str], number: int) -> bool:
        column = self._chosen[0]
        if column < len(cells) and cells[column][-1:].isdigit():
            return False
        found = [cell.strip().casefold() for cell in cells]
        names = {column: self._layout.names[column].casefold() for column in self._chosen}
        if not all(names[column] and names[column] in found for column in self._chosen[:2]):
            return False
        if any(name and found[column : column + 1] != [name] for column, name in names.items()):
            raise ValueError(f"line {number} is a header with other columns: split the file there")
        return True

    def _lazy(self, lines: list[str], counts: Ints) -> dict[int, Sequence[str]]:
        separator = self._layout.separator

        @cache
        def texts() -> dict[int, Sequence[str]]:
            return self._cells(lines, counts)

        @cache
        def bulk(mark: str) -> dict[int, Floats]:
            if not (_BULK and self._numeric):
                return {}
            plain = lines
            if mark == ",":
                if "." in (text := "\n".join(lines)) or separator == ",":
                    return {}
                plain = text.replace(",", ".").split("\n")
            between = None if separator == SPACES else separator
            try:
                table = np.loadtxt(
                    plain, delimiter=between, usecols=self._numeric, comments=None, ndmin=2
                )
            except ValueError:
                return {}
            return dict(zip(self._numeric, table.T))

        def lazy(column: int) -> LazyCells:
            return LazyCells(
                len(lines), lambda: texts()[column], lambda mark: bulk(mark).get(column)
            )

        return {column: lazy(column) for column in self._chosen}

    def _cells(self, lines: list[str], counts: Ints) -> dict[int, Sequence[str]]:
        separator, width = self._layout.separator, self._width
        between = None if separator == SPACES else separator
        if width <= _NARROW and (counts == width).all():
            cells = separator.join(lines).split(between)
            return {column: cells[column::width] for column in self._chosen}
        needed = max(self._chosen) + 1
        return self._picked([line.split(between, needed) for line in lines])

    def _picked(self, rows: list[list[str]]) -> dict[int, Sequence[str]]:
        return {
            column: [row[column] if column < len(row) else "" for row in rows]
            for column in self._chosen
        }
