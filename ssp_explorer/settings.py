"""The one definition of every setting.

The ROS parameters, the command-line options and the parameter reference all come from `Settings`.
"""

from __future__ import annotations

import argparse
import json
import math
import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Final, Literal

from ssp_explorer.mission.fields import FieldError, parse_path
from ssp_explorer.model.frequencies import ENCODERS
from ssp_explorer.planning import OBJECTIVES, Area, Explorer

NAVIGATORS = ("nav2", "topic", "none")
AUTO: Final = "auto"  # a value that follows from other settings; ROS parameters cannot hold None

_SHAPE = (
    "x_min, y_min, x_max, y_max with each minimum below its maximum, "
    "or the x, y pairs of a simple polygon"
)


class SettingError(ValueError):
    """A setting has a value that cannot be used."""

    def __init__(self, name: str, expected: str, value: object) -> None:
        self.name = name
        self.problem = f"expected {expected}, got {value!r}"
        super().__init__(f"parameter '{name}': {self.problem}")


@dataclass(frozen=True)
class Spec:
    """What a setting means and which values it takes. Its type is its default's, or `kind`."""

    default: Any
    help: str
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    required: bool = False  # text that must not be empty
    live: bool = False  # may be set while the node runs
    kind: type | str | None = None  # a key of `_KINDS`

    @property
    def expected(self) -> str:
        """The accepted values, in words."""
        return self._range + (f", or {AUTO}" if self.default == AUTO else "")

    @property
    def _kind(self) -> tuple[str, Any]:
        return _KINDS[self.kind or type(self.default)]

    @property
    def _range(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        kind = self._kind[0]
        if self.maximum is not None:
            return f"{kind} from {self.minimum:g} to {self.maximum:g}"
        if self.minimum is not None:
            return f"{kind}, at least {self.minimum:g}"
        return f"non-empty {kind}" if self.required else kind

    def coerce(self, name: str, value: object) -> Any:
        """Return `value` in this setting's type, or raise `SettingError`."""
        if self.default == AUTO and str(value).strip().lower() == AUTO:
            return AUTO
        try:
            result = self._kind[1](value)
        except (TypeError, ValueError, OverflowError):
            raise SettingError(name, self.expected, value) from None
        if (
            (self.choices and result not in self.choices)
            or (self.minimum is not None and result < self.minimum)
            or (self.maximum is not None and result > self.maximum)
            or (self.required and not result)
        ):
            raise SettingError(name, self.expected, value)
        return result


def _setting(default: Any, help: str, **limits: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(default, help, **limits)})


@dataclass(frozen=True)
class Settings:
    """Every setting, checked and converted on construction."""

    area: tuple[float, ...] = _setting(
        (),
        "Where to explore, in metres in the global frame: x_min, y_min, x_max, y_max, or a "
        "polygon's x, y pairs. If empty, it is the known free space of the costmap.",
        live=True,
    )
    keep_out: str = _setting(
        "",
        "Zones to stay out of, each written like the area, with semicolons between them: "
        "2, 2, 4, 3; 6, 1, 8, 1, 7, 3.",
        kind="zones",
    )
    clearance: float = _setting(
        0.3, "Metres that goals and routes keep from occupied cells and keep-out zones.", minimum=0
    )
    global_frame: str = _setting("map", "Frame of the area, the maps and the goals.", required=True)
    objective: str = _setting(
        "map",
        "What the route is chosen for: map learns the whole field, seek finds its maximum, and "
        "ssp_mi is the paper's rule.",
        choices=tuple(OBJECTIVES),
    )
    curiosity: float | Literal["auto"] = _setting(
        AUTO,
        "Share of the distance that goes to mapping; the rest goes to seeking. With auto it is 1 "
        "for map and 0 for seek.",
        kind=float,
        minimum=0,
        maximum=1,
        live=True,
    )
    minimize: bool = _setting(False, "Seek the minimum, and report it as the best place.")
    budget: float = _setting(0.0, "Metres to drive before stopping; 0 for no limit.", minimum=0)
    target_uncertainty: float = _setting(
        0.0,
        "Stop when the map's standard deviation, in the sensor's units, is below this on 95% of "
        "the ground; 0 for no target.",
        minimum=0,
    )
    return_home: bool = _setting(False, "End where the mission began, within the budget.")
    resolution: float = _setting(
        0.0, "Finest detail to model, in metres; 0 derives it from the area.", minimum=0
    )
    encoder: str = _setting("lattice", "The SSP frequencies of the model.", choices=ENCODERS)
    seed: int = _setting(0, "Seed of all random choices.", minimum=0)
    measurement_field: str = _setting(
        "",
        "Dotted path to the number in the measurement message, such as data[2] or vector.z. "
        "Standard sensor messages need none.",
        live=True,
    )
    navigator: str = _setting(
        "nav2",
        "Who drives: nav2 gets NavigateToPose goals, topic follows ~/waypoint, and none only "
        "maps and suggests.",
        choices=NAVIGATORS,
    )
    autostart: bool | Literal["auto"] = _setting(
        AUTO,
        "Send goals as soon as all is ready. While false, the node only maps. With auto it is "
        "true if there is an area.",
        kind=bool,
        live=True,
    )
    goal_tolerance: float = _setting(
        0.75, "Metres from a goal within which the robot has arrived.", minimum=0.01
    )
    pose_timeout: float = _setting(
        2.0, "Seconds without a pose after which the robot is stopped.", minimum=0.1
    )
    sensor_timeout: float = _setting(
        5.0, "Seconds without a valid reading after which the robot is stopped.", minimum=0.1
    )
    progress_timeout: float = _setting(
        60.0, "Seconds without progress after which a goal is given up.", minimum=0.1
    )
    grid_size: int = _setting(
        100, "Cells along the longer side of the published grids.", minimum=2, maximum=1000
    )

    def __post_init__(self) -> None:
        for name, spec in SPECS.items():
            object.__setattr__(self, name, spec.coerce(name, getattr(self, name)))
        if self.measurement_field:
            try:
                parse_path(self.measurement_field)
            except FieldError as error:
                raise SettingError(
                    "measurement_field", str(error), self.measurement_field
                ) from None
        if self.area:
            _shape("area", self.area)
        self.zones()

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Settings:
        """Build from the entries that name a setting and are not None, such as `vars(args)`."""
        return cls(**{name: values[name] for name in SPECS if values.get(name) is not None})

    @property
    def paused(self) -> bool:
        """Whether to hold goals back. With no area, the robot has to be released by name."""
        return not (self.area if self.autostart == AUTO else self.autostart)

    @property
    def chosen_curiosity(self) -> float | None:
        """The curiosity as an `Explorer` takes it."""
        return None if self.curiosity == AUTO else self.curiosity

    def zones(self) -> list[Area]:
        """The keep-out zones."""
        return [_shape("keep_out", _to_floats(zone)) for zone in self.keep_out.split(";") if zone]

    def make_explorer(self, area: Area) -> Explorer:
        """An `Explorer` of `area` with these settings."""
        return Explorer(
            area.bounds,
            area=area,
            objective=self.objective,
            budget=self.budget or None,
            resolution=self.resolution or None,
            encoder=self.encoder,
            seed=self.seed,
            # A navigator may count a shorter leg as driven without moving.
            min_leg=max(area.side / 50, min(self.goal_tolerance, area.side / 15)),
            curiosity=self.chosen_curiosity,
            minimize=self.minimize,
            target_uncertainty=self.target_uncertainty or None,
            return_home=self.return_home,
            keep_out=self.zones(),
            clearance=self.clearance,
        )


SPECS: dict[str, Spec] = {item.name: item.metadata["spec"] for item in fields(Settings)}


def add_arguments(parser: argparse.ArgumentParser, names: Iterable[str], **helps: str) -> None:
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
    """The parameter reference, as a Markdown table."""
    rows = ["| Parameter | Default | Accepts | Meaning |", "|---|---|---|---|"]
    for name, spec in SPECS.items():
        rows.append(f"| `{name}` | `{json.dumps(spec.default)}` | {spec.expected} | {spec.help} |")
    return "\n".join(rows)


def _parse_option(name: str, text: str) -> Any:
    try:
        return getattr(Settings.from_mapping({name: text}), name)
    except SettingError as error:
        raise argparse.ArgumentTypeError(error.problem) from None


def _shape(name: str, corners: tuple[float, ...]) -> Area:
    try:
        return Area.from_flat(corners)
    except ValueError as error:
        raise SettingError(name, _SHAPE, list(corners)) from error


def _to_float(value: Any) -> float:
    # Text is accepted because YAML reads 1e-5 as a string, and options arrive as text.
    if isinstance(value, bool) or not isinstance(value, (numbers.Real, str)):
        raise TypeError
    if not math.isfinite(float(value)):
        raise ValueError
    return float(value)


def _to_int(value: Any) -> int:
    number = _to_float(value)
    if not number.is_integer():
        raise ValueError
    return value if isinstance(value, int) else int(number)


def _to_bool(value: Any) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise ValueError
    return str(value).lower() == "true"


def _to_text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value.strip()


def _to_floats(value: Any) -> tuple[float, ...]:
    if isinstance(value, str):
        value = value.strip("[] ").replace(",", " ").split()
    return tuple(_to_float(item) for item in value)


def _to_zones(value: Any) -> str:
    # ROS parameters cannot nest lists, so text is the form that every carrier takes.
    if isinstance(value, str):
        value = re.split(r";|\]\s*,\s*\[", value)
    elif all(isinstance(item, numbers.Real) for item in value):
        value = [value]
    return "; ".join(", ".join(map(repr, zone)) for zone in map(_to_floats, value) if zone)


_KINDS: dict[type | str, tuple[str, Any]] = {
    float: ("a number", _to_float),
    int: ("an integer", _to_int),
    bool: ("true or false", _to_bool),
    str: ("text", _to_text),
    tuple: ("a list of numbers", _to_floats),
    "zones": ("lists of numbers, separated by semicolons", _to_zones),
}
