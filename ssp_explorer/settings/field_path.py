"""The path to a number in a message."""

from __future__ import annotations

import re

_PATH = re.compile(r"[A-Za-z]\w*(\.[A-Za-z]\w*|\.\d+|\[\d+\])*", re.ASCII)


class FieldError(ValueError):
    """A path does not lead to a number."""


def parse_path(path: str) -> tuple[str | int, ...]:
    """Split `a.b[2].c`, or `a.b.2.c`, into attribute names and indices."""
    if not _PATH.fullmatch(path):
        raise FieldError("a dotted path such as vector.z or data[2]")
    return tuple(int(step) if step.isdigit() else step for step in re.findall(r"\w+", path))
