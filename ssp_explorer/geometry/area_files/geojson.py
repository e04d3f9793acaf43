"""The polygons of GeoJSON (RFC 7946)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.area_files.drawing import Drawn, area_of
from ssp_explorer.geometry.geo_area import GeoArea

_MEMBERS = {"FeatureCollection": "features", "GeometryCollection": "geometries"}
_PASSED_OVER = ("Feature", "Point", "MultiPoint", "LineString", "MultiLineString")
_WGS84 = ("CRS84", ":4326", ":4979")


class _UnknownType(Exception):
    """An object's type is none of GeoJSON's."""


def read(document: Any) -> GeoArea:
    """The area in a parsed file."""
    try:
        system = document["crs"]["properties"]["name"] if document.get("crs") else _WGS84[0]
        in_degrees = system.upper().endswith(_WGS84)
        drawn = [shape for shape in _polygons(document, "") if shape.rings]
    except _UnknownType as error:
        raise ValueError(f"GeoJSON's own types, such as 'Polygon' (not '{error}')") from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise ValueError("GeoJSON whose polygons are rings of [longitude, latitude]") from None
    if not in_degrees:
        raise ValueError(f"coordinates in WGS 84 (the file is in {system})")
    return area_of(drawn)


def _polygons(item: Any, name: str) -> Iterator[Drawn]:
    """Points and lines, such as a marker for the launch site, are passed over."""
    kind = item["type"]
    if kind in ("Polygon", "MultiPolygon"):
        for rings in [item["coordinates"]] if kind == "Polygon" else item["coordinates"]:
            yield Drawn(name, [_ring(ring) for ring in rings])
    elif kind == "Feature" and item["geometry"]:
        properties = {key.lower(): value for key, value in (item.get("properties") or {}).items()}
        yield from _polygons(item["geometry"], str(properties.get("name", "")))
    elif kind in _MEMBERS:
        for member in item[_MEMBERS[kind]]:
            yield from _polygons(member, name)
    elif kind not in _PASSED_OVER:
        raise _UnknownType(kind)


def _ring(positions: Any) -> Floats:
    if not positions:
        raise ValueError
    return np.array([(latitude, longitude) for longitude, latitude, *_ in positions], dtype=float)
