"""Where the robot may drive. Every leg is checked here, against the exact polygons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from shapely.geometry import LineString, Point, Polygon
from shapely.prepared import PreparedGeometry, prep

from ssp_explorer.arrays import Bools, Floats, as_points
from ssp_explorer.geometry.area import Area

ROUNDING = 1e-7  # metres; places on a leg that are closer than this are one place


class AreaSource(Enum):
    """Where an area comes from."""

    GIVEN = "given"
    OBSERVED = "observed"  # It bounds the free space that costmaps have shown, and may grow.


@dataclass(frozen=True)
class Workspace:
    """An area and its keep-out zones, whose edges may be touched.

    `clearance` is the metres that a planner keeps from the zones and from obstacles.
    """

    area: Area
    zones: Sequence[Area] = ()
    clearance: float = 0.0
    source: AreaSource = AreaSource.GIVEN

    def __post_init__(self) -> None:
        object.__setattr__(self, "zones", tuple(self.zones))

    def contains(self, point: Floats) -> bool:
        """Whether the point is in the area and in no zone."""
        place = Point(point)
        return self._area.covers(place) and not any(zone.contains(place) for zone in self._zones)

    def trespass(self, point: ArrayLike) -> tuple[float, float]:
        """The metres by which the point is outside the area, and inside a zone."""
        place = Point(np.asarray(point))
        depths = [
            zone.context.exterior.distance(place) for zone in self._zones if zone.contains(place)
        ]
        outside = 0.0 if self._area.covers(place) else self._area.context.distance(place)
        return outside, max(depths, default=0.0)

    def allows(self, starts: ArrayLike, ends: ArrayLike) -> Bools:
        """Which straight legs enter no zone and never leave the area.

        A leg that starts outside the area may come in, or stay outside. One that starts in a zone
        may leave it, but may not come back or enter another. Both arguments are (n, 2), or one
        point that all the legs share.
        """
        pairs = zip(*np.broadcast_arrays(as_points(starts, "starts"), as_points(ends, "ends")))
        legs = (LineString(pair) for pair in pairs)
        return np.array([not leg.length or self._allowed(leg) for leg in legs], dtype=bool)

    def first_entry(self, path: ArrayLike) -> float | None:
        """The metres along (k, 2) corners at which they first enter a zone, or None.

        A zone that the path starts in counts only once the path has left it.
        """
        corners = as_points(path, "path")
        if len(corners) < 2:
            return None
        whole = LineString(corners)
        if zones := [zone for zone in self._zones if zone.intersects(whole)]:
            before = 0.0
            for leg in map(LineString, pairwise(corners)):
                if entries := _entries(leg, zones):
                    return float(before + min(entries))
                before += leg.length
        return None

    @cached_property
    def _area(self) -> PreparedGeometry[Polygon]:
        return prep(Polygon(self.area.vertices))

    @cached_property
    def _zones(self) -> list[PreparedGeometry[Polygon]]:
        return [prep(Polygon(zone.vertices)) for zone in self.zones]

    def _allowed(self, leg: LineString) -> bool:
        return (self._area.covers(leg) or self._from_outside(leg)) and not _entries(
            leg, self._zones
        )

    def _from_outside(self, leg: LineString) -> bool:
        """Whether the leg starts outside the area, and stays in it if it comes in."""
        return not self._area.covers(Point(leg.coords[0])) and all(
            end > leg.length - ROUNDING for _, end in _stretches(leg, self._area)
        )


def _entries(leg: LineString, zones: list[PreparedGeometry[Polygon]]) -> list[float]:
    """The metres along a straight leg at which it goes into one of the zones."""
    entries: list[float] = []
    for zone in zones:
        if zone.intersects(leg) and not zone.touches(leg):
            leaving = zone.contains(Point(leg.coords[0]))
            starts = (start for start, _ in _stretches(leg, zone))
            entries += [start for start in starts if not (leaving and start < ROUNDING)]
    return entries


def _stretches(leg: LineString, polygon: PreparedGeometry[Polygon]) -> list[Floats]:
    """Where each unbroken stretch of a straight leg in the polygon starts and ends, in metres."""
    shared, origin = leg.intersection(polygon.context), np.array(leg.coords[0])
    lines = [part for part in getattr(shared, "geoms", [shared]) if part.length]
    ends = (np.sort(np.linalg.norm(np.array(line.coords) - origin, axis=1)) for line in lines)
    stretches: list[Floats] = []
    for stretch in sorted((posts[[0, -1]] for posts in ends), key=min):
        if stretches and stretch[0] - stretches[-1][1] < ROUNDING:
            stretches[-1][1] = stretch[1]
        else:
            stretches.append(stretch)
    return stretches
