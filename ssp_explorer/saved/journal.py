"""The journal: each change to a run's record, as a line of JSON. The first names the run."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.saved.files import append_lines

Record = dict[str, Any]  # all of a run but its readings and its model, as JSON holds it


def journal_path(state_file: Path) -> Path:
    """The journal that goes with a state file."""
    return state_file.with_name(f"{state_file.stem}.journal.jsonl")


def append(path: Path, run: str, changes: Record, blind: Floats) -> None:
    """Note the entries of the record that have changed, and (n, 2) places with no valid reading."""
    entry = {**changes, "blind": blind.tolist()} if len(blind) else changes
    append_lines(path, _line(entry), header=_line({"run": run}))


def belongs_to(path: Path, run: str) -> bool:
    """Whether the file is the journal of that run."""
    with path.open("rb") as file:
        return file.readline(100) == _line({"run": run}).encode()


def read(path: Path) -> tuple[Record, Floats]:
    """The latest value of each entry, and all the blind places. Raises `ValueError`."""
    record: Record = {}
    blind: list[list[float]] = []
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            try:
                if line.endswith(b"\n"):
                    record.update(json.loads(line))
                    blind += record.pop("blind", [])
            except (TypeError, ValueError):
                raise ValueError(f"line {number} of the journal '{path}' is damaged") from None
    return record, np.array(blind, dtype=float).reshape(-1, 2)


def _line(entry: Record) -> str:
    return json.dumps(entry, separators=(",", ":")) + "\n"
