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
    heading: float | None = None  # radians, if it is known
    turning: float = 0.0  # the metres of `left` that a radian of turning takes
    turning_radius: float = 0.0

    def cost(self, route: Floats) -> float:
        """What (k, 2) corners from `here` take of `left`."""
        return routes.length_of(route) + self.turning * routes.turning_of(route, self.heading)

    def avoids(self, goals: Floats) -> Bools:
        """Which goals are too near to an avoided place."""
        gaps = np.linalg.norm(goals[:, None] - self.avoided, axis=2)
        return np.asarray((gaps <= self.radius).any(axis=1))

    def usable(self, goals: Floats) -> Bools:
        """Which goals are not avoided, and at least the shortest leg away."""
        far = np.linalg.norm(goals - self.here, axis=1) >= self.shortest
        return np.asarray(far & ~self.avoids(goals))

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
        return float(self.left - self.way_home(self.here[None], self.heading)[0])

    def way_home(self, points: Floats, heading: float | None = None) -> Floats:
        """What to keep in hand at each of (n, 2) points, by default when facing away from home."""
        if self.home is None:
            return np.zeros(len(points))
        distances = self.ground.distances(self.home[None], points)[0]
        turns = np.full(len(points), np.pi)
        if self.turning_radius or not self.ground.open:
            turns *= 2
        elif heading is not None:
            turns = np.abs(np.angle((self.home - points) @ [1, 1j] * np.exp(-1j * heading)))
        turning = (self.turning + self.turning_radius) * turns * (distances > 1e-9)
        return np.asarray(distances * (1.0 if self.ground.open else HOME_MARGIN) + turning)

    def affords(self, route: Floats) -> bool:
        """Whether the budget allows (k, 2) corners from `here`, and the way home after them."""
        heading = routes.final_heading(route, self.heading)
        return bool(self.cost(route) + self.way_home(route[-1:], heading)[0] <= self.left)

    def affordable(self, way: Floats) -> Floats:
        """The way itself, or as much of it as the budget allows."""
        if self.affords(way):
            return way
        length = routes.length_of(way)
        left = self.left - (self.cost(way) - length)
        distances = np.linspace(0, np.clip(left * (1 - 1e-9), 0, length), 100)
        points = routes.points_at(way, distances)
        needed = distances + self.way_home(points, routes.final_heading(way))
        fits = (needed <= left) & self.ground.free(points)
        return routes.split(way, distances[np.flatnonzero(fits).max(initial=0)])[0]

    def continued(self, stretch: Floats, plan: Floats, most: float) -> Floats:
        """The stretch, and the plan's next corners as far as they are safe and within `most`."""
        reached = np.flatnonzero((plan == stretch[-1]).all(axis=1))
        for corner in plan[reached[0] + 1 :] if len(reached) else ():
            longer, ground = np.vstack([stretch, corner]), self.ground
            if not (
                routes.length_of(longer) <= most
                and self.shortest <= np.linalg.norm(corner - stretch[-1]) <= self.longest
                and self.usable(corner[None])[0]
                and not ground.mapped  # The next costmap may show more.
                and ground.detours.roomy(stretch[-1], corner)[0]
                and self.affords(longer)
            ):
                break
            stretch = longer
        return stretch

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
