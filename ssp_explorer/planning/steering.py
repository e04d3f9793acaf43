"""Stretches for a robot that has a turning radius, such as a boat or a car.

Each stretch ends where the robot has room for a whole circle, and from where a curve leads home
within the budget. That curve is kept, so the way home is never lost.
"""

from collections.abc import Callable

import numpy as np

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.planning import routes
from ssp_explorer.planning.curve_search import CurveSearch, Target
from ssp_explorer.planning.curves import WORDS, arrivals, dubins, posed
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.leeway import BEND, Leeway
from ssp_explorer.planning.legs import Legs, Stretch
from ssp_explorer.planning.obstacles import Obstacles
from ssp_explorer.planning.surroundings import Surroundings

COMPASS = np.arange(16) * np.pi / 8
PAST = np.array([0.5, 1, 1.5, 2, 3, 4])  # radii past a corner at which a curve may rejoin the plan
VIEW = 6  # radii before and after a corner, over which curves are compared
STRAY = 1 / 16  # sides; a metre of the plan that is missed by so much costs a metre
SHORT_OF = 0.25, 0.5, 1, 2, 4  # radii from a goal without room to turn, at which others are tried
CUTS = 6  # ends of a stretch for which a way home is sought, where the budget is nearly spent


class Steering:
    """Turns ways into curves. Set `obstacles` to the latest grid."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self.obstacles: Obstacles | None = None
        self._way_home: Floats = np.empty((0, 3))  # poses, from the end of the last stretch

    def towards(self, legs: Legs, way: Floats, later: Floats, exact: Bools) -> Stretch | None:
        """A curve along the way, and round its last corner towards the `later` ones.

        `exact` says which of those corners may not be cut, if there is room. Returns None if
        the budget allows no such stretch, and raises `NoGoal` if the ground allows none.
        """
        leeway, plan = self._leeway(legs), np.vstack([way, later])
        search = CurveSearch(leeway, _starts(legs, way), way, legs.turning)
        corner, radius = routes.length_of(way), leeway.radius

        def usable(poses: Floats) -> Bools:
            return leeway.can_turn(poses) & ~legs.avoids(poses[:, :2])

        def target(poses: Floats) -> Target:
            direct = posed(way[-1:], arrivals(poses[:2], way[-1], radius))
            return _target(np.vstack([ends, direct[usable(direct)]]), posts, plan, corner, legs)

        posts = _rejoining(plan[: len(way) + np.append(exact, True).argmax()], corner, radius)
        ends = np.column_stack([routes.points_at(plan, posts), routes.headings_at(plan, posts)])
        fits = usable(ends)
        posts, ends = posts[fits], np.vstack([ends[fits], _near(way[-1], radius, usable)])
        if len(ends) and (found := search.to(target)):
            curve, end = found
            corner = posts[end] if end < len(posts) else corner
        else:
            curve = None
        if curve is None or routes.length_of(curve[:, :2]) < legs.shortest:
            curve = search.nearest(lambda poses: usable(poses) & legs.usable(poses[:, :2]))
        if curve is None:
            raise NoGoal(
                f"there is no room to turn with a turning radius of {legs.turning_radius:g} m, "
                "from this position and heading"
            )
        return self._affordable(legs, leeway, curve, plan, corner)

    def homeward(self, legs: Legs, home: Floats) -> Stretch:
        """The curve to home, or its first part."""
        leeway, start = self._leeway(legs), _starts(legs, np.array([legs.here, home]))
        curve: Floats | None = self._way_home
        if not (
            len(self._way_home) > 1
            and (self._way_home[0] == start).all()
            and (self._way_home[-1, :2] == home).all()
            and leeway.allows(self._way_home)
        ):
            curve = _curve_home(leeway, start, home, legs.turning)
        if curve is None:
            raise NoGoal(f"no way home has a turning radius of {legs.turning_radius:g} m")
        stops = self._stops(legs, leeway, curve, also_last=True)
        last = stops[-1] if len(stops) else len(curve) - 1
        self._way_home = curve[last:]
        return _stretch(curve[: last + 1], curve[:, :2], curve[: last + 1, :2], home)

    def _leeway(self, legs: Legs) -> Leeway:
        return Leeway(legs.ground, self.obstacles, legs.turning_radius)

    def _affordable(
        self, legs: Legs, leeway: Leeway, curve: Floats, plan: Floats, progress: float
    ) -> Stretch | None:
        """As much of the curve as the budget allows. All of it is `progress` metres of the plan."""
        points, home = curve[:, :2], legs.home
        left = legs.left - BEND * legs.turning  # Each join of two stretches turns a little.
        spent = legs.costs(points)
        least = spent + (0.0 if home is None else _least_home(leeway, curve, home, legs.turning))
        within = (least <= left) & (routes.mileposts(points) >= legs.shortest)
        stops, lost = self._stops(legs, leeway, curve, within), False
        for attempt in range(CUTS):
            if not len(stops):
                break
            last = stops[-1]
            back: Floats | None = curve[[last]]
            if home is not None:
                back = _curve_home(leeway, curve[[last]], home, legs.turning)
            lost, over = back is None, np.inf
            if back is not None:
                over = legs.cost(np.vstack([points[:last], back[:, :2]])) - left
            if back is not None and over <= 0:
                self._way_home = back
                covered = routes.split(plan, max(progress - routes.length_of(points[last:]), 0))[0]
                goal = points[-1] if within[-1] and not attempt else points[last]
                ahead = np.vstack([points, routes.split(plan, progress)[1][1:]])
                return _stretch(curve[: last + 1], ahead, covered, goal)
            stops = stops[spent[stops] < spent[last] - min(over, spent[last]) / 2]
        if lost:
            raise NoGoal(f"no way back home has a turning radius of {legs.turning_radius:g} m")
        return None

    def _stops(
        self,
        legs: Legs,
        leeway: Leeway,
        curve: Floats,
        within: Bools | bool = True,
        *,
        also_last: bool = False,
    ) -> Ints:
        """Which poses of the curve may end a stretch, in order.

        They are within the longest leg and a rolling costmap, if there is room to turn so soon.
        """
        points = curve[:, :2]
        near = np.logical_and.accumulate(np.linalg.norm(points - legs.here, axis=1) <= legs.longest)
        near &= np.isin(
            points @ [1, 1j], self._surroundings.within_grid(points, legs.here) @ [1, 1j]
        )
        if also_last and near[-1]:
            return np.array([len(curve) - 1])
        stops = np.flatnonzero(within & (routes.mileposts(points) >= legs.shortest))
        stops = stops[leeway.can_turn(curve[stops]) & ~legs.avoids(points[stops])]
        return np.asarray(stops[near[stops]] if near[stops].any() else stops[:1])


def _stretch(curve: Floats, plan: Floats, covered: Floats, goal: Floats) -> Stretch:
    return Stretch(curve[:, :2], plan, goal, covered, float(curve[-1, 2]))


def _starts(legs: Legs, way: Floats) -> Floats:
    """The robot's pose or, if its heading is not known, those that it is free to start in."""
    if legs.heading is not None:
        return posed(legs.here[None], np.array([legs.heading]))
    return posed(legs.here[None], COMPASS + (routes.final_heading(way[:2]) or 0.0))


def _rejoining(plan: Floats, corner: float, radius: float) -> Floats:
    """Distances along the plan at which a curve may rejoin it. The first ends a plain fillet."""
    before, after = routes.headings_at(plan, corner + radius * np.array([-1e-6, 1e-6]))
    fillet = min(abs(np.tan((after - before) / 2)), PAST[-1])
    posts = corner + radius * np.append(fillet + 1e-6, PAST)
    return np.asarray(posts[posts < routes.length_of(plan)])


def _near(goal: Floats, radius: float, usable: Callable[[Floats], Bools]) -> Floats:
    """The usable poses at the goal, or else some of the nearest that there are."""
    poses = posed(goal[None], COMPASS)
    ring = np.column_stack([np.cos(COMPASS[::2]), np.sin(COMPASS[::2])])
    for share in SHORT_OF:
        if (fits := usable(poses)).any():
            return np.asarray(poses[fits])
        poses = posed(goal + share * radius * ring, COMPASS[::2])
    return np.asarray(poses[usable(poses)])


def _target(ends: Floats, posts: Floats, plan: Floats, corner: float, legs: Legs) -> Target:
    """Ends round a corner of the plan, of which the first lie at `posts` along it.

    They are judged by the way on to the plan, and by how much of it their curves miss.
    """
    radius, length = legs.turning_radius, routes.length_of(plan)
    if length <= corner:
        return Target(ends, np.zeros(len(ends)))
    marks = np.linspace(
        max(corner - VIEW * radius, 0), min(corner + VIEW * radius, length), 4 * VIEW
    )
    places = routes.points_at(plan, marks)
    beacon = posed(places[-1:], routes.headings_at(plan, marks[-1:]).repeat(len(ends)))
    onward = dubins(ends, beacon, radius).costs(legs.turning).reshape(-1, len(WORDS)).min(axis=1)
    passed = marks <= np.append(posts, [corner] * (len(ends) - len(posts)))[:, None]

    def missed(curves: Floats, which: Ints) -> Floats:
        offsets = (curves[..., :2] @ [1, 1j])[..., None] - places @ [1, 1j]
        gaps = np.abs(offsets).min(axis=1) / (STRAY * legs.ground.side)
        return np.asarray((gaps**2 * passed[which]).sum(axis=1) * (marks[1] - marks[0]))

    return Target(ends, onward, missed)


def _curve_home(leeway: Leeway, starts: Floats, home: Floats, turning: float) -> Floats | None:
    """The poses of a curve from one of the starts to home, where any heading will do."""

    def target(poses: Floats) -> Target:
        ends = posed(home[None], np.append(arrivals(poses[:4], home, leeway.radius), COMPASS))
        return Target(ends, np.zeros(len(ends)))

    way = leeway.ground.way(starts[0, :2], home)
    found = way is not None and CurveSearch(leeway, starts, way, turning).to(target)
    return found[0] if found else None


def _least_home(leeway: Leeway, poses: Floats, home: Floats, turning: float) -> Floats:
    """About the least that the way home can cost, from each of (n, 3) poses."""
    ends = posed(home[None], arrivals(poses, home, leeway.radius))
    direct = dubins(poses.repeat(2, axis=0), ends, leeway.radius).costs(turning)
    around = leeway.ground.distances(home[None], poses[:, :2])[0]
    return np.asarray(np.maximum(direct.reshape(len(poses), -1).min(axis=1), around))
