"""The settings that belong to a mission, and so come back when it is resumed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from ssp_explorer.planning import Area
from ssp_explorer.settings import Settings

KEPT = (
    "area",
    "keep_out",
    "clearance",
    "objective",
    "curiosity",
    "minimize",
    "budget",
    "target_uncertainty",
    "return_home",
    "time_limit",
    "min_battery",
    "max_leg",
    "measurement_field",
    "units",
)


def remember(
    settings: Settings, launched: dict[str, Any], area: Area | None, holes: Sequence[Area]
) -> dict[str, Any]:
    """What to save of the settings. A geographic `area` and its `holes` are saved in metres."""
    values = values_of(settings, KEPT)
    if area:
        values["area"] = area.vertices.ravel().tolist()
    text = "; ".join(", ".join(map(repr, hole.vertices.ravel().tolist())) for hole in holes)
    return {"in_force": values, "launched": launched, "holes": text}


def values_of(settings: Settings, names: Collection[str]) -> dict[str, Any]:
    """Those of the named settings that a mission keeps, as JSON holds them."""
    values = {name: getattr(settings, name) for name in KEPT if name in names}
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def restored(settings: Settings, given: Collection[str], saved: dict[str, Any]) -> dict[str, Any]:
    """The saved values that take the place of those in `settings`, of which the user gave some.

    A value that is given just as it was at the last launch is not new, so a node that is respawned
    keeps what was set while it ran.
    """
    launched = saved.get("launched", {})
    new = {k for k, v in values_of(settings, given).items() if launched.get(k) != v}
    kept = {k: v for k, v in saved.get("in_force", {}).items() if k in KEPT and k not in new}
    # An empty label or field is not a new one: the map is still of the same quantity.
    for name in ("units", "measurement_field"):
        kept[name] = getattr(settings, name) or saved.get("in_force", {}).get(name, "")
    if settings.geographic:
        kept.pop("area", None)
    elif "area" in kept and saved.get("holes"):
        kept["keep_out"] = f"{kept.get('keep_out', settings.keep_out)}; {saved['holes']}"
    return kept
