"""RViz markers: the area's outline, and a colour legend in real units."""

from __future__ import annotations

from collections.abc import Mapping

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ssp_explorer.planning import Area

_TEXT_HEIGHT = 0.03  # of the area's longer side


def map_markers(
    header: Header, area: Area, ranges: Mapping[str, tuple[float, float]]
) -> MarkerArray:
    """The outline, and to its right a colour bar with each layer's values at its two ends."""
    (x_min, x_max), (y_min, y_max) = area.bounds.tolist()
    size = _TEXT_HEIGHT * max(x_max - x_min, y_max - y_min)
    top = max(y_max, y_min + 12 * size)

    outline = _marker(header, "area", 0, Marker.LINE_STRIP, (x_min, y_min))
    corners = area.vertices.tolist()
    # Points are relative to the marker's pose, as RViz holds them in single precision.
    outline.points = [Point(x=x - x_min, y=y - y_min) for x, y in [*corners, corners[0]]]
    outline.scale.x = size / 6

    bar = _marker(header, "legend", 0, Marker.LINE_STRIP, (x_max + 2 * size, y_min))
    bar.points = [Point(), Point(y=top - y_min)]
    bar.colors = [ColorRGBA(b=1.0, a=1.0), ColorRGBA(r=1.0, a=1.0)]  # RViz's costmap palette
    bar.scale.x = size

    markers = [outline, bar]
    for end, y in enumerate((y_min + 1.5 * size, top - 1.5 * size)):
        label = _marker(header, "legend", 1 + end, Marker.TEXT_VIEW_FACING, (x_max + 9 * size, y))
        label.text = "\n".join(f"{name}={limits[end]:.6g}" for name, limits in ranges.items())
        label.scale.z = size
        markers.append(label)
    return MarkerArray(markers=markers)


def _marker(header: Header, group: str, index: int, kind: int, at: tuple[float, float]) -> Marker:
    marker = Marker(header=header, ns=group, id=index, type=kind, action=Marker.ADD)
    marker.pose.position.x, marker.pose.position.y = at
    marker.pose.orientation.w = 1.0
    marker.color = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
    return marker
