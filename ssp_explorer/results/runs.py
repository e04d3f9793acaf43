"""The node's own saved runs: the map that it made, checked against its log."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path
from zipfile import is_zipfile

import numpy as np

from ssp_explorer.formats.source import Source
from ssp_explorer.formats.table import Columns, read_table
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.model import FieldModel
from ssp_explorer.readings import Readings
from ssp_explorer.results.fit import Fitted, Report, fit
from ssp_explorer.saved.log import log_path
from ssp_explorer.saved.run import RUN_FILE, read_run
from ssp_explorer.settings import Settings

_DESCRIPTION = "the node's saved run"
_PRESENTATION = {"units", "minimize", "objective", "grid_size", "keep_out", "datum"}


def state_file(path: Path) -> Path | None:
    """The state file that `path` is or holds, if it looks like one."""
    path = path / RUN_FILE if path.is_dir() else path
    return path if path.is_file() and (path.suffix == ".npz" or is_zipfile(path)) else None


def fit_run(path: Path, given: dict[str, object], report: Report) -> tuple[Fitted, Settings]:
    """The run's model, and its settings under those `given`.

    If they change the area, the model or the sensor, the log is fitted anew.
    """
    try:
        run = read_run(path)
    except ValueError as error:
        raise ValueError(f"cannot use '{path}' as a saved run: {error}") from None
    record, state, log = run.record, run.state, log_path(path)
    saved = {**record["terms"], **record["labels"], "datum": record["datum"]}
    area = Area(record["area"]) if record.get("area") else None
    if area and not given.keys() & {"area", "area_latlon", "area_file"}:
        saved["area"] = area.vertices.ravel().tolist()
    settings = Settings.from_mapping({**saved, **given})
    # The node has already rejected glitches, and allowed for the sensor's lag.
    placed = replace(settings, max_speed=0.0)
    if area is None or given.keys() - _PRESENTATION:
        if not log.exists() and state.model:
            raise ValueError(f"these options need the run's log, and '{log}' is missing")
        return fit(_source(log, state.backlog, placed), placed, report), settings

    model = FieldModel.of_run(run)
    if not model.readings:
        raise ValueError(f"the run in '{path}' has no readings")
    description = _DESCRIPTION
    if log.exists():
        try:
            return replace(
                fit(_source(log, state.backlog, placed), placed, report), model=model
            ), settings
        except ValueError as error:  # The map does not need the log.
            description += f"; its log is not used: {error}"
    datum = Datum(*settings.datum) if settings.datum else None
    track, zones = np.empty((0, 2)), settings.zones()
    fitted = Fitted(model, area, zones, track, Counter(), datum, None, description, "value")
    return fitted, settings


def _source(log: Path, backlog: Readings, settings: Settings) -> Source:
    if log.exists():
        columns = Columns(x="x", y="y", value="value", time="time", metres=True)
        return replace(read_table(log, columns, settings), description=_DESCRIPTION)
    return Source.of_rows([(backlog, 1.0)], settings, _DESCRIPTION, "value")
