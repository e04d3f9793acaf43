"""`Explorer`: readings in, the next waypoint out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Bools, Floats, as_floats, as_points, as_position, positive
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import routes
from ssp_explorer.planning.area import Area
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.itinerary import Itinerary
from ssp_explorer.planning.obstacles import Obstacles
from ssp_explorer.planning.seeking import S, Best, best_place, improvement, seek
from ssp_explorer.planning.ssp_mi import MutualInformationRule
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.surroundings import Surroundings

OBJECTIVES = ("map", "seek", "ssp_mi")
PLACES = 1024  # goals that the paper's rule chooses from, and at which uncertainty is judged
SURVEY = 3.0  # sides of coverage, at most, with which a search begins
TRUSTED = 3.0  # sides to drive before the uncertainty may end a mission
HOME_MARGIN = 1.1  # on the distance home, where the way there is not straight
SCORED = 100, 2000  # readings to a side, and in all, by which a trajectory is scored


class Explorer:
    """Chooses where to measure next within `bounds`, or within the polygon `area`.

    `objective` is "map" (learn the whole field), "seek" (find its maximum, or with `minimize` its
    minimum) or "ssp_mi" (the paper's Algorithm 1). The mission ends after `budget` metres, or
    when the standard deviation is under `target_uncertainty` on 95% of the ground. With
    `return_home`, its last goals lead back to where it began, within the budget. Goals keep
    `clearance` metres from obstacles, and at least `min_leg` from the robot.
    """

    def __init__(
        self,
        bounds: ArrayLike,
        *,
        objective: str = "map",
        budget: float | None = None,
        seed: int = 0,
        resolution: float | None = None,
        encoder: str = "lattice",
        area: Area | None = None,
        min_leg: float | None = None,
        curiosity: float | None = None,
        minimize: bool = False,
        target_uncertainty: float | None = None,
        return_home: bool = False,
        keep_out: Sequence[Area] = (),
        clearance: float = 0.0,
    ) -> None:
        if objective not in OBJECTIVES:
            raise ValueError(f"objective must be one of {OBJECTIVES}, got {objective!r}")
        self.objective, self.minimize, self.return_home = objective, minimize, return_home
        self.budget = np.inf if budget is None else positive(budget, "budget")
        self.target_uncertainty = target_uncertainty and positive(target_uncertainty, "target_uncertainty")
        self.model = FieldModel(bounds, resolution=resolution, encoder=encoder)
        self.area = area or Area.from_bounds(bounds)
        self.travelled = 0.0
        self.home: Floats | None = None
        self.finished: str | None = None  # why; goals that lead home may still follow
        self.plan: Floats = np.empty((0, 2))
        self._min_leg = min_leg if min_leg is None else positive(min_leg, "min_leg")
        self.known_only = False  # never plan beyond the known free space
        self._surroundings = Surroundings(tuple(keep_out), clearance and positive(clearance, "clearance"))
        self._random = np.random.default_rng(seed)
        self._rule = MutualInformationRule()
        self._itinerary = Itinerary(self.model)
        self._avoided: tuple[Floats, float] = np.empty((0, 2)), 0.0
        self._mapping, self._mapped = True, 0.0  # the last leg was for coverage; metres of those
        self._curiosity: float | None = None
        self._owed = 0.0  # metres by which coverage is behind its share
        self.curiosity = curiosity

    @property
    def curiosity(self) -> float:
        """The share of the distance that goes to mapping; the rest goes to seeking.

        Set it at any time. None makes it follow the objective: 1 for "map", 0 for "seek".
        """
        return float(self.objective == "map") if self._curiosity is None else self._curiosity

    @curiosity.setter
    def curiosity(self, share: float | None) -> None:
        if share is not None and not 0 <= as_floats(share, "curiosity") <= 1:
            raise ValueError(f"curiosity must be from 0 to 1, got {share!r}")
        if share != self._curiosity:
            self._curiosity, self._owed = share, 0.0
            self._itinerary.forget()

    def set_area(self, area: Area) -> None:
        """Survey another area from now on, such as a larger one. Every reading is kept."""
        self.model.set_bounds(area.bounds)
        self.area = area

    def set_obstacles(self, obstacles: Obstacles | None) -> None:
        """Plan around these from now on, in place of any earlier ones."""
        self._surroundings.update(obstacles)

    def observe(self, points: ArrayLike, values: ArrayLike, times: ArrayLike | None = None) -> None:
        """Add readings, as `FieldModel.update` does, and refit if that is due."""
        self.model.update(points, values, times)
        self.model.refresh()

    def avoid(self, points: ArrayLike, radius: float) -> None:
        """Offer no goal within `radius` of the (n, 2) points. Replaces the earlier set."""
        self._avoided = as_points(points).copy(), radius

    def next_waypoint(self, position: ArrayLike, travelled: float | None = None) -> Floats | None:
        """The next goal, shape (2,), or None when the mission is over.

        `travelled` is the distance driven so far. Without it, the shortest ways between the
        positions of successive calls are summed. Raises `NoGoal` if the robot is blocked.
        """
        here = as_position(position)
        ground = self._surroundings.ground(self.area, here, known_only=self.known_only)
        self._advance(ground, here, travelled)
        self.finished = self.finished or self._reason_to_stop(ground, here)
        if self.finished is None:
            goal = self._affordable(ground, here, self._choose(ground, here))
            if np.linalg.norm(goal - here) >= self._shortest_leg(ground) / 2:
                return self._first_leg(ground, here, goal)
            self.finished = "the budget is spent"
        self.plan = here[None]
        if self.return_home and self._way_home(ground, here[None])[0] > self._shortest_leg(ground):
            return self._first_leg(ground, here, ground.nearest_free(self.home))
        return None

    def best(self) -> Best | None:
        """The highest place so far, or with `minimize` the lowest; None before any reading."""
        return best_place(self.model, self._sign)

    def information(self, trajectory: ArrayLike) -> float:
        """The mutual information, in nats, between the field and readings along (k, 2) corners."""
        route = as_points(trajectory, "trajectory")
        if not len(route):
            return 0.0
        step = max(self.area.side / SCORED[0], routes.length_of(route) / SCORED[1])
        return self.model.information(routes.resampled(route, step))

    def acquisition(self, xs: ArrayLike, ys: ArrayLike) -> Floats:
        """How much the objective wants a reading at each place, as (len(ys), len(xs)).

        For "ssp_mi" it is the paper's score. Otherwise it runs from 0 to 1, and blends by
        curiosity the information in a reading and its expected improvement.
        """
        mean, variance = self.model.predict_grid(xs, ys)
        noise = self.model.hyperparameters.reading_variance
        if self.objective == "ssp_mi":
            return self._rule.score(self._sign * mean, variance + noise)
        worth = np.log1p(variance / noise)
        worth *= self.curiosity / worth.max()
        if self.curiosity < 1:
            promise = improvement(self._sign * mean, variance, np.max(self._sign * mean))
            worth += (1 - self.curiosity) * promise / promise.max()
        return np.asarray(worth)

    @property
    def _sign(self) -> float:
        return -1.0 if self.minimize else 1.0

    def _shortest_leg(self, ground: Ground) -> float:
        return self._min_leg or ground.side / 50

    def _advance(self, ground: Ground, here: Floats, travelled: float | None) -> None:
        """Account for the distance since the last call."""
        if travelled is None:
            travelled = self.travelled + float(ground.distances(self.plan[:1], here[None]).sum())
        step, self.travelled = travelled - self.travelled, travelled
        self._mapped += step * self._mapping
        self._owed += step * (self.curiosity - self._mapping)
        self.home = here if self.home is None else self.home
        self.plan = here[None]

    def _reason_to_stop(self, ground: Ground, here: Floats) -> str | None:
        left = self.budget - self.travelled - self._way_home(ground, here[None])[0]
        if left < self._shortest_leg(ground):
            return "the budget is spent"
        if self.target_uncertainty and self.model.readings and self.travelled >= TRUSTED * ground.side:
            variance = self.model.predict(ground.places(PLACES), noise=False)[1]
            if np.quantile(variance, 0.95) <= self.target_uncertainty**2:
                return "the uncertainty target is met"
        return None

    def _choose(self, ground: Ground, here: Floats) -> Floats:
        """The objective's goal. Sets `plan` to what would follow it."""
        left = self.budget - self.travelled

        def usable(goals: Floats) -> Bools:
            points, radius = self._avoided
            clear = (np.linalg.norm(goals[:, None] - points, axis=2) > radius).all(axis=1)
            return np.asarray(clear & (np.linalg.norm(goals - here, axis=1) >= self._shortest_leg(ground)))

        def offered(goals: Floats) -> tuple[Floats, Floats]:
            goals = goals[usable(goals) & ground.free(goals)]
            if not len(goals):
                raise NoGoal("every place within reach is being avoided or is too close")
            distances = ground.distances(here[None], goals)[0]
            within = distances <= max(left, distances.min())
            return goals[within], distances[within]

        if self.objective == "ssp_mi":
            goals = offered(ground.places(PLACES))[0]
            mean, variance = self.model.predict(goals)
            return np.asarray(goals[self._rule.choose(self._sign * mean, variance)])

        survey = min(SURVEY * ground.side, S["survey"] * self.budget) - self._mapped
        share = max(survey, self.curiosity * left if self.curiosity else 0.0)
        # Each activity goes on for a side at a time, so that the robot does not dither.
        turn = self._owed > (-0.5 if self._mapping else 0.5) * ground.side or self.curiosity == 1
        was_mapping, self._mapping = self._mapping, survey > 0.1 * ground.side or (turn and share > 0)
        if not self._mapping:
            return seek(self.model, ground, here, self._sign, offered, self._random)
        if not was_mapping:
            self._itinerary.forget()
        end = ground.nearest_free(self.home) if self.return_home and share >= left else None
        goal = self._itinerary.goal(ground, here, done=self._mapped, left=min(share, left), end=end, usable=usable)
        if goal is None:  # the whole route is barred, so go where the least is known
            goals = offered(ground.places(PLACES))[0]
            return np.asarray(goals[self.model.predict(goals)[1].argmax()])
        self.plan = np.vstack([here, self._itinerary.corners])
        return goal

    def _way_home(self, ground: Ground, points: Floats) -> Floats:
        """The distance to keep in hand at each point."""
        if not self.return_home or self.home is None:
            return np.zeros(len(points))
        distances = ground.distances(ground.nearest_free(self.home)[None], points)[0]
        return distances * (1.0 if ground.open else HOME_MARGIN)

    def _affordable(self, ground: Ground, here: Floats, goal: Floats) -> Floats:
        """The goal, or the last place on the way to it that the budget allows."""
        way, left = ground.path(here, goal), self.budget - self.travelled
        length = routes.length_of(way)
        if length + self._way_home(ground, goal[None])[0] <= left:
            return goal
        distances = np.linspace(0, min(length, left * (1 - 1e-9)), 100)
        points = routes.points_at(way, distances)
        fits = (distances + self._way_home(ground, points) <= left) & ground.free(points)
        self.plan = here[None]
        return np.asarray(points[np.flatnonzero(fits).max(initial=0)])

    def _first_leg(self, ground: Ground, here: Floats, goal: Floats) -> Floats:
        """The goal or, since a navigator knows nothing of the area, a corner on the way to it."""
        way = ground.path(here, goal)[1:]
        if len(self.plan) < 2:
            self.plan = np.vstack([here, way])
        allowed = ground.allows(np.tile(here, (len(way), 1)), way)
        good = ground.free(way) & (np.linalg.norm(way - here, axis=1) > self._shortest_leg(ground) / 2)
        good[-1] = True
        last = int(np.flatnonzero(allowed & good).max(initial=good.argmax()))
        return self._surroundings.within_grid(ground, np.vstack([here, way[: last + 1]]))
