"""A robot that follows a way at a constant speed."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats
from ssp_explorer.planning import routes


class Robot:
    """Call `follow` to make it drive. It stops by itself at the end of the way."""

    def __init__(self, position: ArrayLike, speed: float) -> None:
        self.position: Floats = np.array(position, dtype=float)
        self.speed = speed  # m/s
        self.heading = 0.0  # rad
        self.travelled = 0.0  # m
        self.stop()

    @property
    def remaining(self) -> float:
        """Metres to the end of the way, or 0 at rest."""
        return routes.length_of(self._way)

    def follow(self, corners: ArrayLike, *, backwards: bool = False) -> None:
        """Drive straight to each of the (k, 2) corners in turn, in place of any earlier way."""
        self._way: Floats = np.vstack([self.position, np.asarray(corners)])
        self._backwards = backwards

    def stop(self) -> None:
        """Give up the rest of the way."""
        self.follow(self.position)

    def drive(self, seconds: Floats) -> Floats:
        """Drive on, and return the positions (n, 2) after each of the rising `seconds` (n,)."""
        distances = np.minimum(self.speed * seconds, self.remaining)
        track = routes.points_at(self._way, distances)
        if distances[-1] > 0:
            arrived = distances[-1] == self.remaining
            driven, self._way = routes.split(self._way, float(distances[-1]))
            x, y = (driven[-1] - driven[-2]) * (-1 if self._backwards else 1)
            self.position, self.heading = track[-1].copy(), math.atan2(y, x)
            self.travelled += float(distances[-1])
            if arrived:
                self.stop()
        return track
