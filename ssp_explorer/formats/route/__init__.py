"""Writes a route in the formats that ground stations, plotters and spreadsheets read."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ssp_explorer.formats.route import exchange, mavlink
from ssp_explorer.formats.route.waypoints import VEHICLES, Vehicle, Waypoints

__all__ = ["VEHICLES", "WRITERS", "Vehicle", "Waypoints", "writer_for"]

WRITERS: dict[str, Callable[[Waypoints], str]] = {
    ".plan": mavlink.as_plan,
    ".waypoints": mavlink.as_waypoints,
    ".gpx": exchange.as_gpx,
    ".kml": exchange.as_kml,
    ".csv": exchange.as_csv,
}


def writer_for(path: Path) -> Callable[[Waypoints], str]:
    """What gives the text of a file with that name."""
    if writer := WRITERS.get(path.suffix.lower()):
        return writer
    raise ValueError(f"the name '{path.name}' must end in one of {', '.join(WRITERS)}")
