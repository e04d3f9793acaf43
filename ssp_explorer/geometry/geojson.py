"""Read a survey's area from a GeoJSON file (RFC 7946)."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.geodesy import GeoArea

_MEMBERS = {"FeatureCollection": "features", "GeometryCollection": "geometries"}
_PASSED_OVER = ("Feature", "Point", "MultiPoint", "LineString", "MultiLineString")
_WGS84 = ("CRS84", ":4326", ":4979")


class _UnknownType(Exception):
    """An object's type is none of GeoJSON's."""


def read_geo_area(path: str) -> GeoArea:
    """The file's one polygon. A `ValueError` says what was expected of the file."""
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise ValueError(f"a file that can be read ({error.strerror})") from None
    except ValueError as error:
        raise ValueError(f"GeoJSON ({error})") from None
    try:
        system = document["crs"]["properties"]["name"] if document.get("crs") else _WGS84[0]
        in_degrees = system.upper().endswith(_WGS84)
        polygons = [[_ring(ring) for ring in rings] for rings in _polygons(document) if rings]
    except _UnknownType as error:
        raise ValueError(f"GeoJSON's own types, such as 'Polygon' (not '{error}')") from None
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise ValueError("GeoJSON whose polygons are rings of [longitude, latitude]") from None
    if not in_degrees:
        raise ValueError(f"coordinates in WGS 84 (the file is in {system})")
    if len(polygons) != 1:
        raise ValueError(
            f"one Polygon, with any keep-out zones as its holes (the file has {len(polygons)})"
        )
    outline, *holes = polygons[0]
    return GeoArea(outline, holes)


def _polygons(item: Any) -> Iterator[Any]:
    """Points and lines, such as a marker for the launch site, are passed over."""
    kind = item["type"]
    if kind == "Polygon":
        yield item["coordinates"]
    elif kind == "MultiPolygon":
        yield from item["coordinates"]
    elif kind == "Feature" and item["geometry"]:
        yield from _polygons(item["geometry"])
    elif kind in _MEMBERS:
        for member in item[_MEMBERS[kind]]:
            yield from _polygons(member)
    elif kind not in _PASSED_OVER:
        raise _UnknownType(kind)


def _ring(positions: Any) -> Floats:
    if not positions:
        raise ValueError
    return np.array([(latitude, longitude) for longitude, latitude, *_ in positions], dtype=float)
