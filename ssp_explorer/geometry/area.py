"""The ground to be surveyed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry import Point, Polygon
from shapely.geometry.base import BaseGeometry
from shapely.ops import nearest_points, unary_union

from ssp_explorer.arrays import Bools, Floats, Grid, as_bounds, as_floats, as_points, inside

if shapely.__version__.startswith("1."):  # as on Ubuntu 22.04
    from shapely.vectorized import contains, touches

    def _covers(polygon: Polygon, points: Floats) -> Bools:
        covered = np.asarray(contains(polygon, *points.T))
        covered[~covered] = touches(polygon, *points[~covered].T)
        return covered

else:

    def _covers(polygon: Polygon, points: Floats) -> Bools:
        shapely.prepare(polygon)
        return np.asarray(shapely.intersects_xy(polygon, points))


def polygons(shape: BaseGeometry) -> list[Polygon]:
    """The separate parts of a shape that enclose ground."""
    return [part for part in getattr(shape, "geoms", [shape]) if part.area]


class Area:
    """A simple polygon, given as (n, 2) vertices in metres.

    If it has `parts`, only those are surveyed, and the rest of it is crossed to get between them.
    """

    def __init__(self, vertices: ArrayLike, parts: Sequence[Area] = ()) -> None:
        self.parts = tuple(parts)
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
        self._rectangle = bool(polygon.equals(polygon.envelope))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Area)
            and np.array_equal(self.vertices, other.vertices)
            and self.parts == other.parts
        )

    def __hash__(self) -> int:
        return hash(len(self.vertices))

    @classmethod
    def of(cls, polygon: Polygon, parts: Sequence[Area] = ()) -> Area:
        """The polygon's outline, without any holes."""
        return cls(np.array(polygon.exterior.coords), parts)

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
        """Which of the (n, 2) points lie inside or on the edge. A NaN lies outside."""
        places = as_points(points, finite=False)
        covered = inside(places, self.bounds)
        if not self._rectangle:
            # Threads share an area, but may not share a prepared polygon, so each call makes one.
            covered[covered] = _covers(Polygon(self.vertices), places[covered])
        return covered

    def surveyed(self, points: ArrayLike) -> Bools:
        """Which of the (n, 2) points lie on the ground that is surveyed."""
        return np.asarray(np.any([part.contains(points) for part in self.parts or [self]], axis=0))

    @property
    def polygon(self) -> Polygon:
        """The outline."""
        return Polygon(self.vertices)

    @property
    def ground(self) -> BaseGeometry:
        """The ground that is surveyed."""
        return unary_union([part.polygon for part in self.parts]) if self.parts else self.polygon

    def just_inside(self, point: Floats) -> Floats:
        """The nearest place to the point that is a hair's breadth inside the area."""
        inner = Polygon(self.vertices).buffer(-self.margin)
        return np.array(nearest_points(inner, Point(point))[0].coords[0])

    def depth(self, points: Floats) -> Floats:
        """The distance of each of (n, 2) points from the nearest edge."""
        # Shapely 1.8 would take one point at a time, which is too slow for the planner.
        edges = np.roll(self.vertices, -1, axis=0) - self.vertices
        offsets = points[:, None] - self.vertices
        along = ((offsets * edges).sum(axis=2) / (edges**2).sum(axis=1)).clip(0, 1)
        return np.asarray(np.linalg.norm(offsets - along[..., None] * edges, axis=2).min(axis=1))

    def lattice(self, spacing: float) -> Floats:
        """The centres, inside the area, of cells about `spacing` across that tile its bounds."""
        counts = np.maximum(np.round(np.diff(self.bounds)[:, 0] / spacing), 1).astype(int)
        xs, ys = (
            np.linspace(low, high, 2 * count + 1)[1::2]
            for (low, high), count in zip(self.bounds, counts, strict=True)
        )
        points = Grid(xs, ys).points
        return points[self.contains(points)]
