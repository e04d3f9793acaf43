"""The one definition of every setting.

The ROS parameters, the command-line options and the parameter reference all come from `Settings`.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from ssp_explorer.settings.driving import DrivingSettings
from ssp_explorer.settings.jobs import JOBS
from ssp_explorer.settings.sensing import SensingSettings
from ssp_explorer.settings.spec import AUTO, SettingError, Spec
from ssp_explorer.settings.survey import SurveySettings

__all__ = ["AUTO", "SPECS", "SettingError", "Settings", "Spec", "add_arguments", "reference"]


@dataclass(frozen=True)
class Settings(DrivingSettings, SensingSettings, SurveySettings):
    """Every setting, checked and converted on construction."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.area and self.geographic:
            raise SettingError("area", "none beside area_latlon or area_file", list(self.area))
        if self.navigator == "mavros" and self.robot_frame:
            raise SettingError("robot_frame", "none, as MAVROS gives the poses", self.robot_frame)
        if self.navigator == "mavros" and any(self.datum[2:]):
            raise SettingError("datum", "no yaw, as MAVROS's x axis points east", list(self.datum))

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Settings:
        """Build from the entries that name a setting and are not None, such as `vars(args)`."""
        return cls(**{name: values[name] for name in SPECS if values.get(name) is not None})

    @property
    def paused(self) -> bool:
        """Whether to hold goals back. With no area, the robot has to be released by name."""
        return not (self.area or self.geographic if self.autostart == AUTO else self.autostart)


SPECS: dict[str, Spec] = {item.name: item.metadata["spec"] for item in fields(Settings)}


def add_arguments(parser: argparse._ActionsContainer, names: Iterable[str], **helps: str) -> None:
    """Add the settings called `names` as options; `helps` replaces a help text by name.

    Read them back with `Settings.from_mapping(vars(args))`.
    """
    for name in names:
        spec = SPECS[name]
        default_help = f"{spec.help} (default: {json.dumps(spec.default)})"
        # A switch may stand alone, as in --minimize.
        switch: dict[str, Any] = {"nargs": "?", "const": True} if spec.default is False else {}
        parser.add_argument(
            "--" + name.replace("_", "-"),
            type=partial(_parse_option, name),
            default=spec.default,
            metavar="{" + ",".join(spec.choices) + "}" if spec.choices else None,
            help=helps.get(name, default_help.replace("%", "%%")),
            **switch,
        )


def reference() -> str:
    """The parameter reference in Markdown, with one table for each job."""
    sections = []
    for job, names in JOBS.items():
        rows = [
            f"### {job}",
            "",
            "| Parameter | Default | Accepts | Meaning |",
            "|---|---|---|---|",
        ]
        for name in names:
            spec = SPECS[name]
            title, default = f"`{name}`{' *live*' * spec.live}", json.dumps(spec.default)
            rows.append(f"| {title} | `{default}` | {spec.expected} | {spec.help} |")
        sections.append("\n".join(rows))
    return "\n\n".join(sections)


def _parse_option(name: str, text: str) -> Any:
    try:
        # The threshold that an objective needs may come from another option.
        return getattr(Settings.from_mapping({"threshold": 0.0, name: text}), name)
    except SettingError as error:
        raise argparse.ArgumentTypeError(error.problem) from None
