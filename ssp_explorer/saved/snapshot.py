"""The state file: an .npz archive of arrays, one of which is a JSON header. Nothing is pickled."""

from __future__ import annotations

import json
import re
import zipfile
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssp_explorer.arrays import Floats
from ssp_explorer.readings import NO_READINGS, Readings
from ssp_explorer.saved import log
from ssp_explorer.saved.files import replacing
from ssp_explorer.saved.journal import Record
from ssp_explorer.saved.timeline import Timeline

FORMAT, VERSION = "ssp_explorer state", 2
_MODEL = "model_"  # before the names of the model's arrays
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
)


@dataclass(frozen=True)
class MapState:
    """Every reading of a run: those in the `model`, and a `backlog` that it has yet to take in.

    The model is the arrays of `FieldModel.state` and its `bounds`, or None while there is no area.
    Both are the main sensor's. `channels` holds the same for each of the others, by its number.
    """

    model: dict[str, NDArray[Any]] | None = None
    backlog: Readings = NO_READINGS
    channels: dict[int, MapState] = field(default_factory=dict)

    @property
    def has_readings(self) -> bool:
        """Whether anything has been mapped."""
        return bool(len(self.backlog) or (self.model and self.model["readings"]))

    def timeline(self) -> Timeline:
        """A timeline that goes on from the model's latest time, for the backlog and all after."""
        return Timeline(float(self.model["now"]) if self.model else np.nan)

    def continued(self, readings: Readings) -> MapState:
        """With later readings of any channel in the backlogs, whose times are made to run on."""

        def extended(state: MapState, number: int) -> MapState:
            backlog = Readings.concatenate([state.backlog, readings[readings.channel == number]])
            return replace(state, backlog=state.timeline().onward(backlog))

        numbers = {*self.channels, *np.unique(readings.channel).tolist()} - {0}
        channels = {n: extended(self.channels.get(n, MapState()), n) for n in sorted(numbers)}
        return replace(extended(self, 0), channels=channels)


def write_snapshot(path: Path, record: Record, state: MapState, logged: log.Mark) -> None:
    """Replace the file in one step. `state` holds the readings of the log up to `logged`."""
    header = {"format": FORMAT, "version": VERSION, **record, "logged": logged}
    arrays = _arrays_of(state)
    for number, channel in state.channels.items():
        arrays |= _arrays_of(channel, f"channel{number}_")
    with replacing(path) as file:
        np.savez(file, header=json.dumps(header), **arrays)


def read_snapshot(path: Path) -> tuple[Record, MapState, log.Mark | None]:
    """What `write_snapshot` was given. A file of version 1 has no mark, as nothing continues it.

    Raises a `ValueError` that says what is wrong with the file.
    """
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = {name: archive[name] for name in archive.files}
        record = json.loads(str(arrays["header"]))
        kind, version = record.pop("format"), record.pop("version")
        if kind == FORMAT and version in (1, VERSION):
            if version == 1:
                _migrate_version_1(record, arrays)
            found = filter(None, (re.fullmatch(r"(channel(\d+)_)backlog", k) for k in arrays))
            channels = {int(match[2]): _state_in(arrays, match[1]) for match in found}
            state = replace(_state_in(arrays), channels=channels)
            logged = record.pop("logged")
            return record, state, logged and log.Mark(*logged)
    except OSError as error:
        raise ValueError(f"it cannot be read: {error.strerror}") from None
    except _DAMAGE as error:
        raise ValueError(f"it is damaged, or is not a state file ({error!r})") from None
    raise ValueError(
        f"it is version {version} of '{kind}', and this release reads versions 1 to {VERSION} of "
        f"'{FORMAT}'"
    )


def _arrays_of(state: MapState, prefix: str = "") -> dict[str, Any]:
    model = {prefix + _MODEL + name: array for name, array in (state.model or {}).items()}
    return {f"{prefix}backlog": log.to_rows(state.backlog), **model}


def _state_in(arrays: dict[str, Floats], prefix: str = "") -> MapState:
    start = prefix + _MODEL
    model = {k.removeprefix(start): v for k, v in arrays.items() if k.startswith(start)}
    rows = arrays[f"{prefix}backlog"].reshape(-1, log.COLUMNS)
    return MapState(model or None, log.from_rows(rows))


def _migrate_version_1(record: Record, arrays: dict[str, Floats]) -> None:
    """Turn the header and the arrays into those of version 2, in place.

    The model's own arrays stay, as `FieldModel.restore` takes those of any version.
    """
    x, y, value, time, raw = arrays["backlog"].reshape(-1, 5).T
    arrays["backlog"] = log.to_rows(Readings.of(time, np.column_stack([x, y]), value, raw))
    if "area" in record:
        corners = np.array(record["area"], dtype=float)
        arrays[_MODEL + "bounds"] = np.column_stack([corners.min(axis=0), corners.max(axis=0)])
        times = arrays[_MODEL + "cells"].reshape(-1, 9)[:, -1]
        arrays[_MODEL + "now"] = np.fmax.reduce(times, initial=np.nan)
    record["settings"], record["logged"] = dict(record["labels"]), None
