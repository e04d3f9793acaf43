"""GeoJSON (RFC 7946): read a survey's area, and write polygons."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from shapely.affinity import translate
from shapely.geometry import MultiPolygon, Polygon, box, mapping
from shapely.geometry.polygon import orient

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.area import polygons
from ssp_explorer.geometry.geodesy import Datum, GeoArea

_MEMBERS = {"FeatureCollection": "features", "GeometryCollection": "geometries"}
_PASSED_OVER = ("Feature", "Point", "MultiPoint", "LineString", "MultiLineString")
_WGS84 = ("CRS84", ":4326", ":4979")
_LOCAL = 'LOCAL_CS["Local frame",UNIT["metre",1]]'
_DECIMALS = 9  # of a degree, which is 0.1 mm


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
        found = [[_ring(ring) for ring in rings] for rings in _polygons(document) if rings]
    except _UnknownType as error:
        raise ValueError(f"GeoJSON's own types, such as 'Polygon' (not '{error}')") from None
    except (AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise ValueError("GeoJSON whose polygons are rings of [longitude, latitude]") from None
    if not in_degrees:
        raise ValueError(f"coordinates in WGS 84 (the file is in {system})")
    if len(found) != 1:
        raise ValueError(
            f"one Polygon, with any keep-out zones as its holes (the file has {len(found)})"
        )
    outline, *holes = found[0]
    return GeoArea(outline, holes)


def write_polygons(
    shape: MultiPolygon, datum: Datum | None, path: Path, about: Mapping[str, object]
) -> None:
    """Write a feature for each polygon, the largest first, and what is known `about` them all.

    The shape is in metres. Without a `datum` the file is too, and its `crs` says so.
    """
    units = "degrees (WGS 84)" if datum else "metres"
    features = [
        {
            "type": "Feature",
            "properties": {"area_m2": patch.area, "coordinate_units": units},
            "geometry": mapping(_in_degrees(patch, datum) if datum else orient(patch)),
        }
        for patch in sorted(shape.geoms, key=lambda patch: -patch.area)
    ]
    local = {} if datum else {"crs": {"type": "name", "properties": {"name": _LOCAL}}}
    document = {"type": "FeatureCollection", **local, "coordinate_units": units, **about}
    text = json.dumps({**document, "features": features}, allow_nan=False, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")


def _in_degrees(patch: Polygon, datum: Datum) -> Polygon | MultiPolygon:
    """The polygon as longitudes and latitudes, cut in two if it crosses the antimeridian."""

    def ring(corners: Any) -> Floats:
        latitudes, longitudes = datum.to_degrees(np.array(corners.coords)).T
        longitudes += 360 * np.round((datum.longitude - longitudes) / 360)
        return np.column_stack([longitudes, latitudes]).round(_DECIMALS)

    whole = Polygon(ring(patch.exterior), [ring(hole) for hole in patch.interiors]).buffer(0)
    sides = (
        translate(whole, turn).intersection(box(-180, -90, 180, 90)) for turn in (0, 360, -360)
    )
    parts = [orient(part) for side in sides for part in polygons(side)]
    return parts[0] if len(parts) == 1 else MultiPolygon(parts)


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
