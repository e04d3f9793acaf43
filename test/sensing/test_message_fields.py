import math
from dataclasses import make_dataclass

import numpy as np
import pytest

from ssp_explorer.sensing.messages import make_reader, stamp_of
from ssp_explorer.settings.field_path import FieldError, parse_path


def message(**fields):
    """A dataclass, as rosbags makes them."""
    return make_dataclass("Message", fields)(**fields)


def header(sec, nanosec):
    return message(stamp=message(sec=sec, nanosec=nanosec), frame_id="base_link")


def read(type_name, example, path=""):
    return make_reader(type_name, example, path)(example)


@pytest.mark.parametrize("path", ["probes[1].ppm", "probes.1.ppm"])
def test_a_path_walks_fields_and_arrays(path):
    assert read("x/msg/Gas", message(probes=[message(ppm=1), message(ppm=7)]), path) == 7.0


@pytest.mark.parametrize("path", ["", ".a", "a.", "a[", "a[-1]", "a b", "__class__"])
def test_a_malformed_path_is_refused(path):
    with pytest.raises(FieldError, match="dotted path"):
        parse_path(path)


def test_a_lone_number_needs_no_path():
    example = message(header=header(1, 0), name="probe", level=np.int16(-61), LIMIT=3)
    assert read("x/msg/Signal", example) == -61.0


@pytest.mark.parametrize("path", ["", "missing", "name", "vector", "vector.x[0]"])
def test_an_unusable_path_lists_the_numeric_fields(path):
    example = message(header=header(1, 0), name="7", vector=message(x=1.0, y=2.0))
    with pytest.raises(FieldError, match=r"x/msg/Wind \(vector.x, vector.y\)"):
        make_reader("x/msg/Wind", example, path)


def test_a_short_array_is_one_bad_reading_and_not_a_bad_path():
    reader = make_reader("x/msg/Array", message(data=np.zeros(0)), "data[1]")
    assert math.isnan(reader(message(data=np.zeros(1))))
    assert reader(message(data=np.array([1, 2], np.float32))) == 2.0


def test_a_path_overrides_the_standard_field():
    example = message(temperature=20.0, variance=0.5)
    assert read("sensor_msgs/msg/Temperature", example) == 20.0
    assert read("sensor_msgs/msg/Temperature", example, "variance") == 0.5


@pytest.mark.parametrize(("distance", "valid"), [(1.0, True), (0.1, False), (math.inf, False)])
def test_a_range_must_be_within_its_limits(distance, valid):
    example = message(range=distance, min_range=0.2, max_range=4.0)
    assert math.isfinite(read("sensor_msgs/msg/Range", example)) == valid


def test_magnetic_strength_skips_missing_axes():
    example = message(magnetic_field=message(x=3.0, y=4.0, z=math.nan))
    assert read("sensor_msgs/msg/MagneticField", example) == 5.0


def test_a_zero_or_missing_stamp_is_none():
    assert stamp_of(message(header=header(2, 500_000_000))) == 2.5
    assert stamp_of(message(header=header(0, 0))) is None
    assert stamp_of(message(data=1.0)) is None
