"""A setpoint that moves along a route, a little ahead of the vehicle."""

from __future__ import annotations

import math

import numpy as np

from ssp_explorer.arrays import Floats, Point
from ssp_explorer.planning import routes
from ssp_explorer.settings import AUTO, Settings

_LEAST_LOOKAHEAD = 3.0  # metres; ArduPilot's rovers have arrived at two
_LOOKAHEAD_TIME = 3.0  # seconds; an autopilot slows down for a setpoint that is much nearer


def lookahead(settings: Settings) -> float:
    """The most metres by which the setpoint leads. No point that far is too tight to turn to.

    The measured speed has no part in it, as PX4 flies the faster the farther the setpoint is.
    """
    speed = 0.0 if settings.speed == AUTO else settings.speed
    return max(_LEAST_LOOKAHEAD, 2 * settings.turning_radius, _LOOKAHEAD_TIME * speed)


class Pursuit:
    """Leads a vehicle along the (k, 2) `way`, with the setpoint `lead` metres ahead at first."""

    def __init__(self, way: Floats, lead: float) -> None:
        self._way, self._length = way, routes.length_of(way)
        # Metres along the way. Neither ever goes back.
        self._vehicle, self._setpoint = 0.0, min(lead, self._length)

    @property
    def remaining(self) -> float:
        """Metres of the way that the vehicle has left."""
        return self._length - self._vehicle

    @property
    def setpoint(self) -> Point:
        """Where the vehicle is to steer."""
        return self.ahead(math.inf)

    @property
    def heading(self) -> float:
        """The direction of the way at the setpoint."""
        return float(routes.headings_at(self._way, np.array([self._setpoint]))[0])

    def ahead(self, metres: float) -> Point:
        """The point of the way that far ahead of the vehicle, but not beyond the setpoint."""
        distance = min(self._vehicle + metres, self._setpoint)
        x, y = routes.points_at(self._way, np.array([distance]))[0].tolist()
        return x, y

    def advance(self, position: Point, seconds: float, settings: Settings) -> None:
        """Move the setpoint on, no faster than a given `speed`."""
        # Only the way up to the setpoint counts, so that no loop is skipped.
        posts = np.linspace(self._vehicle, self._setpoint, 64)
        gaps = np.linalg.norm(routes.points_at(self._way, posts) - position, axis=1)
        self._vehicle = float(posts[gaps.argmin()])
        step = math.inf if settings.speed == AUTO else settings.speed * seconds
        farthest = min(self._setpoint + step, self._vehicle + lookahead(settings), self._length)
        self._setpoint = max(self._setpoint, farthest)
