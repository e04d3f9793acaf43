"""The state file: an .npz archive of arrays, one of which is a JSON header. Nothing is pickled."""

from __future__ import annotations

import json
import os
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.mission.locator import Reading
from ssp_explorer.mission.progress import Progress
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import Area

FORMAT, VERSION = "ssp_explorer state", 1
_MODEL = "model_"  # before the names of the model's arrays


@dataclass(frozen=True)
class Checkpoint:
    """A model's state, and the area that it covers: `given`, or else found in the costmap."""

    arrays: dict[str, Floats]
    area: Area
    given: bool

    def model(self) -> FieldModel:
        """A new model in that state."""
        model = FieldModel(self.area.bounds)
        model.restore(self.arrays)
        return model


@dataclass(frozen=True)
class SavedState:
    """`backlog` holds the readings since the checkpoint, as rows of `Reading`.

    `terms` are the settings under which places and values mean what they do here, and
    `labels` are those that results are presented with. `settings` are those that a resumed mission
    keeps.
    """

    terms: dict[str, Any]
    progress: Progress = field(default_factory=Progress)
    checkpoint: Checkpoint | None = None
    backlog: Floats = field(default_factory=lambda: np.empty((0, len(Reading._fields))))
    datum: tuple[float, ...] | None = None
    labels: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def has_readings(self) -> bool:
        """Whether anything has been mapped."""
        return bool(len(self.backlog) or (self.checkpoint and self.checkpoint.arrays["readings"]))


def write_state(path: Path, state: SavedState) -> None:
    """Replace the file in one step, so that a kill or a power cut leaves the old or the new."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "terms": state.terms,
        "progress": asdict(state.progress),
        "datum": state.datum,
        "labels": state.labels,
        "settings": state.settings,
    }
    arrays: dict[str, Any] = {"backlog": state.backlog}
    if point := state.checkpoint:
        header.update(area=point.area.vertices.tolist(), area_given=point.given)
        arrays.update({_MODEL + name: array for name, array in point.arrays.items()})
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            np.savez(file, header=json.dumps(header), **arrays)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_state(path: Path) -> SavedState:
    """Raises a `ValueError` that says what is wrong with the file."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = {name: archive[name] for name in archive.files}
        header = json.loads(str(arrays["header"]))
        if (header["format"], header["version"]) == (FORMAT, VERSION):
            return _decoded(header, arrays)
    except OSError as error:
        raise ValueError(f"it cannot be read: {error.strerror}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise ValueError(f"it is damaged, or is not a state file ({error!r})") from None
    raise ValueError(
        f"it is version {header['version']} of '{header['format']}', and this release reads "
        f"version {VERSION} of '{FORMAT}'"
    )


def _decoded(header: dict[str, Any], arrays: dict[str, Floats]) -> SavedState:
    progress, checkpoint = Progress(**header["progress"]), None
    if progress.home is not None:
        progress.home = float(progress.home[0]), float(progress.home[1])
    if "area" in header:
        model = {k.removeprefix(_MODEL): v for k, v in arrays.items() if k.startswith(_MODEL)}
        checkpoint = Checkpoint(model, Area(header["area"]), header["area_given"])
        checkpoint.model()  # fails here, rather than in the middle of a mission
    backlog = arrays["backlog"].reshape(-1, len(Reading._fields))
    datum = header["datum"] and tuple(header["datum"])
    terms, labels = dict(header["terms"]), dict(header["labels"])
    settings = dict(header.get("settings") or {"in_force": labels})
    return SavedState(terms, progress, checkpoint, backlog, datum, labels, settings)
