"""From a place that is wanted to a goal that is affordable, and safe to hand to a navigator."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.planning import routes
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.ground import Ground

STOPS = 100  # on a way
BEARINGS = 48  # in which a step round a corner is tried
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
    tolerance: float = 0.0  # metres from a goal at which the robot stops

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

    def affordable(self, way: Floats) -> Floats:
        """The way itself, or as much of it as the budget allows."""
        length = routes.length_of(way)
        if length + self.way_home(way[-1:])[0] <= self.left:
            return way
        distances = np.linspace(0, min(length, self.left * (1 - 1e-9)), 100)
        points = routes.points_at(way, distances)
        fits = (distances + self.way_home(points) <= self.left) & self.ground.free(points)
        return routes.split(way, distances[np.flatnonzero(fits).max(initial=0)])[0]

    def stops(self, way: Floats) -> Iterator[Floats]:
        """Sets of usable goals that lead along the way, each with its best goal last.

        Each further set is a worse choice than the one before. The straight leg to a goal has
        yet to be checked.
        """
        ground, corners = self.ground, way[1:]
        good = np.linalg.norm(corners - self.here, axis=1) >= self.shortest
        good[-1] = True
        seen = ground.detours.roomy(self.here, corners)
        way = way[: np.flatnonzero(seen & good).max(initial=good.argmax()) + 2]
        stops = self._along(way)
        usable = self.usable(stops)
        yield stops[usable & ground.free(stops)]
        if not ground.workspace.contains(self.here):  # the way in is not cut into short legs
            entry = ground.way_in(self.here)
            if entry is not None:
                yield entry[1:2][self.usable(entry[1:2])]
        # A short way may run along the very edge, or between the cells.
        yield stops[usable & self._drivable(stops)]
        if not ground.workspace.allows(self.here, way[-1])[0]:  # it turns within the shortest leg
            yield self._round_corner(way)
            yield way[1:-1][replace(self, shortest=self.tolerance).usable(way[1:-1])]

    def _along(self, way: Floats) -> Floats:
        """Places in order on the first of the equal parts that are no longer than a leg may be."""
        posts = routes.mileposts(way)
        parts = max(np.ceil(posts[-1] / self.longest), 1)  # equal ones, so that the last is no stub
        distances = np.linspace(0, posts[-1] / parts, STOPS + 1)
        stops = routes.points_at(way, np.union1d(distances, posts[posts < distances[-1]])[1:])
        return np.vstack([stops[:-1], way[-1]]) if parts == 1 else stops

    def _drivable(self, points: Floats) -> Bools:
        """Which points are passable or, with no obstacles to hit, permitted between the cells."""
        ground = self.ground
        between = [not ground.mapped and ground.workspace.contains(point) for point in points]
        return np.asarray(ground.passable(points) | np.array(between, dtype=bool))

    def _round_corner(self, way: Floats) -> Floats:
        """Places just over the shortest leg away from which the way's end is in sight."""
        ground, step = self.ground, 1.01 * self.shortest
        angles = np.linspace(0, 2 * np.pi, BEARINGS, endpoint=False)
        ring = self.here + step * np.column_stack([np.cos(angles), np.sin(angles)])
        outside = not ground.workspace.contains(way[1])  # and so on a detour that leads in
        ring = ring[self.usable(ring) & (outside | self._drivable(ring))]
        ring = ring[ground.detours.roomy(ring, way[-1])]
        if len(ring) and not self.tolerance:  # else a shorter leg might not move the robot
            ring = ring[step + self.way_home(ring) <= self.left]
        return np.asarray(ring[np.argsort(-np.linalg.norm(ring - way[-1], axis=1))])
