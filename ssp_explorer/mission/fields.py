"""Read one number from a message of any type. Works on rclpy's messages and on rosbags'."""

from __future__ import annotations

import dataclasses
import math
import numbers
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

Reader = Callable[[Any], float]

_PATH = re.compile(r"[A-Za-z]\w*(\.[A-Za-z]\w*|\.\d+|\[\d+\])*", re.ASCII)
_MOST_LISTED = 12  # fields named in an error


class FieldError(ValueError):
    """A path does not lead to a number."""


def parse_path(path: str) -> tuple[str | int, ...]:
    """Split `a.b[2].c`, or `a.b.2.c`, into attribute names and indices."""
    if not _PATH.fullmatch(path):
        raise FieldError("a dotted path such as vector.z or data[2]")
    return tuple(int(step) if step.isdigit() else step for step in re.findall(r"\w+", path))


def make_reader(type_name: str, example: Any, path: str = "") -> Reader:
    """Return a function from messages like `example` to their reading, NaN if it is invalid.

    Without `path`, the type must be a standard sensor message or hold exactly one number.
    """
    if not path and type_name in _STANDARD:
        return _STANDARD[type_name]
    candidates = list(islice(_numeric_paths(example), _MOST_LISTED))
    if not path and len(candidates) == 1:
        path = candidates[0]
    steps = parse_path(path) if path else ()
    try:
        usable = isinstance(_follow(example, steps), numbers.Real)
    except IndexError:
        usable = True  # A later message may have a longer array.
    except (AttributeError, TypeError):
        usable = False
    if not usable:
        offered = ", ".join(candidates) or "it has none"
        raise FieldError(f"a numeric field of {type_name} ({offered})")

    def read(message: Any) -> float:
        try:
            return float(_follow(message, steps))
        except (AttributeError, IndexError, TypeError, ValueError):
            return math.nan

    return read


def stamp_of(message: Any) -> float | None:
    """The header's stamp in seconds, or None if there is no header or it was left at zero."""
    try:
        stamp = message.header.stamp
        return float(stamp.sec + 1e-9 * stamp.nanosec) or None
    except AttributeError:
        return None


def _follow(value: Any, steps: tuple[str | int, ...]) -> Any:
    for step in steps:
        value = value[step] if isinstance(step, int) else getattr(value, step)
    return value


def _field_names(value: Any) -> list[str]:
    if hasattr(value, "get_fields_and_field_types"):
        return list(value.get_fields_and_field_types())
    if dataclasses.is_dataclass(value):
        names = (item.name for item in dataclasses.fields(value))
        return [name for name in names if name[0].islower()]  # Constants are upper case.
    return []


def _numeric_paths(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, numbers.Real):
        yield path
    elif hasattr(value, "__len__") and not isinstance(value, (str, bytes)):
        for index, item in enumerate(value[:2]):
            yield from _numeric_paths(item, f"{path}[{index}]")
    else:
        for name in _field_names(value):
            if name not in ("header", "layout"):
                yield from _numeric_paths(getattr(value, name), f"{path}.{name}".lstrip("."))


def _range(message: Any) -> float:
    has_limits = message.max_range > message.min_range
    if has_limits and not message.min_range <= message.range <= message.max_range:
        return math.nan
    return float(message.range)


def _magnetic_strength(message: Any) -> float:
    vector = message.magnetic_field
    # An axis that the sensor lacks is NaN.
    axes = [axis for axis in (vector.x, vector.y, vector.z) if not math.isnan(axis)]
    return math.hypot(*axes) if axes else math.nan


_STANDARD: dict[str, Reader] = {
    "sensor_msgs/msg/Temperature": lambda message: float(message.temperature),
    "sensor_msgs/msg/Illuminance": lambda message: float(message.illuminance),
    "sensor_msgs/msg/FluidPressure": lambda message: float(message.fluid_pressure),
    "sensor_msgs/msg/RelativeHumidity": lambda message: float(message.relative_humidity),
    "sensor_msgs/msg/Range": _range,
    "sensor_msgs/msg/MagneticField": _magnetic_strength,
}
