"""From a place that is wanted to a goal that is affordable, and safe to hand to a navigator."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.planning import routes
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.ground import Ground

STOPS = 100  # on a way
HOME_MARGIN = 1.1  # on the distance home, where the way there is not straight


@dataclass(frozen=True)
class Legs:
    """The legs from `here` with `left` metres to spend, the way to `home` included if given."""

    ground: Ground
    here: Floats
    left: float
    home: Floats | None
    shortest: float
    longest: float
    avoided: Floats  # (n, 2) places, within `radius` of which no goal may lie
    radius: float

    def usable(self, goals: Floats) -> Bools:
        """Which goals are not avoided, and at least the shortest leg away."""
        clear = (np.linalg.norm(goals[:, None] - self.avoided, axis=2) > self.radius).all(axis=1)
        far = np.linalg.norm(goals - self.here, axis=1) >= self.shortest
        return np.asarray(clear & far)

    def offered(self, goals: Floats) -> tuple[Floats, Floats]:
        """The usable goals that the budget allows, or else the cheapest, and how far each is."""
        goals = goals[self.usable(goals) & self.ground.free(goals)]
        if not len(goals):
            raise NoGoal("every place within reach is being avoided or is too close")
        distances = self.ground.distances(self.here[None], goals)[0]
        needed = distances + self.way_home(goals)
        within = needed <= max(self.left, needed.min())
        return goals[within], distances[within]

    @property
    def spare(self) -> float:
        """The metres that the way home does not need."""
        return float(self.left - self.way_home(self.here[None])[0])

    def way_home(self, points: Floats) -> Floats:
        """The distance to keep in hand at each of (n, 2) points."""
        if self.home is None:
            return np.zeros(len(points))
        distances = self.ground.distances(self.home[None], points)[0]
        return np.asarray(distances * (1.0 if self.ground.open else HOME_MARGIN))

    def affordable(self, goal: Floats) -> Floats:
        """The goal itself, or the last place on the way to it that the budget allows."""
        way = self.ground.path(self.here, goal)
        length = routes.length_of(way)
        if length + self.way_home(goal[None])[0] <= self.left:
            return goal
        distances = np.linspace(0, min(length, self.left * (1 - 1e-9)), 100)
        points = routes.points_at(way, distances)
        fits = (distances + self.way_home(points) <= self.left) & self.ground.free(points)
        return np.asarray(points[np.flatnonzero(fits).max(initial=0)])

    def stops(self, way: Floats) -> Iterator[Floats]:
        """Places along the way, in order, that a navigator which knows no area may be sent to.

        Each further set is a worse choice than the one before.
        """
        corners, origin = way[1:], self.ground.nearest_free(self.here)
        allowed = self.ground.allows(np.tile(origin, (len(corners), 1)), corners)
        good = np.linalg.norm(corners - self.here, axis=1) >= self.shortest
        good[-1] = True
        way = way[: np.flatnonzero(allowed & good).max(initial=good.argmax()) + 2]
        length = routes.length_of(way)
        parts = max(np.ceil(length / self.longest), 1)  # equal ones, so that the last is no stub
        stops = routes.points_at(way, np.linspace(0, length / parts, STOPS + 1)[1:])
        if parts == 1:
            stops[-1] = way[-1]
        if (free := self.ground.free(stops)).any():
            yield stops[free]
        else:  # from outside, the first leg is the way in
            yield self.ground.nearest_free(stops[-1] if parts == 1 else origin)[None]
        yield stops[self.ground.passable(stops)]  # a short way may run along the very edge
