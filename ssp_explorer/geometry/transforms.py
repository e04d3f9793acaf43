"""Rigid motions between frames."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol

from ssp_explorer.arrays import Point

Position = tuple[float, float, float]
Rotation = tuple[float, float, float, float]  # a quaternion's x, y, z, w
UNTURNED: Rotation = (0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Transform:
    """A rigid motion into the global frame. `stamp` is None if it holds at all times."""

    translation: Position = (0.0, 0.0, 0.0)
    rotation: Rotation = UNTURNED  # of unit length
    stamp: float | None = None

    def height(self, position: Position) -> float:
        """The z of `position` in the global frame."""
        zx, zy, zz = matrix_of(self.rotation)[6:]
        return self.translation[2] + zx * position[0] + zy * position[1] + zz * position[2]

    def apply(self, position: Position) -> Point:
        """The x and y of `position` in the global frame."""
        (a, b, c), (east, north, _) = position, self.translation
        if self.rotation == UNTURNED:
            return east + a, north + b
        xx, xy, xz, yx, yy, yz, _, _, _ = matrix_of(self.rotation)
        return east + xx * a + xy * b + xz * c, north + yx * a + yy * b + yz * c


def normalised(rotation: Rotation) -> Rotation:
    """The unit quaternion. One that is unset or not finite is no rotation."""
    (x, y, z, w), norm = rotation, math.hypot(*rotation)
    return (x / norm, y / norm, z / norm, w / norm) if 0 < norm < math.inf else UNTURNED


def matrix_of(rotation: Rotation) -> tuple[float, ...]:
    x, y, z, w = rotation
    return (
        1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w),
        2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w),
        2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y),
    )  # fmt: skip


class Frames(Protocol):
    """A source of transforms into the global frame."""

    def lookup(self, frame: str, stamp: float | None) -> Transform | None:
        """The transform from `frame` at `stamp` (None: the newest), or None if it is unknown."""
