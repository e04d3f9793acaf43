"""A forecast as people read it: in the diagnostics, the legend and the log."""

from __future__ import annotations

import math

from ssp_explorer.mission.forecast import USUAL_SPEED, Forecast


def figures(forecast: Forecast) -> dict[str, object]:
    """For the diagnostics."""
    found: dict[str, object] = {"limit": forecast.limit or "none"}
    if forecast.limit:
        found["progress"] = round(forecast.done, 3)
    if forecast.seconds < math.inf:
        found["time_remaining"] = round(forecast.seconds)
    if forecast.route_metres:
        found["route_length"] = round(forecast.route_metres, 1)
        found["route_duration"] = round(forecast.route_seconds)
    return found


def legend(forecast: Forecast, *, paused: bool) -> list[str]:
    """Lines without spaces, which RViz draws over half a metre wide at any text height."""
    lines = [f"progress={forecast.done:.0%}" if forecast.limit else "limit=none"]
    if forecast.seconds < math.inf:
        lines.append(f"remaining={_clock(forecast.seconds)}")
    if paused and forecast.route_metres:
        lines.append(f"route={forecast.route_metres:.0f}m,{_clock(forecast.route_seconds)}")
    if forecast.guessed and len(lines) > 1:
        lines.append(f"assumed_speed={USUAL_SPEED:g}m/s")
    return lines


def sentence(forecast: Forecast, *, paused: bool) -> str:
    """For the log."""
    parts = []
    if paused:
        duration = _clock(forecast.route_seconds)
        parts.append(f"the planned route is {forecast.route_metres:.0f} m, and takes {duration}")
    if forecast.limit:
        parts.append(f"progress {forecast.done:.0%} ({forecast.limit})")
    else:
        parts.append("no limit is set, so the time remaining is unknown")
    if forecast.seconds < math.inf:
        parts.append(f"{_clock(forecast.seconds)} remaining")
    if forecast.guessed and (paused or forecast.limit):
        parts.append(f"assuming {USUAL_SPEED:g} m/s until 'speed' is set or measured")
    return "; ".join(parts)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}h{minutes % 60:02}min" if minutes >= 60 else f"{minutes}min{rest:02}s"
