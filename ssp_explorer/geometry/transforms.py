"""Rigid motions between frames."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ssp_explorer.arrays import Floats, Point

Position = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # x, y, z, w
UNTURNED: Quaternion = (0.0, 0.0, 0.0, 1.0)


def unit_quaternions(quaternions: ArrayLike) -> Floats:
    """The (n, 4) quaternions at unit length. One that is unset or not finite is no rotation."""
    given = np.asarray(quaternions, dtype=float).reshape(-1, 4)
    norms = np.sqrt(np.einsum("ij,ij->i", given, given))[:, None]
    usable = (norms > 0) & (norms < np.inf)
    return np.where(usable, given / np.where(usable, norms, 1.0), UNTURNED)


@dataclass(frozen=True)
class Transform:
    """A rigid motion from one frame into another. `stamp` is None if it holds at all times."""

    translation: Position = (0.0, 0.0, 0.0)
    rotation: Quaternion = UNTURNED
    stamp: float | None = None

    @cached_property
    def matrix(self) -> Floats:
        """The rotation as a (3, 3) matrix."""
        return np.asarray(Rotation.from_quat(unit_quaternions(self.rotation)[0]).as_matrix())

    def move(self, positions: ArrayLike) -> Floats:
        """One (3,) position, or (n, 3) of them, in the other frame."""
        return np.asarray(np.asarray(positions) @ self.matrix.T + self.translation)

    def apply(self, position: Position) -> Point:
        """The x and y of `position` in the other frame."""
        x, y, _ = self.move(position).tolist()
        return x, y


IDENTITY = Transform()


class Frames(Protocol):
    """A tree of frames, such as tf. An empty name stands for the global frame."""

    def lookup(self, frame: str, stamp: float | None, into: str = "") -> Transform | None:
        """The transform from `frame` at `stamp` (None: the newest), or None if it is unknown."""

    def stamps(self, frame: str, after: float) -> Floats:
        """The times after `after`, rising, of the transforms between `frame` and the global one."""

    def at(self, frame: str, times: Floats) -> tuple[Floats, Floats]:
        """The (n, 3) translations and (n, 4) quaternions into the global frame; NaN if unknown."""
