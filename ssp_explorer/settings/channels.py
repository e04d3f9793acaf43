"""The settings of further sensors, which are written as in `humidity.units`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ssp_explorer.settings import SPECS, SettingError, Settings

# What each sensor has for itself. None of it is handed down from the main one.
OWN = (
    *("measurement_field", "units", "valid_range", "sensor_frame", "sensor_timeout"),
    *("sensor_scale", "sensor_exponent", "sensor_offset", "sensor_delay", "sensor_response"),
    *("log_scale", "log_floor", "threshold", "minimize"),
)


@dataclass(frozen=True)
class Channel:
    """A sensor beside the main one. Its `settings` are the mission's, but for those in `OWN`."""

    name: str
    number: int  # as in `Readings.channel`
    settings: Settings

    @property
    def own(self) -> dict[str, Any]:
        """The values of `OWN`, as JSON holds them."""
        values = {name: getattr(self.settings, name) for name in OWN}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def given_for(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The channel's own settings among those `given`, without its name in front."""
    return {each: given[key] for each in OWN if given.get(key := f"{name}.{each}") is not None}


def settings_for(name: str, main: Settings, own: Mapping[str, Any]) -> Settings:
    """The channel's settings. A `SettingError` names the one at fault in full."""
    defaults = {each: SPECS[each].default for each in OWN}
    try:
        return replace(
            main, **{**defaults, **own, "objective": "map", "channels": (), "baseline": ""}
        )
    except SettingError as error:
        raise SettingError(f"{name}.{error.name}", error.expected, error.value) from None
