from pathlib import Path

import numpy as np
import pytest
import yaml
from ros_rig import OUTPUTS
from std_msgs.msg import Header

from ssp_explorer.formats.map_server import value_range
from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.planning import Area
from ssp_explorer.ros.grids import decode_grid, encode_grid, encode_scale

GRID = MapGrid.covering(Area.from_flat([5e6, -2, 5e6 + 8, 1]), 8)


def publish(values):
    scale = encode_scale(Header(), {"mean": value_range(values)})
    return encode_grid(Header(), GRID, values), scale


@pytest.mark.parametrize("unit", [1e-5, 1.0, 1e5])
def test_values_come_back_within_half_a_level(unit):
    values = unit * np.random.default_rng(0).normal(100, 1, (3, 8))
    values[2, 1] = np.nan
    message, scale = publish(values)
    xs, ys, decoded = decode_grid(message, scale, "mean")
    np.testing.assert_allclose(decoded, values, atol=np.ptp(value_range(values)) / 194, rtol=1e-12)
    assert (xs[0], ys[0]) == (5e6 + 0.5, -1.5)
    assert message.data[2 * 8 + 1] == -1
    assert sorted(message.data)[1] == 1 and max(message.data) == 98


def test_a_constant_map_is_visible():
    message, scale = publish(np.full((3, 8), 7.0))
    assert set(message.data) == {1}
    assert (decode_grid(message, scale, "mean")[2] == 7).all()


def test_a_scale_from_another_moment_is_refused():
    message, scale = publish(np.zeros((3, 8)))
    scale.header.stamp.sec = 1
    with pytest.raises(ValueError, match="same stamp"):
        decode_grid(message, scale, "mean")


def test_rviz_shows_every_drawable_topic():
    config = yaml.safe_load((Path(__file__).parents[2] / "config/explorer.rviz").read_text())
    displays = config["Visualization Manager"]["Displays"]
    shown = {display["Topic"]["Value"] for display in displays if "Topic" in display}
    drawable = {*OUTPUTS, "cloud", "keepout_mask"} - {"scale"}
    assert shown == {f"ssp_explorer/{name}" for name in drawable}
    durabilities = {item["Topic"]["Durability Policy"] for item in displays if "Topic" in item}
    assert durabilities == {"Transient Local"}
