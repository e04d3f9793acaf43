import numpy as np
import pytest

from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.plausibility import mistake_in_units
from ssp_explorer.planning import Area

OPEN = Costmap(np.zeros((100, 200), np.int8), 0.1)
ROOM = Costmap(np.pad(np.zeros((98, 198), np.int8), 1, constant_values=100), 0.1)


@pytest.mark.parametrize(
    ("area", "position", "costmap", "mistake"),
    [
        ([43.47, -80.54, 43.471, -80.539], (0, 0), None, "degrees"),
        ([5.6, -0.2, 5.9, 0.1], (0, 0), None, "degrees"),
        ([5.6, -0.2, 5.601, -0.199], (5.6, -0.2), None, "degrees"),
        ([0, 0, 2000, 1000], (1, 1), OPEN, "centimetres"),
        ([0, 0, 2000, 1000], (10, 5), ROOM, "centimetres"),
        ([0, 0, 2000, 1000], (10, 5), OPEN, None),  # a rolling costmap outdoors
        ([0, 0, 2000, 1000], (1, 1), None, None),
        ([0, 0, 100, 100], (1, 1), ROOM, None),  # a map that has yet to grow
        ([0, 0, 0.8, 0.6], (0.1, 0.1), None, None),  # a table
    ],
)
def test_an_area_in_other_units_is_told_from_an_unusual_one(area, position, costmap, mistake):
    found = mistake_in_units(Area.from_flat(area), position, costmap)
    assert f"looks like {mistake}" in found if mistake else found is None
