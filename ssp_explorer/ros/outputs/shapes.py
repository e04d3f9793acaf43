"""The kinds of marker that everything in RViz is drawn with."""

from __future__ import annotations

import math
from collections.abc import Sequence

from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from ssp_explorer.arrays import Point as Place

TEXT_HEIGHT = 0.03  # of the longer side of what the text is about
_CIRCLE = 48  # corners


def plain_marker(header: Header, group: str, index: int, kind: int, at: Place) -> Marker:
    """A white marker of this type."""
    marker = Marker(header=header, ns=group, id=index, type=kind, action=Marker.ADD)
    marker.pose.position.x, marker.pose.position.y = map(float, at)
    marker.pose.orientation.w = 1.0
    marker.color = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
    return marker


def line_marker(
    header: Header, group: str, index: int, kind: int, places: Sequence[Place]
) -> Marker:
    """A strip or a list of shapes through the places."""
    left, bottom = map(min, zip(*places, strict=True))
    line = plain_marker(header, group, index, kind, (left, bottom))
    # Points are relative to the marker's pose, as RViz holds them in single precision.
    line.points = [Point(x=float(x - left), y=float(y - bottom)) for x, y in places]
    return line


def circle_marker(
    header: Header, group: str, index: int, at: Place, radius: float, size: float
) -> Marker:
    """A thin circle, for text of this `size`."""
    angles = [math.tau * step / _CIRCLE for step in range(_CIRCLE + 1)]
    circle = plain_marker(header, group, index, Marker.LINE_STRIP, at)
    circle.points = [Point(x=radius * math.cos(a), y=radius * math.sin(a)) for a in angles]
    circle.scale.x = size / 10
    return circle


def text_marker(
    header: Header, group: str, index: int, at: Place, text: str, size: float
) -> Marker:
    """Text that is centred on a place, `size` metres high."""
    label = plain_marker(header, group, index, Marker.TEXT_VIEW_FACING, at)
    label.text, label.scale.z = text, size
    return label
