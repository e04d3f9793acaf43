"""The ground to be surveyed."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from shapely.geometry import Point, Polygon
from shapely.ops import nearest_points

from ssp_explorer.arrays import Bools, Floats, Grid, as_bounds, as_floats, as_points


class Area:
    """A simple polygon, given as (n, 2) vertices in metres."""

    def __init__(self, vertices: ArrayLike) -> None:
        corners = as_points(vertices, "an area's corners")
        self.vertices = corners[(corners != np.roll(corners, -1, axis=0)).any(axis=1)]
        polygon = Polygon(self.vertices if len(self.vertices) > 2 else None)
        if not polygon.is_valid or polygon.area <= 1e-9 * polygon.length**2:
            raise ValueError(
                f"an area must enclose ground without crossing itself, got {corners.tolist()}"
            )
        self.side = float(np.sqrt(polygon.area))
        self.margin = 1e-3 * polygon.area / polygon.length  # a hair's breadth
        self.convex = bool(polygon.convex_hull.area <= polygon.area * (1 + 1e-9))
        self.bounds = np.column_stack([corners.min(axis=0), corners.max(axis=0)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Area) and np.array_equal(self.vertices, other.vertices)

    def __hash__(self) -> int:
        return hash(len(self.vertices))

    @classmethod
    def from_bounds(cls, bounds: ArrayLike) -> Area:
        """The rectangle [(x_min, x_max), (y_min, y_max)]."""
        (left, right), (bottom, top) = as_bounds(bounds)
        return cls([(left, bottom), (right, bottom), (right, top), (left, top)])

    @classmethod
    def from_flat(cls, numbers: ArrayLike) -> Area:
        """From x_min, y_min, x_max, y_max, or from a polygon's x, y pairs."""
        flat = as_floats(numbers, "an area").ravel()
        if len(flat) == 4 and (flat[:2] < flat[2:]).all():
            return cls.from_bounds(flat.reshape(2, 2).T)
        if len(flat) < 6 or len(flat) % 2:
            raise ValueError(
                "expected x_min, y_min, x_max, y_max with each minimum below its maximum, or "
                f"three or more x, y pairs, got {flat.tolist()}"
            )
        return cls(flat.reshape(-1, 2))

    def contains(self, points: ArrayLike) -> Bools:
        """Which of the (n, 2) points lie inside or on the edge."""
        places = as_points(points, finite=False)
        # Plain numbers are far quicker for the one point that the node asks of each tick.
        x, y = places[0].tolist() if len(places) == 1 else places.T
        within, on_edge, corners = False, False, self.vertices.tolist()
        for (x0, y0), (x1, y1) in pairwise(corners + corners[:1]):
            left = (x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)
            within ^= ((y0 > y) != (y1 > y)) & (left * (y1 - y0) > 0)
            on_edge |= (left == 0) & ((x - x0) * (x - x1) <= 0) & ((y - y0) * (y - y1) <= 0)
        return np.atleast_1d(within | on_edge)

    def just_inside(self, point: Floats) -> Floats:
        """The nearest place to the point that is a hair's breadth inside the area."""
        inner = Polygon(self.vertices).buffer(-self.margin)
        return np.array(nearest_points(inner, Point(point))[0].coords[0])

    def depth(self, points: Floats) -> Floats:
        """The distance of each of (n, 2) points from the nearest edge."""
        edges = np.roll(self.vertices, -1, axis=0) - self.vertices
        offsets = points[:, None] - self.vertices
        shares = ((offsets * edges).sum(axis=2) / (edges**2).sum(axis=1)).clip(0, 1)
        return np.asarray(np.linalg.norm(offsets - shares[..., None] * edges, axis=2).min(axis=1))

    def lattice(self, spacing: float) -> Floats:
        """The centres, inside the area, of cells about `spacing` across that tile its bounds."""
        counts = np.maximum(np.round(np.diff(self.bounds)[:, 0] / spacing), 1).astype(int)
        xs, ys = (
            np.linspace(low, high, 2 * count + 1)[1::2]
            for (low, high), count in zip(self.bounds, counts, strict=True)
        )
        points = Grid(xs, ys).points
        return points[self.contains(points)]
