"""Polylines: (k, 2) arrays of corners, in the order driven."""

from collections.abc import Callable

import numpy as np
from shapely.geometry import LineString

from ssp_explorer.arrays import Bools, Floats


def mileposts(route: Floats) -> Floats:
    """The distance along the route of each corner."""
    return np.append(0.0, np.cumsum(np.hypot(*np.diff(route, axis=0).T)))


def length_of(route: Floats) -> float:
    return float(mileposts(route)[-1])


def points_at(route: Floats, distances: Floats) -> Floats:
    """The points that far along the route."""
    posts = mileposts(route)
    return np.column_stack([np.interp(distances, posts, axis) for axis in route.T])


def resampled(route: Floats, step: float) -> Floats:
    """Evenly spaced points along the route, at most `step` apart, the start left out."""
    length = length_of(route)
    return points_at(route, np.linspace(0, length, max(int(np.ceil(length / step)), 1) + 1)[1:])


def split(route: Floats, distance: float) -> tuple[Floats, Floats]:
    """The route before and after that distance along it. Both hold the point in between."""
    cut = points_at(route, np.array([distance]))
    before = mileposts(route) < distance
    return np.vstack([route[:1], route[before][1:], cut]), np.vstack([cut, route[~before]])


def subdivided(route: Floats, longest: float) -> Floats:
    """The same line, with corners added until no leg is longer than `longest`."""
    posts = mileposts(route)
    counts = np.ceil(np.diff(posts) / longest).astype(int)
    steps = np.repeat(np.diff(posts) / np.maximum(counts, 1), counts)
    return points_at(route, np.append(0.0, np.cumsum(steps)))


def straightened(route: Floats, tolerance: float) -> Floats:
    """The route with as few corners as keep it within `tolerance` of itself."""
    if len(route) < 3:
        return route
    return np.array(LineString(route).simplify(tolerance, preserve_topology=False).coords)


def taut(route: Floats, clear: Callable[[Floats, Floats], Bools], lookahead: int) -> Floats:
    """The route, going from each corner straight to the last of the next ones that it sees.

    `clear` says which legs, from starts to ends, can be driven.
    """
    kept = [0]
    while kept[-1] < len(route) - 1:
        ahead = route[kept[-1] + 1 : kept[-1] + 1 + lookahead]
        seen = clear(np.tile(route[kept[-1]], (len(ahead), 1)), ahead)
        kept.append(kept[-1] + 1 + int(np.flatnonzero(seen).max(initial=0)))
    return route[kept]
