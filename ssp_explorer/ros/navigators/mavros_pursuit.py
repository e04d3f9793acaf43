"""A setpoint that moves along a route, a little ahead of the vehicle."""

from __future__ import annotations

import math

import numpy as np

from ssp_explorer.arrays import Point
from ssp_explorer.mission.navigator import Route
from ssp_explorer.planning import routes
from ssp_explorer.settings import AUTO, Settings

# In metres. An ArduPilot rover stops within WP_RADIUS of its setpoint, which is 2 by default.
_STOPS_WITHIN, _LEAST_LOOKAHEAD = 2.5, 3.0
_NEARER, _STOPPED_AFTER = 0.1, 3.0  # metres, and the seconds without them that make a stop
_LOOKAHEAD_TIME = 3.0  # seconds; an autopilot slows down for a setpoint that is much nearer


def lookahead(settings: Settings) -> float:
    """The most metres by which the setpoint leads. No point that far is too tight to turn to.

    The measured speed has no part in it, as PX4 flies the faster the farther the setpoint is.
    """
    speed = 0.0 if settings.speed == AUTO else settings.speed
    return max(_LEAST_LOOKAHEAD, 2 * settings.turning_radius, _LOOKAHEAD_TIME * speed)


class Pursuit:
    """Leads a vehicle along `route` from `start`, with the setpoint `lead` metres ahead."""

    def __init__(self, route: Route, start: Point, lead: float) -> None:
        self.route, self.arrived = route, False
        self._way = np.array([start, *route.points])
        # Metres along the way.
        self._goal = routes.length_of(route.way_from(start))
        self._vehicle, self._setpoint = 0.0, min(lead, self._goal)
        self._nearest, self._stopped_for = math.inf, 0.0

    @property
    def remaining(self) -> float:
        """Metres of the way that the vehicle has left."""
        return max(self._goal - self._vehicle, 0.0)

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
        farthest = min(self._setpoint + step, self._vehicle + lookahead(settings))
        self.arrived = self.arrived or self._arrives(position, seconds, settings.goal_tolerance)
        # On a curve the setpoint goes past a goal that a rover would otherwise stop short of.
        curving = settings.turning_radius and not self.arrived
        beyond = max(_STOPS_WITHIN - self.route.tolerance, 0.0) if curving else 0.0
        self._setpoint = min(max(self._setpoint, farthest), self._goal + beyond)

    def _arrives(self, position: Point, seconds: float, tolerance: float) -> bool:
        """Within `tolerance` it is enough to have passed the goal, or to come no nearer."""
        gap = math.dist(position, self.route.goal)
        self._stopped_for += seconds
        if gap < self._nearest - _NEARER or self._setpoint < self._goal:
            self._nearest, self._stopped_for = gap, 0.0
        ended = self.remaining <= _NEARER or self._stopped_for >= _STOPPED_AFTER
        return self.route.reached_from(position) or (ended and gap <= tolerance)
