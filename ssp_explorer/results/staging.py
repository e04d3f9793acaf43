"""Replaces a set of files in a folder all together, or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged(folder: Path, stale: Sequence[str] = ()) -> Iterator[Path]:
    """Give an empty folder, whose files then move into `folder`, while the `stale` ones go.

    After any exception, KeyboardInterrupt included, `folder` holds what it held before.
    """
    folder.mkdir(parents=True, exist_ok=True)
    aside = Path(tempfile.mkdtemp(prefix=".export-", dir=folder))
    new, old = aside / "new", aside / "old"
    swapped = False
    try:
        new.mkdir()
        old.mkdir()
        yield new
        names = sorted(os.listdir(new))
        for name in names:
            with (new / name).open("rb+") as file:
                os.fsync(file.fileno())
        # The old all leave first, so that not even a power cut leaves two runs side by side.
        leaving = [name for name in (*names, *stale) if os.path.lexists(folder / name)]
        _move_all(
            [(folder / name, old / name) for name in leaving]
            + [(new / name, folder / name) for name in names]
        )
        swapped = True
    finally:
        if swapped or not any(old.glob("*")):  # else it holds the only copy of something
            shutil.rmtree(aside, ignore_errors=True)


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            os.replace(source, target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                os.replace(target, source)
        raise
