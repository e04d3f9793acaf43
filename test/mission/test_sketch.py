import math

import pytest

from ssp_explorer.mission.sketch import Sketch


@pytest.mark.parametrize(("length", "width"), [(2, 2), (20, 10), (100, 3), (3, 100), (4e3, 2e3)])
def test_a_click_near_the_first_corner_closes_a_shape_of_any_size(length, width):
    sketch, corners = Sketch(), [[0, 0], [length, 0], [length, width], [0, width]]
    assert not any(sketch.click(corner) for corner in corners for _ in range(2))
    miss = 0.05 * min(length, width)
    assert sketch.click((miss, -miss)).vertices.tolist() == corners and not sketch.corners


@pytest.mark.parametrize(
    ("corners", "reason"),
    [
        ([(0, 0), (9, 9), (9, 0), (0, 9)], "crosses itself"),
        ([(0, 0), (4, 0), (9, 0)], "no ground"),
        ([(0, 0), (9, 9)], "two corners"),
    ],
)
def test_a_shape_that_is_no_area_is_refused_and_dropped(corners, reason):
    sketch = Sketch()
    for corner in corners:
        sketch.click(corner)
    with pytest.raises(ValueError, match="no place"):
        sketch.click((math.nan, 0))
    with pytest.raises(ValueError, match=reason):
        sketch.click((0, 0))
    assert not sketch.corners
