"""The fences and the survey polygons of a QGroundControl plan."""

from __future__ import annotations

from typing import Any

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.geo_area import MOST_POLYGONS, GeoArea, Station
from ssp_explorer.geometry.geodesy import WIDEST, Datum

CORNERS = 48  # of the polygon that stands for a circle


def read(plan: dict[str, Any]) -> GeoArea:
    """The area in a parsed file."""
    if plan["fileType"] != "Plan":
        raise ValueError(f"a QGroundControl plan (the file is a {str(plan['fileType'])[:40]!r})")
    try:
        fence, mission = plan.get("geoFence") or {}, plan.get("mission") or {}
        shapes = [(_inclusion(item), _ring(item["polygon"])) for item in fence.get("polygons", ())]
        circles = fence.get("circles", [])[: MOST_POLYGONS + 1]  # One more is refused.
        shapes += [(_inclusion(item), _circle(item)) for item in circles]
        if fence.get("polygon"):  # version 1 of the fence
            shapes.append((True, _ring(fence["polygon"])))
        items = mission.get("items", ())
        parts = [_ring(it["polygon"]) for it in items if it.get("complexItemType") == "survey"]
        station = Station(
            _home(mission.get("plannedHomePosition")),
            int(mission.get("vehicleType", 0)),
            int(mission.get("firmwareType", 0)),
            {name: plan[name] for name in ("geoFence", "rallyPoints") if plan.get(name)},
        )
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise ValueError(
            "a plan whose polygons are lists of [latitude, longitude], whose circles have a "
            "center and a radius, and whose fences have an inclusion of true or false"
        ) from None
    zones = [ring for inclusion, ring in shapes if not inclusion]
    return GeoArea(parts, zones, [ring for inclusion, ring in shapes if inclusion], station)


def _inclusion(item: Any) -> bool:
    if not isinstance(inclusion := item["inclusion"], bool):
        raise TypeError
    return inclusion


def _ring(places: Any) -> Floats:
    return np.array([(latitude, longitude) for latitude, longitude, *_ in places], dtype=float)


def _circle(item: Any) -> Floats:
    """A polygon that errs on the safe side: within a fence, and round a zone."""
    centre, radius = (
        Datum.checked(_ring([item["circle"]["center"]])[0].tolist()),
        item["circle"]["radius"],
    )
    if not 0 < radius < WIDEST:
        raise ValueError
    reach = radius if item["inclusion"] else radius / np.cos(np.pi / CORNERS)
    angles = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
    return centre.to_degrees(reach * np.column_stack([np.cos(angles), np.sin(angles)]))


def _home(place: Any) -> tuple[float, float] | None:
    known = isinstance(place, list) and len(place) >= 2 and None not in place[:2]
    return (float(place[0]), float(place[1])) if known else None
