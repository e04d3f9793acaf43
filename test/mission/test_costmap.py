import math

import numpy as np
import pytest

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.geometry.workspace import AreaSource
from ssp_explorer.mission.backend import Backend
from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.futures import InlineExecutor
from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.mission.workspaces import Workspaces
from ssp_explorer.planning import Area
from ssp_explorer.settings import Settings

SOUND = {
    "data": np.zeros(6, np.int8),
    "width": 3,
    "height": 2,
    "resolution": 0.5,
    "pose": Transform(),
}


def turned(x, y, yaw, norm=1.0):
    return Transform((x, y, 0.0), (0.0, 0.0, norm * math.sin(yaw / 2), norm * math.cos(yaw / 2)))


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"width": 0}, "empty"),
        ({"height": 3}, "6 values for 3 x 3 cells"),
        ({"resolution": 0.0}, "resolution is 0"),
        ({"resolution": math.nan}, "resolution is nan"),
        ({"pose": turned(math.inf, 0, 0)}, "origin is not finite"),
        ({"pose": Transform(rotation=(1.0, 0.0, 0.0, 0.0))}, "upside down"),
        ({"data": np.full(6, -2, np.int8)}, "outside -1 to 100"),
    ],
)
def test_a_malformed_grid_is_named(fault, named):
    with pytest.raises(ValueError, match=named):
        Costmap.checked(**{**SOUND, **fault})


def test_the_origin_and_the_frame_both_turn_a_grid():
    grid = Costmap.checked(**{**SOUND, "pose": turned(1, 0, 0.3, norm=2)})
    frame = turned(10, 20, math.pi / 2)
    assert grid.moved(frame).origin == pytest.approx((10, 21, 0.3 + math.pi / 2))
    assert grid.moved(frame) == grid.moved(frame) != grid
    assert Costmap.checked(**{**SOUND, "pose": turned(1, 2, 0, norm=0)}).origin == (1, 2, 0)


def test_free_space_extends_the_area_until_one_is_given():
    def window(x):
        return Costmap(np.zeros((10, 10), np.int8), 1.0, (x, 0.0, 0.0))

    def chosen(x, settings=Settings()):  # noqa: B008
        return workspaces.choose(settings, RobotState(0, None, 0, costmap=window(x)))

    workspaces = Workspaces(None, {}, Backend(InlineExecutor()).free_space)
    assert chosen(0).area.bounds.tolist() == [[0, 10], [0, 10]]
    grown = chosen(6)
    assert (grown.area.bounds.tolist(), grown.source) == ([[0, 16], [0, 10]], AreaSource.OBSERVED)
    assert chosen(3) is grown
    assert chosen(9, Settings(area=[0, 0, 4, 4])).area == Area.from_flat([0, 0, 4, 4])
