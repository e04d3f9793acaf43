"""Which topic and field of a bag is the measurement."""

from __future__ import annotations

from typing import NamedTuple

from ssp_explorer.formats.bag.decoding import FieldPath, Group
from ssp_explorer.formats.bag.file import Bag
from ssp_explorer.formats.bag.series import Series, measurements
from ssp_explorer.sensing.messages import Reader, is_standard, make_reader
from ssp_explorer.settings.field_path import FieldError, parse_path

_NUMBERS = ("float", "int", "uint")
# Packages in which no message is a lone reading, but for those that `is_standard` knows.
COMMON = (
    *("geometry_msgs/", "nav_msgs/", "sensor_msgs/", "tf/", "tf2_msgs/", "visualization_msgs/"),
    *("rcl_interfaces/", "rosgraph_msgs/", "diagnostic_msgs/", "rosbag2_interfaces/"),
)


class Sensor(NamedTuple):
    """`name` is the topic, with the field if one was named."""

    topic: str
    name: str
    read: Reader
    path: FieldPath  # of the field, if one was named

    def series(self, groups: list[Group]) -> Series:
        """Return the measurements in messages from the topic."""
        return measurements(groups, self.read, self.path)


def choose_sensor(bag: Bag, wanted: str, field: str) -> Sensor:
    """The measurement called `wanted`, as topic or topic.field, or else the only obvious one."""
    name, _, path = wanted.partition(".")
    if path and field and path != field:
        raise ValueError(f"'{wanted}' names a field, and so does --measurement-field: give one")
    field = path or field
    topic = bag.find(name) if name else _obvious(bag, field)
    if topic is None:
        raise ValueError(f"--topic: there are no messages on '{name}'. {bag.listing()}")
    _, example = bag.first(topic)
    try:
        read = make_reader(bag.types[topic], example, field)
    except FieldError as error:
        problem = f"'{field}' is not a number in {topic}" if field else f"{topic} needs a field"
        raise ValueError(f"{problem}: use --topic {topic}.FIELD, with {error}") from None
    if field:
        return Sensor(topic, f"{topic}.{field}", read, parse_path(field))
    return Sensor(topic, topic, read, ())


def _obvious(bag: Bag, field: str) -> str:
    if field:
        found = [topic for topic in bag.types if parse_path(field)[0] in bag.fields(topic)]
    else:
        found = [topic for topic in bag.types if _plain(bag, topic)]
    if len(found) == 1:
        return found[0]
    problem = f"{', '.join(sorted(found))} could each be" if found else "no topic is plainly"
    raise ValueError(
        f"{problem} the measurement: choose it with --topic TOPIC or --topic TOPIC.FIELD. "
        + bag.listing()
    )


def _plain(bag: Bag, topic: str) -> bool:
    """Whether a topic has a standard sensor's type, or one number and nothing else but text."""
    kind = bag.types[topic]
    if kind.startswith(COMMON):
        return is_standard(kind)
    rest = [f for f in bag.fields(topic).items() if f[1] not in ("string", "std_msgs/msg/Header")]
    # rosbags gives an empty message a field of its own.
    return len(rest) == 1 and rest[0][1].startswith(_NUMBERS) and "structure_" not in rest[0][0]
