"""Tells the parts from the zones, in formats that have only polygons with names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from shapely.geometry import Polygon

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.geo_area import GeoArea, centre_of, in_metres

_ZONE = re.compile(r"(?<![a-z])(keep[\W_]?out|no[\W_]?go|no[\W_]?fly|exclusion)(?![a-z])", re.I)


class Drawn(NamedTuple):
    """A polygon's outline and then its holes, as (n, 2) latitudes and longitudes."""

    name: str
    rings: Sequence[Floats]


def area_of(drawn: Sequence[Drawn]) -> GeoArea:
    """Zones are the holes, the polygons that are named so, and those drawn inside another."""
    zones = [shape.rings[0] for shape in drawn if _ZONE.search(shape.name)]
    others = [shape.rings for shape in drawn if not _ZONE.search(shape.name)]
    if not drawn:
        raise ValueError("a polygon (the file has none, and points and lines are passed over)")
    centre = centre_of([ring for shape in drawn for ring in shape.rings])
    shapes = [[in_metres(ring, centre).vertices for ring in rings] for rings in others]
    grounds = [Polygon(outline, holes).buffer(0) for outline, *holes in shapes]
    parts = []
    for (outline, *holes), ground in zip(others, grounds, strict=True):
        if any(other.area > 1.001 * ground.area and other.covers(ground) for other in grounds):
            zones.append(outline)
        else:
            parts.append(outline)
            zones += holes
    return GeoArea(parts, zones)
