"""A text file as blocks of lines, and lines as cells."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

BLOCK = 1 << 19  # characters read at a time
LONGEST_LINE = 1 << 17  # characters
TALLEST_CELL = 20  # lines between one pair of quotes
SPACES = " "  # as a separator: any run of spaces and tabs

_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
_QUOTED_BREAK = re.compile(r'(?:^|[,;|\t ])"[^"]*(?:""[^"]*)*$')


class Block(NamedTuple):
    """Whole lines, without their ends."""

    first: int  # the number of the first line, from 1
    lines: list[str]
    share: float  # of the file, read by the end of the block
    cut: bool  # the last line has no end


def blocks(path: Path) -> Iterator[Block]:
    """The file from its start. There is at least one block."""
    try:
        if not path.is_file():
            raise ValueError("it is not a regular file" if path.exists() else "no such file")
        size, first = path.stat().st_size, 1
        with path.open("rb") as raw, io.TextIOWrapper(raw, "utf-8-sig", "replace") as file:
            while text := file.read(BLOCK):
                if first == 1:
                    _require_text(text[:1024].rstrip("\0"))
                text += file.readline(LONGEST_LINE + 1)
                if '"' in text and text.count('"') % 2:
                    for _ in range(TALLEST_CELL):
                        text += (line := file.readline(LONGEST_LINE + 1))
                        if line.count('"') % 2:
                            break
                # Joined files keep their byte-order marks, and a power cut leaves NULs.
                lines = text.replace("\ufeff", "").replace("\0", "").split("\n")
                if max(map(len, lines)) > LONGEST_LINE:
                    number = first + lines.index(max(lines, key=len))
                    raise ValueError(f"line {number} is over {LONGEST_LINE:,} characters long")
                if not (cut := bool(lines[-1])):
                    lines.pop()
                if '"' in text:
                    _join_quoted(lines)
                yield Block(first, lines, min(raw.tell() / max(size, 1), 1.0), cut)
                first += len(lines)
    except OSError as error:
        raise ValueError(f"it cannot be read: {error.strerror}") from None
    if first == 1:
        raise ValueError("it is empty")


def split(line: str, separator: str) -> list[str]:
    """The cells of one line, with any spaces around them."""
    if '"' not in line:
        return line.split(None if separator == SPACES else separator)
    return _unquoted([line], separator)[0]


def split_all(lines: list[str], separator: str) -> list[list[str]]:
    """The cells of each line. A quote that is never closed spoils only its own line."""
    try:
        if len(rows := _unquoted(lines, separator)) == len(lines):
            return rows
    except csv.Error:
        pass
    return [split(line, separator) for line in lines]


def shown(text: str, longest: int = 60) -> str:
    """`text` in quotes, short and printable enough for a message."""
    text = text.strip()
    return repr(text if len(text) <= longest else text[:longest] + "...")


def _unquoted(lines: list[str], separator: str) -> list[list[str]]:
    if separator == SPACES:
        lines = [line.strip().expandtabs(1) for line in lines]
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _require_text(start: str) -> None:
    if len(_CONTROL.findall(start)) > len(start) / 25:
        raise ValueError("it is binary or UTF-16, not a table in text: save it as CSV in UTF-8")


def _join_quoted(lines: list[str]) -> None:
    """Put each row that has line breaks within quotes on its first line, and blank the others."""
    odd = [index for index, line in enumerate(lines) if line.count('"') % 2]
    for start, end in zip(odd, odd[1:]):
        opens = end - start < TALLEST_CELL and _QUOTED_BREAK.search(lines[start])
        if opens and re.match(r'(?:[^"]|"")*"(?:[,;|\t ]|$)', lines[end]):
            lines[start : end + 1] = [" ".join(lines[start : end + 1])] + [""] * (end - start)
