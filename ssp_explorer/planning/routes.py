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


def turning_of(route: Floats, heading: float | None = None) -> float:
    """The radians turned along the route, by a robot that faces `heading` before it."""
    return float(turned_by(route, heading)[-1])


def turned_by(route: Floats, heading: float | None = None) -> Floats:
    """The radians that have been turned on reaching each corner."""
    steps = np.diff(route, axis=0) @ np.array([1, 1j])
    moves, turns = np.flatnonzero(np.abs(steps) > 1e-9), np.zeros(max(len(route), 1))
    steps = steps[moves]
    before = np.append(steps[:1] if heading is None else np.exp(1j * heading), steps)[: len(steps)]
    turns[moves + 1] = np.abs(np.angle(steps * before.conj()))
    return np.cumsum(turns)


def final_heading(route: Floats, heading: float | None = None) -> float | None:
    """The direction of the last leg, or `heading` if the route goes nowhere."""
    steps = np.diff(route, axis=0) @ np.array([1, 1j])
    moves = steps[np.abs(steps) > 1e-9]
    return float(np.angle(moves[-1])) if len(moves) else heading


def headings_at(route: Floats, distances: Floats) -> Floats:
    """The direction of the route, that far along it."""
    legs = np.searchsorted(mileposts(route)[1:-1], distances)
    return np.asarray(np.angle(np.diff(route, axis=0)[legs] @ np.array([1, 1j])))


def distances_to(route: Floats, points: Floats) -> Floats:
    """How far each of the (n, 2) points is from the route."""
    return np.asarray(_gaps(route, points).min(axis=1))


def _gaps(route: Floats, points: Floats) -> Floats:
    """(n, k) distances from each point to the leg that begins at each corner."""
    steps, offsets = np.diff(route, axis=0, append=route[-1:]), points[:, None] - route
    along = ((offsets * steps).sum(axis=2) / ((steps**2).sum(axis=1) + 1e-300)).clip(0, 1)
    return np.asarray(np.linalg.norm(offsets - along[..., None] * steps, axis=2))


def driven_to(route: Floats, position: Floats) -> Floats:
    """The corners of a route up to the leg that a robot at `position` is on, and then that."""
    if len(route) < 3:
        return np.vstack([route[:1] if len(route) else position, position])
    gaps = _gaps(route, position[None])[0, :-1]
    last = np.flatnonzero(gaps <= gaps.min() + 1e-9)[-1]
    return np.vstack([route[: last + 1], position])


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
