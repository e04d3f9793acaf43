"""What the robot has driven since it was handed a stretch, as told by where it is now."""

from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.planning import routes
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.leeway import BEND
from ssp_explorer.planning.legs import Legs, Stretch

ARRIVED = 1 / 8  # sides from a goal, at most, at which a robot may think that it is there


class Driven(NamedTuple):
    """The (k, 2) corners that the robot has driven, and those of the plan that they stand for."""

    corners: Floats
    covered: Floats
    metres: float
    radians: float


class Odometry:
    """The robot is taken to have followed its `stretch` as far as the place nearest to it."""

    def __init__(self) -> None:
        self.stretch: Stretch | None = None  # that was handed out last
        self._aimed_at: Floats = np.empty(0)  # the end of the stretch before
        self.heading: float | None = None
        self._facing: float | None = None  # along the last leg, which a curve's tangent is not
        self._misses = 0.0, 0.0
        self._expected = False  # the last pose was one that the robot had yet to reach

    @property
    def tolerance(self) -> float:
        """The metres from a goal within which the robot seems not to move.

        A navigator stops once it is within its tolerance. One miss may be an interruption, so
        only what two in a row share counts.
        """
        return min(self._misses)

    def note(
        self, ground: Ground, here: Floats, heading: float | None, within: float | None
    ) -> Driven:
        """Take the robot's pose. If it is over `within` metres from its goal, it did not arrive.

        Any point of the stretch may have been that goal. With None, the pose is only expected.
        """
        stretch = self.stretch or Stretch.standing(here)
        corners = routes.driven_to(stretch.points, here)
        metres = routes.length_of(corners[:-1]) + ground.driven(*corners[-2:])
        radians = routes.turning_of(corners, self._facing)
        gaps = np.linalg.norm(here - stretch.points, axis=1)
        if within is not None:
            # A stretch that was planned ahead starts at a goal too, and the robot may stop there.
            miss = float(min(gaps if self._expected else gaps[1:], default=0.0))
            self._misses = self._misses[1], miss * (miss <= min(ARRIVED * ground.area.side, within))
        self._expected = within is None
        seen = routes.final_heading(corners, self._facing) if heading is None else heading
        self.heading = self._facing = seen
        if stretch.heading is not None and seen is not None and gaps[-1] < 1e-9 * ground.side:
            on_course = np.cos(seen - stretch.heading) > np.cos(0.51 * BEND)
            self.heading = stretch.heading if on_course else seen
        self._aimed_at = stretch.points[-1]
        self.stretch, covered = Stretch.standing(here), corners
        if stretch.covers is not None:
            short = routes.length_of(stretch.points) - routes.length_of(corners)
            covered = routes.split(stretch.covers, routes.length_of(stretch.covers) - short)[0]
        return Driven(corners, covered, metres, radians)

    def is_at(self, place: Floats, legs: Legs, within: float) -> bool:
        """Whether the robot is as near to the place as it can get, and `within` metres of it."""
        near = max(legs.shortest / 2, 1.25 * self.tolerance)
        if np.array_equal(self._aimed_at, place):  # A second try would take a whole loop.
            near = max(near, legs.turning_radius)
        return bool(legs.ground.distances(place[None], legs.here[None])[0, 0] <= min(near, within))

    def reached(self, site: Floats, places: Floats, side: float) -> bool:
        """Whether the stretch ends at the site, and any of (n, 2) places may be there."""
        if self.stretch is None or (self.stretch.points[-1] != site).any():
            return False
        near = min(ARRIVED * side, float(np.linalg.norm(site - self.stretch.points[0])))
        return not (np.linalg.norm(places - site, axis=1) > near * (1 - 1e-9)).all()
