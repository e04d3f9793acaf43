"""Whether a saved run may be resumed under today's settings, and which of its own come back."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from shapely.geometry import Polygon

from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.geodesy import same_place
from ssp_explorer.mission.futures import Logger
from ssp_explorer.mission.progress import Progress
from ssp_explorer.mission.record import KEPT, kept_values, terms_of
from ssp_explorer.mission.run_files import StateError
from ssp_explorer.model import FieldModel
from ssp_explorer.saved.journal import Record
from ssp_explorer.saved.run import SavedRun, read_run
from ssp_explorer.settings import Settings
from ssp_explorer.settings.channels import Channel, given_for, settings_for


def resume(
    path: Path, settings: Settings, given: Collection[str], logger: Logger
) -> tuple[SavedRun | None, Settings]:
    """The run in the state file, if there is one, and the settings to go on with.

    `given` names the settings that the user gave. Raises `StateError`.
    """
    if not os.path.lexists(path):
        return None, settings
    try:
        run = read_run(path)
        _check(run, settings)
        resumed = replace(settings, **saved_settings(run.record, settings, given))
        _check_area(run.record, resumed)
    except (LookupError, TypeError) as error:
        raise StateError(path, f"it is damaged ({error!r})") from None
    except ValueError as error:
        raise StateError(path, str(error)) from None
    before, kept = kept_values(settings), kept_values(resumed)
    listed = "".join(f"; keeping {k} {value!r}" for k, value in kept.items() if value != before[k])
    logger.info(f"resumed after {Progress.from_record(run.record).travelled:.1f} m{listed}")
    return run, resumed


def resume_channels(
    path: Path, saved: SavedRun | None, settings: Settings, given: Mapping[str, Any]
) -> list[Channel]:
    """The channels, under their saved settings and those `given`. Raises `StateError`."""
    run, channels = saved or SavedRun(), []
    names = run.record["channels"]
    names = [*names, *(name for name in settings.channels if name not in names)]
    for name in settings.channels:
        kept = run.record.get("channel_settings", {}).get(name, {})
        channel = settings_for(name, settings, kept | given_for(name, given))
        try:
            if kept and (before := run.of_channel(name)).state.has_readings:
                _check(before, channel)
        except (LookupError, TypeError) as error:
            raise StateError(path, f"its channel {name} is damaged ({error!r})") from None
        except ValueError as error:
            raise StateError(path, f"for the channel {name}, {error}") from None
        channels.append(Channel(name, names.index(name), channel))
    return channels


def saved_settings(record: Record, settings: Settings, given: Collection[str]) -> dict[str, Any]:
    """The saved values that take the place of those in `settings`.

    A value that is given just as it was at the last launch is not new, so a node that is respawned
    keeps what was set while it ran.
    """
    saved, launched = dict(record["settings"]), record.get("launched", {})
    new = {k for k, v in kept_values(settings, given).items() if launched.get(k) != v}
    kept = {name: value for name, value in saved.items() if name in KEPT and name not in new}
    # An empty label or field is not a new one: the map is still of the same quantity.
    for name in ("units", "measurement_field"):
        kept[name] = getattr(settings, name) or saved.get(name, "")
    if settings.geographic or ("area" in new and settings.area):
        kept.pop("area", None)
    elif record.get("area_given"):  # An area in degrees comes back in metres, with its holes.
        kept["area"] = saved.get("area") or [x for corner in record["area"] for x in corner]
        holes = (", ".join(map(repr, hole)) for hole in record.get("holes", ()))
        kept["keep_out"] = "; ".join([kept.get("keep_out", settings.keep_out), *holes])
    return kept


def _check(run: SavedRun, settings: Settings) -> None:
    """Raise a `ValueError` that names what does not match, or fail on what is damaged."""
    record, model = run.record, run.state.model
    Progress.from_record(record)
    for name, value in terms_of(settings).items():
        if (saved := record["terms"].get(name, value)) != value:
            raise ValueError(f"it was saved with {name} {saved!r}, not {value!r}")
    for name in ("units", "measurement_field") if run.state.has_readings else ():
        value = getattr(settings, name)
        saved = record["settings"].get(name, value)
        # Two quantities never share a map, but one that had no units may be given some.
        if value and value != saved and (saved or name != "units"):
            raise ValueError(f"it was saved with {name} {saved!r}, not {value!r}")
    if not same_place(record["datum"], settings.datum):
        raise ValueError(f"it was saved with datum {list(record['datum'])}")
    if model:
        restored = FieldModel(model["bounds"])
        restored.restore(model)  # fails here, and not in the middle of a mission
        if settings.resolution not in (0, resolution := float(restored.state()["resolution"])):
            raise ValueError(
                f"it was saved with resolution {resolution!r}, not {settings.resolution!r}"
            )


def _check_area(record: Record, settings: Settings) -> None:
    """An area that was drawn or set under way is the mission's own, but a new one must touch it."""
    if record.get("area") and settings.area:
        before, now = Area(record["area"]), Area.from_flat(settings.area)
        if not Polygon(now.vertices).intersects(Polygon(before.vertices)):
            raise ValueError(f"it is of another area, {before.bounds.T.ravel().tolist()}")
