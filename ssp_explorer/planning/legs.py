"""From a place that is wanted to a goal that is affordable, and safe to hand to a navigator."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.planning import routes
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.ground import Ground

STOPS = 100  # on a way
BEARINGS = 48  # in which a step round a corner is tried
HOME_MARGIN = 1.1  # on the way home, where it is only estimated or a navigator chooses it
DETOUR_MARGIN = 1.04  # on a way home with corners, since it is planned afresh from each


@dataclass(frozen=True)
class Stretch:
    """(k, 2) `points` to drive, and the `plan` that they begin. Both start at the robot."""

    points: Floats
    plan: Floats
    goal: Floats  # where it leads, which may take more stretches
    covers: Floats | None = None  # the corners that a curve stands for
    heading: float | None = None  # at a curve's end

    @staticmethod
    def standing(here: Floats) -> "Stretch":
        """That of a robot with nowhere to go."""
        return Stretch(here[None], here[None], here)

    def to_goal(self, longest: float) -> "Stretch":
        """The same as far as its goal, in legs no longer than `longest`."""
        way = self.plan[: (self.plan == self.goal).all(axis=1).argmax() + 1]
        if self.covers is not None:
            return self
        way = routes.subdivided(way, min(longest, routes.length_of(way)))
        return replace(self, points=np.vstack([way[:-1], self.goal]))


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
        return float(self.costs(route)[-1])

    def costs(self, route: Floats) -> Floats:
        """What the route has taken of `left`, at each of its corners."""
        return routes.mileposts(route) + self.turning * routes.turned_by(route, self.heading)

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

    def avoiding(self, place: Floats) -> "Legs":
        """The same with one more avoided place."""
        avoided = np.vstack([self.avoided, place])
        return replace(self, avoided=avoided, radius=max(self.radius, self.shortest))

    @property
    def spent(self) -> bool:
        """Whether the way home, at its very shortest, leaves nothing for another leg."""
        home = self.here if self.home is None else self.home
        return bool(
            self.left - self.ground.distances(home[None], self.here[None])[0, 0] < self.shortest
        )

    def way_home(self, points: Floats) -> Floats:
        """About what to keep in hand at each of (n, 2) points, whichever way the robot faces."""
        if self.home is None:
            return np.zeros(len(points))
        distances = self.ground.distances(self.home[None], points)[0]
        turns = np.pi if self.ground.open and not self.turning_radius else 2 * np.pi
        turning = (self.turning + self.turning_radius) * turns * (distances > 1e-9)
        return np.asarray(distances * (1.0 if self.ground.open else HOME_MARGIN) + turning)

    def affords(self, route: Floats) -> bool:
        """Whether the budget allows (k, 2) corners from `here`, and the way home after them."""
        ground, cost = self.ground, self.cost(route)
        if self.home is None or cost + 2 * self.way_home(route[-1:])[0] <= self.left:
            return cost <= self.left
        if (back := ground.way(route[-1], self.home)) is None:
            return bool(cost + self.way_home(route[-1:])[0] <= self.left)
        margin = HOME_MARGIN if ground.mapped else 1.0 if len(back) == 2 else DETOUR_MARGIN
        return cost + margin * (self.cost(np.vstack([route, back])) - cost) <= self.left

    def in_time(self, goals: Floats) -> Floats:
        """The usable goals for which straight legs there and home leave time for the turns."""
        if not self.turning or self.heading is None:
            return goals[:0]
        goals = goals[self.usable(goals)]
        out = (goals - self.here) @ np.array([1, 1j])
        back = np.zeros(len(goals)) if self.home is None else (self.home - goals) @ [1, 1j]
        turns = np.abs(np.angle([out / np.exp(1j * self.heading), back / out + 0.0])).sum(axis=0)
        return np.asarray(goals[np.abs(out) + np.abs(back) + self.turning * turns <= self.left])

    def affordable(self, way: Floats) -> Floats:
        """The way itself, or as much of it as the budget allows."""
        if self.affords(way):
            return way
        posts = np.linspace(0, np.clip(self.left * (1 - 1e-9), 0, routes.length_of(way)), STOPS)
        posts = posts[self.ground.free(routes.points_at(way, posts))].tolist()
        fitting = bisect(posts, False, key=lambda p: not self.affords(routes.split(way, p)[0]))
        return routes.split(way, posts[fitting - 1] if fitting else 0.0)[0]

    def continued(self, first: Stretch, most: float) -> Stretch:
        """The stretch, and its plan's next corners as far as they are safe and within `most`."""
        stretch, plan = first.points, first.plan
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
        return replace(first, points=stretch)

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
