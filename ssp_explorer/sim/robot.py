"""A robot that follows a way at a constant speed, and stands while it turns."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats
from ssp_explorer.planning import routes


class Robot:
    """Call `follow` to make it drive. It stops by itself at the end of the way."""

    def __init__(self, position: ArrayLike, speed: float, turn_rate: float = math.inf) -> None:
        self.position: Floats = np.array(position, dtype=float)
        self.speed = speed  # m/s
        self.turn_rate = turn_rate  # rad/s
        self.heading = 0.0  # rad
        self.travelled = 0.0  # m
        self.stop()

    @property
    def remaining(self) -> float:
        """Metres to the end of the way, or 0 at rest."""
        return routes.length_of(self._way)

    @property
    def seconds_left(self) -> float:
        """Seconds to the end of the way, or 0 at rest."""
        return float(self._schedule()[0][-1])

    def follow(self, corners: ArrayLike, *, backwards: bool = False) -> None:
        """Drive straight to each of the (k, 2) corners in turn, in place of any earlier way."""
        self._way: Floats = np.vstack([self.position, np.asarray(corners)])
        self._backwards = backwards

    def stop(self) -> None:
        """Give up the rest of the way."""
        self.follow(self.position)

    def drive(self, seconds: Floats) -> Floats:
        """Drive on, and return the positions (n, 2) after each of the rising `seconds` (n,)."""
        times, posts, headings = self._schedule()
        distances = np.interp(seconds, times, posts)
        track = routes.points_at(self._way, distances)
        self.heading = math.remainder(np.interp(seconds[-1], times, headings), math.tau)
        if distances[-1] > 0:
            self._way = routes.split(self._way, float(distances[-1]))[1]
            self.position = track[-1].copy()
            self.travelled += float(distances[-1])
            if distances[-1] == posts[-1]:
                self.stop()
        return track

    def _schedule(self) -> tuple[Floats, Floats, Floats]:
        """The seconds, metres and heading now, and at the end of each turn and each leg."""
        steps = np.diff(self._way, axis=0) @ np.array([1, 1j]) * (-1 if self._backwards else 1)
        moves = np.flatnonzero(np.abs(steps) > 1e-12)
        headings = np.unwrap(np.append(self.heading, np.angle(steps[moves]))).repeat(2)[1:]
        posts = routes.mileposts(self._way)
        posts = np.append(posts[moves], posts[-1]).repeat(2)[:-1]
        seconds = np.diff(posts) / self.speed + np.abs(np.diff(headings)) / self.turn_rate
        return np.append(0.0, np.cumsum(seconds)), posts, headings
