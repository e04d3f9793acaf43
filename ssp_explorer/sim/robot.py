"""A point robot that drives straight to its goal at a constant speed."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats


class Robot:
    """Set `goal` to make it drive, or to None to stop it. It clears `goal` on arrival."""

    def __init__(self, position: ArrayLike, speed: float) -> None:
        self.position: Floats = np.array(position, dtype=float)
        self.speed = speed  # m/s
        self.heading = 0.0  # rad, the direction of the latest motion
        self.travelled = 0.0  # m
        self.goal: Floats | None = None

    @property
    def remaining(self) -> float:
        """Metres to the goal, or 0 without one."""
        return 0.0 if self.goal is None else math.dist(self.position, self.goal)

    def drive(self, seconds: Floats) -> Floats:
        """Drive on, and return the positions (n, 2) after each of the rising `seconds` (n,)."""
        remaining = self.remaining
        if self.goal is None or remaining == 0:
            self.goal = None
            return np.tile(self.position, (len(seconds), 1))
        direction = (self.goal - self.position) / remaining
        distances = np.minimum(self.speed * seconds, remaining)
        track: Floats = self.goal - np.outer(remaining - distances, direction)
        self.position = track[-1].copy()
        self.heading = math.atan2(direction[1], direction[0])
        self.travelled += float(distances[-1])
        if distances[-1] == remaining:
            self.goal = None
        return track
