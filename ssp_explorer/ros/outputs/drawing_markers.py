"""RViz markers for drawing: something to click on, the shapes in progress, and any refusal."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from ssp_explorer.arrays import Point
from ssp_explorer.mission.sketch import Sketch
from ssp_explorer.ros.outputs.shapes import (
    TEXT_HEIGHT,
    circle_marker,
    line_marker,
    plain_marker,
    text_marker,
)

_CANVAS = 10_000.0  # metres across
_SMALLEST = 10.0  # metres; a smaller shape is drawn with the strokes of one of this size
_COLOURS = {"area": ColorRGBA(g=1.0, a=1.0), "zone": ColorRGBA(r=1.0, g=0.6, a=1.0)}


@dataclass(frozen=True)
class DrawingView:
    """Each sketch's kind, corners and reach, and why the last shape was refused."""

    sketches: tuple[tuple[str, tuple[Point, ...], float], ...] = ()
    refusal: str = ""

    @classmethod
    def of(cls, sketches: Mapping[str, Sketch], refusal: str) -> DrawingView:
        """The sketches as they now stand."""
        begun = [
            (kind, each.corners, each.reach) for kind, each in sketches.items() if each.corners
        ]
        return cls(tuple(begun), refusal)

    def markers(self, header: Header, centre: Point) -> list[Marker]:
        """The canvas lies round `centre`, and a refusal is written there."""
        markers = [_canvas(header, centre)]
        for number, (kind, corners, reach) in enumerate(self.sketches):
            extent = max(math.dist(corners[0], corner) for corner in corners)
            size, index = TEXT_HEIGHT * max(extent, _SMALLEST), 3 * number
            dots = line_marker(header, "drawing", index, Marker.SPHERE_LIST, corners)
            dots.scale.x = dots.scale.y = dots.scale.z = size / 2
            shape = [dots]
            if len(corners) > 1:
                line = line_marker(header, "drawing", index + 1, Marker.LINE_STRIP, corners)
                line.scale.x = size / 6
                shape += [
                    line,
                    circle_marker(header, "drawing", index + 2, corners[0], reach, size),
                ]
            for marker in shape:
                marker.color = _COLOURS[kind]
            markers += shape
        if self.refusal:  # At this height, RViz's spaces are of a usual width.
            text = self.refusal.replace(": ", ":\n")
            markers.append(text_marker(header, "refusal", 0, centre, text, 1.0))
            markers[-1].color = ColorRGBA(r=1.0, g=0.3, b=0.3, a=1.0)
        return markers


def _canvas(header: Header, centre: Point) -> Marker:
    """A faint sheet just under the ground, since Publish Point fires only over what is drawn."""
    sheet = plain_marker(header, "canvas", 0, Marker.CUBE, centre)
    sheet.pose.position.z = -0.05
    sheet.scale.x, sheet.scale.y, sheet.scale.z = _CANVAS, _CANVAS, 0.01
    sheet.color = ColorRGBA(r=0.5, g=0.5, b=0.5, a=0.02)  # Below 1/255, RViz may see through it.
    return sheet
