"""Read a number, a pose or a fix from a message. Works on rclpy's messages and on rosbags'."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from ssp_explorer.arrays import Point
from ssp_explorer.geometry.transforms import Position, Quaternion
from ssp_explorer.settings.field_path import FieldError, parse_path

Reader = Callable[[Any], float]

_MOST_LISTED = 12  # fields named in an error

FIX_TYPE = "sensor_msgs/msg/NavSatFix"
POSE_TYPES = (
    "nav_msgs/msg/Odometry",
    "geometry_msgs/msg/PoseStamped",
    "geometry_msgs/msg/PoseWithCovarianceStamped",
)


def make_reader(type_name: str, example: Any, path: str = "") -> Reader:
    """Return a function from messages like `example` to their reading, NaN if it is invalid.

    Without `path`, the type must be a standard sensor message or hold exactly one number.
    A path may also lead to a standard sensor message, or to a vector, which gives its length.
    """
    if not path and type_name in _STANDARD:
        return _STANDARD[type_name]
    found = list(islice(_numeric_paths(example), 2))
    if not path and len(found) == 1:
        path = found[0]
    steps = parse_path(path) if path else ()
    try:
        convert = _converter(_follow(example, steps)) if steps else None
    except IndexError:
        convert = _convert  # A later message may have a longer array.
    except (AttributeError, TypeError):
        convert = None
    if convert is None:
        raise FieldError(f"a numeric field of {type_name} ({_offer(example)})")

    def read(message: Any) -> float:
        try:
            return convert(_follow(message, steps))
        except (AttributeError, IndexError, TypeError, ValueError):
            return math.nan

    return read


def is_standard(type_name: str) -> bool:
    """Whether this is a sensor message that needs no path."""
    return type_name in _STANDARD


def pose_of(message: Any) -> tuple[str, Position, Quaternion, float]:
    """The frame, position, quaternion and reported speed in a message of `POSE_TYPES`."""
    pose, speed = getattr(message.pose, "pose", message.pose), 0.0
    if hasattr(message, "twist"):
        velocity = message.twist.twist.linear
        speed = math.hypot(velocity.x, velocity.y)
    p, q = pose.position, pose.orientation
    return message.header.frame_id, (p.x, p.y, p.z), (q.x, q.y, q.z, q.w), speed


def fix_of(message: Any, names: Sequence[str] = ("latitude", "longitude")) -> Point | None:
    """The latitude and longitude in the fields called `names`, or None if there is no fix."""
    latitude, longitude = getattr(message, names[0]), getattr(message, names[1])
    # Receivers that are still searching send zeros. Status -2 only means that it was not set.
    searching = getattr(getattr(message, "status", None), "status", 0) == -1
    sound = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return (latitude, longitude) if sound and not searching else None


def frame_of(message: Any) -> str:
    """The header's frame, or nothing if there is no header."""
    return str(getattr(getattr(message, "header", None), "frame_id", "")).lstrip("/")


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
        # Constants are upper case, and rosbags adds __msgtype__.
        return [name for name in names if name[0] != "_" and not name.isupper()]
    return []


def _converter(value: Any) -> Reader | None:
    """What makes one number of values like this."""
    if isinstance(value, numbers.Real):
        return float
    if _field_names(value) == ["x", "y", "z"]:
        return _length
    kind = type(value)
    # rosbags names a class sensor_msgs__msg__Range, and rclpy sensor_msgs.msg._range.Range.
    names = kind.__name__.replace("__", "/"), f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}"
    return _STANDARD.get(names[0]) or _STANDARD.get(names[1])


def _convert(value: Any) -> float:
    return (_converter(value) or float)(value)


def _offer(example: Any) -> str:
    """The paths to choose from. Of too many, vectors and nested sensors stand for their parts."""
    paths = list(islice(_numeric_paths(example), _MOST_LISTED + 1))
    if len(paths) > _MOST_LISTED:
        paths = [path for path in _numeric_paths(example, whole=True) if "covariance[" not in path]
    shown = paths[: 2 * _MOST_LISTED] + ["..."] * (len(paths) > 2 * _MOST_LISTED)
    return ", ".join(shown) or "it has none"


def _numeric_paths(value: Any, path: str = "", whole: bool = False) -> Iterator[str]:
    if isinstance(value, numbers.Real) or (whole and path and _converter(value)):
        yield path
    elif hasattr(value, "__len__") and not isinstance(value, (str, bytes)):
        for index, item in enumerate(value[:2]):
            yield from _numeric_paths(item, f"{path}[{index}]", whole)
    else:
        for name in _field_names(value):
            if name not in ("header", "layout"):
                yield from _numeric_paths(getattr(value, name), f"{path}.{name}".lstrip("."), whole)


def _range(message: Any) -> float:
    has_limits = message.max_range > message.min_range
    if has_limits and not message.min_range <= message.range <= message.max_range:
        return math.nan
    return float(message.range)


def _length(vector: Any) -> float:
    # An axis that the sensor lacks is NaN.
    axes = [axis for axis in (vector.x, vector.y, vector.z) if not math.isnan(axis)]
    return math.hypot(*axes) if axes else math.nan


_STANDARD: dict[str, Reader] = {
    "sensor_msgs/msg/Temperature": lambda message: float(message.temperature),
    "sensor_msgs/msg/Illuminance": lambda message: float(message.illuminance),
    "sensor_msgs/msg/FluidPressure": lambda message: float(message.fluid_pressure),
    "sensor_msgs/msg/RelativeHumidity": lambda message: float(message.relative_humidity),
    "sensor_msgs/msg/Range": _range,
    "sensor_msgs/msg/MagneticField": lambda message: _length(message.magnetic_field),
}
