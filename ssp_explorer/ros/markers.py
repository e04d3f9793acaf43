"""RViz markers: outlines, a colour legend in real units, the best place and why it all ended."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ssp_explorer.mission.maps import Maps
from ssp_explorer.planning import Area, Best

_TEXT_HEIGHT = 0.03  # of the area's longer side


def map_markers(
    header: Header,
    maps: Maps,
    ranges: Mapping[str, tuple[float, float]],
    keep_out: Sequence[Area],
    ending: str | None,
) -> MarkerArray:
    """Every marker. To the area's right is a colour bar with each layer's values at its ends."""
    (x_min, x_max), (y_min, y_max) = maps.area.bounds.tolist()
    size = _TEXT_HEIGHT * max(x_max - x_min, y_max - y_min)
    top = max(y_max, y_min + 12 * size)

    bar = _marker(header, "legend", 0, Marker.LINE_STRIP, (x_max + 2 * size, y_min))
    bar.points = [Point(), Point(y=top - y_min)]
    bar.colors = [ColorRGBA(b=1.0, a=1.0), ColorRGBA(r=1.0, a=1.0)]  # RViz's costmap palette
    bar.scale.x = size

    markers = [_outline(header, "area", 0, maps.area, size), bar]
    for end, y in enumerate((y_min + 1.5 * size, top - 1.5 * size)):
        text = "\n".join(f"{name}={limits[end]:.6g}" for name, limits in ranges.items())
        markers.append(_label(header, "legend", 1 + end, (x_max + 9 * size, y), text, size))
    for index, zone in enumerate(keep_out):
        markers.append(_outline(header, "keep_out", index, zone, size))
        markers[-1].color = ColorRGBA(r=1.0, g=0.6, a=1.0)
    if maps.best:
        markers += _best(header, maps.best, size)
    if ending:
        above = ((x_min + x_max) / 2, y_max + 2 * size)
        markers.append(_label(header, "finish_reason", 0, above, ending, size))
    return MarkerArray(markers=markers)


def _best(header: Header, best: Best, size: float) -> list[Marker]:
    x, y = best.point.tolist()
    ball = _marker(header, "best", 0, Marker.SPHERE, (x, y))
    ball.scale.x = ball.scale.y = ball.scale.z = size
    text = f"best={best.value:.6g}\nstd={best.std:.2g}"
    return [ball, _label(header, "best", 1, (x, y + 2 * size), text, size)]


def _outline(header: Header, group: str, index: int, area: Area, size: float) -> Marker:
    corners, (left, bottom) = area.vertices.tolist(), area.bounds[:, 0].tolist()
    outline = _marker(header, group, index, Marker.LINE_STRIP, (left, bottom))
    # Points are relative to the marker's pose, as RViz holds them in single precision.
    outline.points = [Point(x=x - left, y=y - bottom) for x, y in [*corners, corners[0]]]
    outline.scale.x = size / 6
    return outline


def _label(
    header: Header, group: str, index: int, at: tuple[float, float], text: str, size: float
) -> Marker:
    label = _marker(header, group, index, Marker.TEXT_VIEW_FACING, at)
    label.text, label.scale.z = text, size
    return label


def _marker(header: Header, group: str, index: int, kind: int, at: tuple[float, float]) -> Marker:
    marker = Marker(header=header, ns=group, id=index, type=kind, action=Marker.ADD)
    marker.pose.position.x, marker.pose.position.y = at
    marker.pose.orientation.w = 1.0
    marker.color = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
    return marker
