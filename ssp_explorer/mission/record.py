"""A run's record: all that is saved of a mission but its readings and its model."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.geometry.workspace import AreaSource, Workspace
from ssp_explorer.mission.progress import Progress
from ssp_explorer.saved.journal import Record
from ssp_explorer.settings import Settings
from ssp_explorer.settings.channels import Channel

# The settings that belong to a mission, and so come back when it is resumed.
KEPT = (
    *("area", "keep_out", "clearance", "objective", "curiosity", "minimize", "return_home"),
    *("budget", "target_uncertainty", "time_limit", "min_battery", "max_leg"),
    *("threshold", "samples", "turning_radius"),
    *("baseline", "resolution", "encoder", "measurement_field", "units"),
    *("valid_range", "sensor_delay", "sensor_response", "channels"),
)


def terms_of(settings: Settings) -> dict[str, Any]:
    """The settings under which the positions and values in a map mean what they do."""
    names = ["sensor_scale", "sensor_exponent", "sensor_offset", "log_scale"]
    names += ["log_floor"] if settings.log_scale else []
    sensor = {name: getattr(settings, name) for name in names}
    return {"global_frame": settings.global_frame.lstrip("/"), **sensor}


def kept_values(settings: Settings, names: Collection[str] = KEPT) -> dict[str, Any]:
    """Those of the named settings that a mission keeps, as JSON holds them."""
    values = {name: getattr(settings, name) for name in KEPT if name in names}
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def with_channels(record: Record, channels: Sequence[Channel]) -> Record:
    """The record with the channels' names, each at its number, and their own settings."""
    if not channels:
        return record
    names = dict(enumerate(record["channels"])) | {each.number: each.name for each in channels}
    own = record.get("channel_settings", {}) | {each.name: each.own for each in channels}
    listed = [names.get(number, "") for number in range(max(names) + 1)]  # A reset may leave gaps.
    return {**record, "channels": listed, "channel_settings": own}


def describe(
    earlier: Record,
    settings: Settings,
    launched: Mapping[str, Any],
    progress: Progress,
    workspace: Workspace | None,
    datum: Datum | None,
) -> Record:
    """The record as it now stands. Without a workspace, the `earlier` one's area stays."""
    record = {
        **earlier,
        "terms": terms_of(settings),
        "labels": {"units": settings.units, "minimize": settings.minimize},
        "settings": kept_values(settings),
        "launched": dict(launched),
        "progress": asdict(progress),
        "datum": datum,
    }
    if workspace:
        record["area"] = workspace.area.vertices.tolist()
        record["parts"] = [part.vertices.tolist() for part in workspace.area.parts]
        record["area_given"] = workspace.source is AreaSource.GIVEN
        # The zones after those of `keep_out` are the holes of an area that was given in degrees.
        holes = workspace.zones[settings.keep_out.count(";") + bool(settings.keep_out) :]
        record["holes"] = [hole.vertices.ravel().tolist() for hole in holes]
    return record
