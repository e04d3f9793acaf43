"""Mission Planner's polygons: a latitude and a longitude on each line."""

from __future__ import annotations

import re

import numpy as np

from ssp_explorer.geometry.geo_area import GeoArea

# Where the numbers are apart, a comma within one is a decimal mark.
_APART = re.compile(r"([-+]?\d+(?:[.,]\d+)?)[,;]?[\s;]+([-+]?\d+(?:[.,]\d+)?)", re.ASCII)
_JOINED = re.compile(r"([-+]?\d+\.\d+),([-+]?\d+\.\d+)", re.ASCII)
_LONGEST = 200  # characters of a line


def read(text: str, *, has_return_point: bool) -> GeoArea:
    """The polygon of a .poly file, or the fence that follows the return point of a .fen file."""
    places = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        pair = len(line) <= _LONGEST and (_APART.fullmatch(line) or _JOINED.fullmatch(line))
        if not pair:
            raise ValueError(
                "a QGroundControl plan, KML, KMZ, GeoJSON, or a Mission Planner polygon with a "
                f"latitude and a longitude on each line (line {number} is {line[:40]!r})"
            )
        places.append([float(degrees.replace(",", ".")) for degrees in pair.groups()])
    ring = np.reshape(places, (-1, 2))
    return GeoArea(fences=[ring[1:]]) if has_return_point else GeoArea([ring])
