"""From a place that is wanted to a goal that is affordable, and safe to hand to a navigator."""

from dataclasses import dataclass

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.planning import routes
from ssp_explorer.planning.ground import Ground

HOME_MARGIN = 1.1  # on the distance home, where the way there is not straight


@dataclass(frozen=True)
class Legs:
    """The legs from `here` with `left` metres to spend, the way to `home` included if given."""

    ground: Ground
    here: Floats
    left: float
    home: Floats | None
    shortest: float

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

    def first(self, way: Floats) -> Floats:
        """The way up to the last corner that a navigator, which knows no area, may be sent to."""
        corners = way[1:]
        allowed = self.ground.allows(np.tile(self.here, (len(corners), 1)), corners)
        good = np.linalg.norm(corners - self.here, axis=1) > self.shortest / 2
        good[-1] = True
        return way[: np.flatnonzero(allowed & good).max(initial=good.argmax()) + 2]
