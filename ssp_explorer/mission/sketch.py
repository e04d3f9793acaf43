"""A shape that an operator clicks, corner by corner."""

from __future__ import annotations

import math

import numpy as np

from ssp_explorer.arrays import Point
from ssp_explorer.geometry.area import Area

_DECIMALS = 3  # of a metre, so that the parameter can be read
_NEAR = 0.1, 1 / 3  # of the shape's length and of its width, at most


class Sketch:
    """The corners so far. A click within `reach` of the first closes the shape."""

    def __init__(self) -> None:
        self.corners: tuple[Point, ...] = ()

    @property
    def reach(self) -> float:
        """In metres. It follows the shape's size, since the viewer's zoom is unknown."""
        if len(self.corners) < 2:
            return 0.0
        offsets = np.subtract(self.corners, np.mean(self.corners, axis=0))
        length, width = np.ptp(offsets @ np.linalg.svd(offsets)[2].T, axis=0).tolist()
        if len(self.corners) == 2:  # The next corner may be that of a narrow triangle.
            return float(_NEAR[0] * _NEAR[1] * length)
        return float(min(_NEAR[0] * length, _NEAR[1] * width))

    def click(self, point: Point) -> Area | None:
        """Add a corner, or close the shape and return it.

        A shape that cannot be an area is dropped, with a `ValueError` that says why.
        """
        if not all(map(math.isfinite, point)):
            raise ValueError(f"the click at {point} is no place")
        corner, corners = (round(point[0], _DECIMALS), round(point[1], _DECIMALS)), self.corners
        if corners and corner == corners[-1]:  # a double click
            return None
        if not corners or math.dist(corner, corners[0]) > self.reach:
            self.corners += (corner,)
            return None
        self.corners = ()
        if len(corners) < 3:
            raise ValueError("it has only two corners")
        try:
            return Area(corners)
        except ValueError:
            raise ValueError("it crosses itself or encloses no ground") from None
