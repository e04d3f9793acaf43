"""The handling of options that the commands share."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from pathlib import Path


def parse(parser: argparse.ArgumentParser, words: Sequence[str]) -> argparse.Namespace:
    """Parse the words, taking one such as -5,-5,5,5 as a value, which argparse would not."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-\.?\d", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return parser.parse_args(joined)


def add_out(parser: argparse.ArgumentParser, content: str) -> None:
    """Add --out, the folder for `content`."""
    parser.add_argument(
        "--out",
        type=Path,
        default="out",
        metavar="DIR",
        help=f"Folder for {content}. (default: out)",
    )


def make_folder(path: Path) -> None:
    """Make the output folder. Call it before the long work, which a bad path would waste."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OSError(f"cannot make the folder '{path}': {error.strerror}") from None
