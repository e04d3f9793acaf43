"""RViz markers: outlines, the contour, the route, places of note, a legend and why it ended."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ssp_explorer.arrays import Point as Place
from ssp_explorer.geometry.area import Area
from ssp_explorer.mission.map_snapshot import Answer, MapSnapshot

_TEXT_HEIGHT = 0.03  # of the area's longer side
_LETTER_WIDTH = 0.5  # of the text's height, on average
_CIRCLE = 48  # corners
_LABELLED = 10  # anomalies


def map_markers(
    header: Header,
    maps: MapSnapshot | None,
    ranges: Mapping[str, tuple[float, float]],
    units: str,
    route: Sequence[Place],
    finish_reason: str | None,
) -> MarkerArray:
    """Every marker. To the area's right is a colour bar with each layer's values at its ends.

    The first deletes all earlier ones, so each array stands alone whichever a listener has missed.
    """
    clear = Marker(header=header, action=Marker.DELETEALL)
    if maps is None:
        return MarkerArray(markers=[clear])
    (x_min, x_max), (y_min, y_max) = maps.workspace.area.bounds.tolist()
    size = _TEXT_HEIGHT * max(x_max - x_min, y_max - y_min)
    top = max(y_max, y_min + 12 * size)

    bar = _marker(header, "legend", 0, Marker.LINE_STRIP, (x_max + 2 * size, y_min))
    bar.points = [Point(), Point(y=top - y_min)]
    bar.colors = [ColorRGBA(b=1.0, a=1.0), ColorRGBA(r=1.0, a=1.0)]  # RViz's costmap palette
    bar.scale.x = size

    markers = [clear, _outline(header, "area", 0, maps.workspace.area, size), bar]
    for end, y in enumerate((y_min + 1.5 * size, top - 1.5 * size)):
        text = "\n".join(_entry(name, limits[end], units) for name, limits in ranges.items())
        width = _LETTER_WIDTH * size * max(map(len, text.split("\n")))
        centre = (x_max + 3 * size + width / 2, y)
        markers.append(_label(header, "legend", 1 + end, centre, text, size))
    if maps.answer:
        markers += _contour(header, maps.answer, size)
        below = ((x_min + x_max) / 2, y_min - 2 * size)
        markers.append(_label(header, "legend", 3, below, _extent(maps.answer, units), size))
    for index, zone in enumerate(maps.workspace.zones):
        markers.append(_outline(header, "keep_out", index, zone, size))
        markers[-1].color = ColorRGBA(r=1.0, g=0.6, a=1.0)
    if route:
        markers.append(_line(header, "route", 0, Marker.SPHERE_LIST, route))
        markers[-1].scale.x = markers[-1].scale.y = markers[-1].scale.z = size / 3
    if len(route) > 1:
        markers.append(_line(header, "route", 1, Marker.LINE_STRIP, route))
        markers[-1].scale.x = size / 10
    if maps.home:
        markers += _place(header, "home", Marker.CUBE, maps.home, "home", size)
    if best := maps.best:
        x, y = best.point.tolist()
        text = _entry("best", best.value, units) + f"\nstd={best.std:.2g}"
        markers += _place(header, "best", Marker.SPHERE, (x, y), text, size)
        if 0 < best.radius < math.inf:
            markers.append(_circle(header, "best", 2, (x, y), best.radius, size))
    markers += _anomalies(header, maps.anomalies.tolist(), units, size)
    if finish_reason:
        above = ((x_min + x_max) / 2, y_max + 2 * size)
        markers.append(_label(header, "finish_reason", 0, above, finish_reason, size))
    return MarkerArray(markers=markers)


def _entry(layer: str, value: float, units: str) -> str:
    """It has no spaces, which RViz draws over half a metre wide at any text height."""
    label = {"variance": units and f"({units})^2", "acquisition": "", "exceedance": ""}.get(
        layer, units
    )
    return f"{layer}[{label}]={value:.6g}" if label else f"{layer}={value:.6g}"


def _extent(answer: Answer, units: str) -> str:
    area, (low, high) = answer.excursion.area, answer.excursion.interval
    decimals = min(max(0, 1 - math.floor(math.log10(high - low or 1.0))), 3)
    found, first, last = (f"{each:.{decimals}f}" for each in (area, low, high))
    limit = _entry(answer.side, answer.threshold, units)
    return f"{limit}\narea[m^2]={found}\n95%={first}..{last}"


def _contour(header: Header, answer: Answer, size: float) -> list[Marker]:
    """A line round each patch of the ground beyond the threshold, and round each hole in one."""
    patches = answer.excursion.contour.geoms
    rings = [ring for patch in patches for ring in (patch.exterior, *patch.interiors)]
    lines = [
        _line(header, "contour", index, Marker.LINE_STRIP, [(x, y) for x, y, *_ in ring.coords])
        for index, ring in enumerate(rings)
    ]
    for line in lines:
        line.scale.x, line.color = size / 6, ColorRGBA(g=1.0, b=1.0, a=1.0)
    return lines


def _circle(
    header: Header, group: str, index: int, at: Place, radius: float, size: float
) -> Marker:
    angles = [math.tau * step / _CIRCLE for step in range(_CIRCLE + 1)]
    circle = _marker(header, group, index, Marker.LINE_STRIP, at)
    circle.points = [Point(x=radius * math.cos(a), y=radius * math.sin(a)) for a in angles]
    circle.scale.x = size / 10
    return circle


def _anomalies(header: Header, rows: list[list[float]], units: str, size: float) -> list[Marker]:
    """A cube at each row's x and y, and the values of the first few."""
    if not rows:
        return []
    cubes = _line(header, "anomalies", 0, Marker.CUBE_LIST, [(x, y) for x, y, _ in rows])
    cubes.scale.x = cubes.scale.y = cubes.scale.z = size / 2
    markers = [cubes]
    for index, (x, y, value) in enumerate(rows[:_LABELLED], start=1):
        text = _entry("anomaly", value, units)
        markers.append(_label(header, "anomalies", index, (x, y - size), text, size))
    for marker in markers:
        marker.color = ColorRGBA(r=1.0, g=1.0, a=1.0)
    return markers


def _place(
    header: Header, group: str, kind: int, at: Place, text: str, size: float
) -> list[Marker]:
    shape = _marker(header, group, 0, kind, at)
    shape.scale.x = shape.scale.y = shape.scale.z = size
    return [shape, _label(header, group, 1, (at[0], at[1] + 2 * size), text, size)]


def _outline(header: Header, group: str, index: int, area: Area, size: float) -> Marker:
    corners = area.vertices.tolist()
    outline = _line(header, group, index, Marker.LINE_STRIP, [*corners, corners[0]])
    outline.scale.x = size / 6
    return outline


def _line(header: Header, group: str, index: int, kind: int, places: Sequence[Place]) -> Marker:
    left, bottom = map(min, zip(*places, strict=True))
    line = _marker(header, group, index, kind, (left, bottom))
    # Points are relative to the marker's pose, as RViz holds them in single precision.
    line.points = [Point(x=float(x - left), y=float(y - bottom)) for x, y in places]
    return line


def _label(header: Header, group: str, index: int, at: Place, text: str, size: float) -> Marker:
    label = _marker(header, group, index, Marker.TEXT_VIEW_FACING, at)
    label.text, label.scale.z = text, size
    return label


def _marker(header: Header, group: str, index: int, kind: int, at: Place) -> Marker:
    marker = Marker(header=header, ns=group, id=index, type=kind, action=Marker.ADD)
    marker.pose.position.x, marker.pose.position.y = map(float, at)
    marker.pose.orientation.w = 1.0
    marker.color = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
    return marker
