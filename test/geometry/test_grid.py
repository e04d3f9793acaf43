import numpy as np
import pytest
from shapely.geometry import Polygon, box

from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.grid import MapGrid, filled

CONCAVE = Area([(1.2, -3), (28.7, 4.1), (12.3, 9.9), (33, 18.2), (2.4, 16.6)])
SLIVER = Area([(0.31, 0.43), (27.7, 17.2), (27.7, 17.25)])


def test_filling_agrees_with_the_polygon():
    grid = MapGrid((0, 0), 1, 30, 20)
    np.testing.assert_array_equal(filled(CONCAVE.vertices, (20, 30)), grid.within(CONCAVE))


@pytest.mark.parametrize("area", [CONCAVE, SLIVER])
def test_the_touched_cells_are_those_that_overlap_the_polygon(area):
    grid, polygon = MapGrid((-1.03, 0.57), 2, 16, 9), Polygon(area.vertices)
    slow = [polygon.intersects(box(x - 1, y - 1, x + 1, y + 1)) for x, y in grid.centres]
    assert grid.touched_by(area).ravel().tolist() == slow
