"""Regular first guesses for open ground, in which a second pass runs between the first's lines."""

from collections.abc import Iterator

import numpy as np
from shapely.geometry import LineString, Polygon

from ssp_explorer.arrays import Floats
from ssp_explorer.planning.area import Area
from ssp_explorer.planning.routes import length_of, split

MOST_LINES = 80


def patterns(area: Area, start: Floats, length: float, passes: int) -> Iterator[Floats]:
    """Lanes and spirals from `start`, each about `length` long, in one or two passes."""
    gap, corners = area.side**2 / length, area.vertices
    edges = np.roll(corners, -1, axis=0) - corners
    along = edges[np.linalg.norm(edges, axis=1).argmax()]
    along = along / np.linalg.norm(along)
    for frame in (np.array([along, [-along[1], along[0]]]), np.array([[-along[1], along[0]], along])):
        turned = corners @ frame.T
        for count in _counts(np.ptp(turned[:, 1]) / gap):
            yield _lanes(turned, start @ frame.T, count, passes) @ frame
    polygon, reach = Polygon(corners), _inradius(area)
    for halves in _counts(2 * reach / gap):
        for first in range(passes):
            yield _spiral(polygon, start, 2 * reach / halves, halves, passes, first)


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


def _spiral(polygon: Polygon, start: Floats, gap: float, halves: int, passes: int, first: int) -> Floats:
    """Rings `gap` apart: inwards along every one, or along every other one and out between them."""
    rings = list(range((halves + 1) // 2))
    if passes == 2:
        rings = rings[first::2] + rings[1 - first :: 2][::-1]
    route = start[None]
    for ring in rings:
        depth = min(ring + 0.5, halves / 2 - 0.05) * gap
        corners = np.array(polygon.buffer(-depth, join_style=2).exterior.coords)[:-1]
        corners = np.roll(corners, -np.linalg.norm(corners - route[-1], axis=1).argmin(), axis=0)
        loop = np.vstack([corners, corners[:1]])
        whole = length_of(loop)
        # The step to the next ring covers the end of this one. The last may be a mere line.
        kept = whole / 2 if 2 * ring + 1 == halves else max(whole - passes * gap, whole / 2)
        route = np.vstack([route, split(loop, kept)[0]])
    return route
