"""Regular first guesses, in which a second pass runs between the first's lines."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from shapely.geometry import JOIN_STYLE, LineString, Polygon

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.geometry.area import Area, polygons
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.routes import length_of, split, straightened, subdivided

MOST_LINES = 80
OPEN_ENOUGH = 0.7  # the side of the ground over that of its hull, below which lanes are no use
DETOURS = 1.12  # by how much obstacles lengthen a pattern
MOST_DETOURS = 24  # past which a tour does better
LANE_STEP = 0.02  # sides between the points at which a lane is tested for obstacles


def lanes(
    ground: Ground, start: Floats, length: float, passes: int, direction: Floats | None = None
) -> Iterator[Floats]:
    """Lanes from `start`, about `length` long in all, in one or two passes.

    They run along the unit vector `direction`, or else along and across the area's longest edge.
    """
    area = Area(np.array(Polygon(ground.area.vertices).convex_hull.boundary.coords))
    if ground.side < OPEN_ENOUGH * area.side:
        return
    gap, corners = ground.side**2 / length * (1 if ground.open else DETOURS), area.vertices
    for east, north in edge_directions(area) if direction is None else [direction]:
        frame = np.array([[east, north], [-north, east]])
        turned = corners @ frame.T
        for count in _counts(np.ptp(turned[:, 1]) / gap):
            route = _lanes(turned, start @ frame.T, count, passes) @ frame
            if ground.open or (~_free_stretches(route, ground)[1]).sum() <= MOST_DETOURS:
                yield detoured(route, ground)


def edge_directions(area: Area) -> Floats:
    """Unit vectors along and across the area's longest edge."""
    edges = np.roll(area.vertices, -1, axis=0) - area.vertices
    x, y = edges[np.linalg.norm(edges, axis=1).argmax()] / np.linalg.norm(edges, axis=1).max()
    return np.array([(x, y), (-y, x)])


def spirals(ground: Ground, start: Floats, length: float, passes: int) -> Iterator[Floats]:
    """Spirals from `start`, about `length` long, in one or two passes. They need open ground."""
    if ground.open:
        polygon, reach = Polygon(ground.area.vertices), _inradius(ground.area)
        for halves in _counts(2 * reach * length / ground.side**2):
            for first in range(passes):
                yield _spiral(polygon, start, 2 * reach / halves, halves, passes, first)


def detoured(route: Floats, ground: Ground) -> Floats:
    """The free stretches of `route` after its first leg, joined by the shortest ways."""
    if ground.open:
        return route
    points, clear = _free_stretches(route, ground)
    parts = [
        end[None] if straight else ground.path(start, end)[1:]
        for (start, end), straight in zip(pairwise(points), clear)
    ]
    return straightened(np.vstack([points[0], *parts]), 1e-9 * ground.side)


def _free_stretches(route: Floats, ground: Ground) -> tuple[Floats, Bools]:
    """The start and the free points along the route, and which steps between them are clear."""
    points = subdivided(route[1:], LANE_STEP * ground.side)
    points = np.vstack([route[0], points[ground.free(points)]])
    return points, ground.clear(points[:-1], points[1:])


def _counts(ideal: float) -> set[int]:
    return {int(np.clip(count, 1, MOST_LINES)) for count in (ideal - 0.5, ideal + 0.5)}


def _lanes(corners: Floats, start: Floats, count: int, passes: int) -> Floats:
    """Lanes along x, from the side nearer the start."""
    (left, bottom), (right, top) = corners.min(axis=0), corners.max(axis=0)
    gap = (top - bottom) / count
    ys = bottom + gap * (np.arange(count) + 0.5)
    ys = ys if start[1] - bottom < top - start[1] else ys[::-1]
    route, polygon = [start], Polygon(corners)
    for y in ys if passes == 1 or count == 1 else [*ys[1::2], *ys[::2][::-1]]:
        low, _, high, _ = polygon.intersection(LineString([(left, y), (right, y)])).bounds
        inset = min(gap / 2, (high - low) / 4)
        ends = np.array([(low + inset, y), (high - inset, y)])
        route += list(ends if route[-1][0] < (left + right) / 2 else ends[::-1])
    return np.array(route)


def _inradius(area: Area) -> float:
    polygon, low, high = Polygon(area.vertices), 0.0, area.side
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (low, middle) if polygon.buffer(-middle).is_empty else (middle, high)
    return low


def _spiral(
    polygon: Polygon, start: Floats, gap: float, halves: int, passes: int, first: int
) -> Floats:
    """Rings `gap` apart: inwards along every one, or along every other one and out between them."""
    rings = list(range((halves + 1) // 2))
    if passes == 2:
        rings = rings[first::2] + rings[1 - first :: 2][::-1]
    route = start[None]
    for ring in rings:
        depth = min(ring + 0.5, halves / 2 - 0.05) * gap
        inner = polygons(polygon.buffer(-depth, join_style=JOIN_STYLE.mitre))[0]
        corners = np.array(inner.exterior.coords)[:-1]
        corners = np.roll(corners, -np.linalg.norm(corners - route[-1], axis=1).argmin(), axis=0)
        loop = np.vstack([corners, corners[:1]])
        whole = length_of(loop)
        # The step to the next ring covers the end of this one. The last may be a mere line.
        kept = whole / 2 if 2 * ring + 1 == halves else max(whole - passes * gap, whole / 2)
        route = np.vstack([route, split(loop, kept)[0]])
    return route
