"""Which frame is the robot's, and where the sensor is mounted on it."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from ssp_explorer.geometry.transforms import Frames, Transform

_BASE = "base_link"
_LONGEST_ARM = 20.0  # metres; a header's frame that is farther off is not on the robot


def base_frames(robot_frame: str, namespace: str) -> list[str]:
    """The frames in tf that may be the robot's, the likeliest first."""
    prefix = namespace.strip("/")
    return [robot_frame] if robot_frame else [f"{prefix}/{_BASE}", _BASE] if prefix else [_BASE]


def find_mount(
    frames: Frames,
    bodies: Sequence[str],
    sensor_frame: str,
    header_frame: str,
    world: Collection[str],
) -> Transform | None:
    """Where the sensor sits on the first of `bodies` that tf links it to.

    `header_frame` stands in for an empty `sensor_frame`, unless it is one of the `world`'s.
    """
    if not (frame := sensor_frame or ("" if header_frame in world else header_frame)):
        return None
    mount = next(filter(None, (frames.lookup(frame, None, body) for body in bodies)), None)
    if mount is None or sensor_frame:
        return mount
    # A header may name any frame, such as odom. Only a fixed one nearby is surely a mount.
    return None if mount.stamp or math.hypot(*mount.translation) > _LONGEST_ARM else mount
