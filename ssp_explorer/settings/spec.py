"""What a setting is: its meaning, the values that it takes, and how they are converted."""

from __future__ import annotations

import math
import numbers
import re
from dataclasses import dataclass, field, fields
from typing import Any, Final

from ssp_explorer.geometry.area import Area

AUTO: Final = "auto"  # a value that follows from other settings; ROS parameters cannot hold None

_SHAPE = (
    "x_min, y_min, x_max, y_max with each minimum below its maximum, "
    "or the x, y pairs of a simple polygon"
)


class SettingError(ValueError):
    """A setting has a value that cannot be used."""

    def __init__(self, name: str, expected: str, value: object) -> None:
        self.name, self.expected, self.value = name, expected, value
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


def setting(default: Any, help: str, **limits: Any) -> Any:
    """A field of a `Group`. The limits are those of `Spec`."""
    return field(default=default, metadata={"spec": Spec(default, help, **limits)})


@dataclass(frozen=True)
class Group:
    """Settings that are checked and converted on construction."""

    def __post_init__(self) -> None:
        for item in fields(self):
            value = item.metadata["spec"].coerce(item.name, getattr(self, item.name))
            object.__setattr__(self, item.name, value)


def shape(name: str, corners: tuple[float, ...]) -> Area:
    """The area that the setting `name` describes."""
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


def to_floats(value: Any) -> tuple[float, ...]:
    """A list of numbers, or its text."""
    if isinstance(value, str):
        value = value.strip("[] ").replace(",", " ").split()
    return tuple(_to_float(item) for item in value)


def _to_zones(value: Any) -> str:
    # ROS parameters cannot nest lists, so text is the form that every carrier takes.
    if isinstance(value, str):
        value = re.split(r";|\]\s*,\s*\[", value)
    elif all(isinstance(item, numbers.Real) for item in value):
        value = [value]
    return "; ".join(", ".join(map(repr, zone)) for zone in map(to_floats, value) if zone)


def _to_names(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        value = re.findall(r"[^][,'\"\s]+", value)
    names = tuple(name for name in map(_to_text, value) if name)
    # Each becomes part of a topic's name and of a folder's.
    sound = all(re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name) for name in names)
    if not sound or len({name.lower() for name in names}) < len(names):
        raise ValueError
    return names


_KINDS: dict[type | str, tuple[str, Any]] = {
    float: ("a number", _to_float),
    int: ("an integer", _to_int),
    bool: ("true or false", _to_bool),
    str: ("text", _to_text),
    tuple: ("a list of numbers", to_floats),
    "names": ("a list of distinct names, of letters, digits and underscores", _to_names),
    "zones": ("lists of numbers, separated by semicolons", _to_zones),
}
