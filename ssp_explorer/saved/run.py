"""A saved run, read whole: its snapshot, and all that has been appended since."""

from __future__ import annotations

import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.readings import Readings
from ssp_explorer.saved import journal, log
from ssp_explorer.saved.journal import Record
from ssp_explorer.saved.snapshot import MapState, read_snapshot

RUN_FILE = "mission.npz"  # in a run's own folder


def _new_record() -> Record:
    # `Readings.source` and `Readings.channel` count along these two lists of names.
    return {"run": uuid.uuid4().hex, "sources": [""], "channels": [""]}


@dataclass(frozen=True)
class SavedRun:
    """By default, a run that has not begun.

    `blind` holds the (n, 2) places at which the sensor gave no valid reading. `foreign` lists the
    files that lie where the run's log or journal would, but are not of this run.
    """

    record: Record = field(default_factory=_new_record)
    state: MapState = MapState()
    blind: Floats = field(default_factory=lambda: np.empty((0, 2)))
    foreign: tuple[Path, ...] = ()
    resumed: bool = False  # it was read from a file

    def of_channel(self, name: str) -> SavedRun:
        """The run as if that channel had been its only sensor."""
        record = self.record
        if name not in record["channels"][1:]:
            raise ValueError(f"it has no channel '{name}'")
        own = record["channel_settings"][name]
        terms = {key: own.get(key, value) for key, value in record["terms"].items()}
        terms.pop("log_floor", None)
        terms |= {"log_floor": own["log_floor"]} if own["log_scale"] else {}
        settings = {**record["settings"], **own, "objective": "map", "channels": [], "baseline": ""}
        state = self.state.channels.get(record["channels"].index(name), MapState())
        return replace(self, record={**record, "terms": terms, "settings": settings}, state=state)


def state_path(path: Path) -> Path:
    """The state file that `path` is, or that the folder `path` holds."""
    return path / RUN_FILE if path.is_dir() else path


def read_run(path: Path) -> SavedRun:
    """The run in a state file of any version. Raises a `ValueError` that says what is wrong."""
    record, state, logged = read_snapshot(path)
    record, blind = {**_new_record(), **record}, SavedRun().blind
    journal_file, log_file, foreign = journal.journal_path(path), log.log_path(path), []
    tail: list[Readings] = []
    try:
        if journal_file.exists() and journal.belongs_to(journal_file, record["run"]):
            changes, blind = journal.read(journal_file)
            record.update(changes)
        elif journal_file.exists():
            foreign.append(journal_file)
        if logged and log_file.exists():
            if not foreign and log.mark(log_file, logged.offset) == logged:
                tail = [readings for readings, _ in log.read(log_file, logged.offset, None)]
            else:
                foreign.append(log_file)
    except OSError as error:
        raise ValueError(f"'{error.filename}' cannot be read: {error.strerror}") from None
    state = state.continued(Readings.concatenate(tail))
    return SavedRun(record, state, blind, tuple(foreign), resumed=True)
