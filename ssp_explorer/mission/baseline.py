"""The earlier run that `baseline` names, and whether its map means what today's readings do."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.geodesy import Datum, same_place
from ssp_explorer.mission.record import terms_of
from ssp_explorer.model import FieldModel
from ssp_explorer.saved.journal import Record
from ssp_explorer.saved.run import read_run, state_path
from ssp_explorer.settings import SettingError, Settings


class BaselineError(SettingError):
    """The baseline cannot be used."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__("baseline", "an earlier survey of the same ground and quantity", path)
        self.problem += f": {cause}"
        self.args = (f"{self.args[0]}: {cause}",)


class Baseline(NamedTuple):
    """An earlier map, and where its metres lie on Earth."""

    model: FieldModel
    datum: Datum | None


def with_baseline_file(settings: Settings, own: Path) -> Settings:
    """The settings with the baseline's full path, by which a run saved at `own` finds it again."""
    if not settings.baseline:
        return settings
    file = _file(settings)
    if file == own:
        raise BaselineError(settings.baseline, "it is this run's own state_file: name a new one")
    return replace(settings, baseline=str(file))


def open_baseline(settings: Settings, unknown: Collection[str] = ()) -> Baseline | None:
    """Read the settings' baseline, if they have one. Raises `BaselineError`.

    The settings that are named in `unknown` are not compared with the earlier run's.
    """
    if not settings.baseline:
        return None
    try:
        run = read_run(_file(settings))
        _check(run.record, settings, unknown)
        model = FieldModel.of_run(run)
        if not model.readings:
            raise ValueError("it has no readings")
        if settings.area:
            check_overlap(model, Area.from_flat(settings.area))
    except (LookupError, TypeError) as error:
        raise BaselineError(settings.baseline, f"it is damaged ({error!r})") from None
    except ValueError as error:
        raise BaselineError(settings.baseline, str(error)) from None
    return Baseline(model, Datum(*datum) if (datum := run.record["datum"]) else None)


def check_overlap(baseline: FieldModel, area: Area) -> None:
    """Raise a `ValueError` if the baseline says nothing about the area."""
    before, now = baseline.bounds, area.bounds
    if ((before[:, 0] >= now[:, 1]) | (now[:, 0] >= before[:, 1])).any():
        raise ValueError(f"the baseline is of another area, {before.T.ravel().round(2).tolist()}")


def _file(settings: Settings) -> Path:
    return state_path(Path(settings.baseline).expanduser()).resolve()


def _check(record: Record, settings: Settings, unknown: Collection[str]) -> None:
    for name, value in terms_of(settings).items():
        if name not in unknown and (saved := record["terms"].get(name, value)) != value:
            raise ValueError(f"it was saved with {name} {saved!r}, not {value!r}")
    for name in ("units", "measurement_field"):  # An empty one contradicts nothing.
        value, saved = getattr(settings, name), record["settings"].get(name)
        if value and saved and value != saved:
            raise ValueError(f"it was saved with {name} {saved!r}, not {value!r}")
    if not same_place(record["datum"], settings.datum):
        raise ValueError(f"it was saved with datum {list(record['datum'])}")
