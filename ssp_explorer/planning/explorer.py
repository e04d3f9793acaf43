"""`Explorer`: readings in, the next waypoint out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, as_floats, as_points, as_position, positive
from ssp_explorer.geometry.area import Area
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import routes
from ssp_explorer.planning.arrivals import Arrivals
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.legs import Legs
from ssp_explorer.planning.obstacles import Obstacles
from ssp_explorer.planning.seeking import Best, improvement, summit
from ssp_explorer.planning.ssp_mi import MutualInformationRule
from ssp_explorer.planning.strategy import PLACES, Strategy
from ssp_explorer.planning.surroundings import Surroundings
from ssp_explorer.planning.track import Track
from ssp_explorer.planning.unseen import Unseen

OBJECTIVES = ("map", "seek", "ssp_mi")
SPENT = "the budget is spent"
ATTEMPTS = 4  # goals to try in one decision, where the way to each is barred
ARRIVED = 1 / 8  # sides from a goal, at most, at which a robot may think that it is there
REVISED = 0.15  # of the distance left; a budget that has moved by more calls for a new plan
SCORED = 100, 2000  # readings to a side, and in all, by which a trajectory is scored


class Explorer:
    """Chooses where to measure next within `bounds`, or within the polygon `area`.

    `objective` is "map" (learn the whole field), "seek" (find its maximum, or with `minimize` its
    minimum) or "ssp_mi" (the paper's Algorithm 1). The mission ends after `budget` metres, or
    when the standard deviation is under `target_uncertainty` on 95% of the ground and the robot
    has passed close to all of it. With `return_home`, its last goals lead back to where it began,
    within the budget. Goals keep `clearance` metres from obstacles, and lie between `min_leg` and
    `max_leg` from the robot. No leg enters a `keep_out` zone or leaves the area.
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
        max_leg: float | None = None,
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
        self.target_uncertainty = target_uncertainty and positive(
            target_uncertainty, "target_uncertainty"
        )
        self.model = FieldModel(bounds, resolution=resolution, encoder=encoder)
        self.area = area or Area.from_bounds(bounds)
        self.travelled = 0.0
        self.home: Floats | None = None
        self.finished: str | None = None  # why; goals that lead home may still follow
        self.plan: Floats = np.empty((0, 2))
        self.min_leg = min_leg if min_leg is None else positive(min_leg, "min_leg")
        self.max_leg = np.inf if max_leg is None else positive(max_leg, "max_leg")
        self.home_within = np.inf  # metres from home or a goal, at most, that count as there
        self.known_only = False  # never plan beyond the known free space
        self._surroundings = Surroundings()
        self.set_keep_out(keep_out, clearance)
        self._track = Track(self.model)
        self._strategy = Strategy(self.model, self._track, seed)
        self._arrivals = Arrivals()
        self._rule = MutualInformationRule()
        self._avoided: tuple[Floats, float] = np.empty((0, 2)), 0.0
        self._terms: tuple[object, ...] = ()  # under which the last goal was chosen
        self._planned_budget = self.budget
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
        self._curiosity = share

    def set_area(self, area: Area) -> None:
        """Survey another area from now on, such as a larger one. Every reading is kept."""
        self.model.set_bounds(area.bounds)
        self.area = area

    def set_keep_out(self, zones: Sequence[Area], clearance: float) -> None:
        """Stay out of these zones from now on, and `clearance` metres from them and obstacles."""
        self.keep_out = tuple(zones)
        self._surroundings.bar(self.keep_out, clearance and positive(clearance, "clearance"))

    def set_obstacles(self, obstacles: Obstacles | None) -> None:
        """Plan and map around these from now on, in place of any earlier ones."""
        self._surroundings.update(obstacles)
        self.model.set_obstacles(obstacles)

    def observe(
        self,
        points: ArrayLike,
        values: ArrayLike,
        times: ArrayLike | None = None,
        source: ArrayLike | None = None,
    ) -> None:
        """Add readings, as `FieldModel.update` does, and refit if that is due."""
        self.model.update(points, values, times, source)
        self._track.note_blind(
            as_points(points, finite=False)[np.isnan(as_floats(values, "values")).ravel()]
        )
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
        legs = self._legs(ground, here)
        shortest, home = legs.shortest, legs.home
        if not self.finished and legs.spare < shortest:
            self.finished = SPENT
        for _ in range(0 if self.finished else ATTEMPTS):
            unseen = self._unseen(legs)
            if unseen and not len(unseen.places):
                self.finished = "the uncertainty target is met"
                break
            wanted, *later = self._choose(legs, unseen)
            if (way := ground.way(here, wanted)) is not None:
                part = legs.affordable(way)
                if np.linalg.norm(part[-1] - here) < shortest:
                    self.finished = SPENT
                    break
                if (first := self._set_out(legs, part, later if part is way else [])) is not None:
                    return first
            legs = replace(
                legs, avoided=np.vstack([legs.avoided, wanted]), radius=max(legs.radius, shortest)
            )
        if not self.finished:
            raise NoGoal("every way ahead is being avoided or has no free ground")
        return None if home is None else self._go_home(legs, home)

    def distance_home(self, position: ArrayLike, later: ArrayLike | None = None) -> float:
        """The metres that a robot at `position` keeps in hand for the way home.

        With `later`, they are those from that place instead. It is 0 without `return_home`.
        Raises `NoGoal` if there is no free ground.
        """
        here = as_position(position)
        ground = self._surroundings.ground(self.area, here, known_only=self.known_only)
        start = here if later is None else as_position(later, "later")
        return float(self._legs(ground, here).way_home(start[None])[0])

    def best(self) -> Best | None:
        """The highest place so far, or with `minimize` the lowest; None before any reading."""
        return summit(self.model, self._sign, self.area.contains)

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

    def _advance(self, ground: Ground, here: Floats, travelled: float | None) -> None:
        """Account for the distance since the last call."""
        if travelled is None:
            travelled = self.travelled + sum(ground.driven(last, here) for last in self.plan[:1])
        self._arrivals.note(here, min(ARRIVED * self.area.side, self.home_within))
        self._strategy.account(travelled - self.travelled, self.curiosity, ground.side)
        self.travelled = travelled
        # An area that follows the known free space changes too often to drop the route for.
        terms = self.curiosity, self.return_home, self.known_only or self.area
        if terms != self._terms:
            self._terms = terms
            self._strategy.start_afresh()
        low, high = sorted((self.budget, self._planned_budget))
        if high > low + REVISED * max(low - travelled, 2 * ground.side):
            self._planned_budget = self.budget
            self._strategy.revise()
        self.home = here if self.home is None else self.home
        self.plan = here[None]

    def _legs(self, ground: Ground, here: Floats) -> Legs:
        home = (
            ground.nearest_free(self.home) if self.return_home and self.home is not None else None
        )
        reach, span = self._surroundings.window(here)
        shortest = min(self.min_leg or ground.side / 50, self.max_leg / 3, reach / 3)
        longest, tolerance = min(self.max_leg, span), self._arrivals.tolerance
        shortest = max(shortest, min(2 * tolerance, longest / 2, reach / 2))
        left = self.budget - self.travelled
        return Legs(ground, here, left, home, shortest, longest, *self._avoided, tolerance)

    def _unseen(self, legs: Legs) -> Unseen | None:
        """What is left to look at, once the model thinks that the uncertainty target is met."""
        if self.target_uncertainty and self.model.readings:
            self._track.stops.append(legs.here)
            variance = self.model.predict(legs.ground.places(PLACES), noise=False)[1]
            if max(np.quantile(variance, 0.95), variance.mean()) <= self.target_uncertainty**2:
                return Unseen(self.model, self._track, legs)
        return None

    def _choose(self, legs: Legs, unseen: Unseen | None) -> Floats:
        """The next goal and any that would follow it, as (k, 2). Unseen ground comes first."""
        if unseen and unseen.few:
            return unseen.goal()[None]
        if unseen or self.objective != "ssp_mi":
            curiosity = 1.0 if unseen else self.curiosity
            return self._strategy.choose(
                legs, curiosity=curiosity, sign=self._sign, travelled=self.travelled
            )
        goals = legs.offered(legs.ground.places(PLACES))[0]
        goals = goals[self._track.promising(goals)]
        mean, variance = self.model.predict(goals)
        return goals[[self._rule.choose(self._sign * mean, variance)]]

    def _set_out(self, legs: Legs, way: Floats, later: list[Floats]) -> Floats | None:
        """The first goal on the way, if there is one. Every goal that is handed out passes here."""
        self.plan, ground = np.vstack([way, *later]), legs.ground
        for stops in legs.stops(way):
            stops = self._surroundings.within_grid(stops, legs.here)[::-1]
            for allows in (ground.detours.roomy, ground.workspace.allows):
                for stop in stops:
                    if allows(legs.here, stop)[0]:
                        self._arrivals.goal = stop
                        return np.array(stop)
        return None

    def _go_home(self, legs: Legs, home: Floats) -> Floats | None:
        near = max(legs.shortest / 2, 1.25 * legs.tolerance)
        if legs.way_home(legs.here[None])[0] <= min(near, self.home_within):
            self.plan = legs.here[None]
            if self.home is not None and self._surroundings.cut_off(self.area, self.home, home):
                raise NoGoal("there is no way home")
            return None
        if (way := legs.ground.way(legs.here, home)) is not None:
            for attempt in (legs, replace(legs, avoided=np.empty((0, 2)), shortest=0.0)):
                if (first := self._set_out(attempt, way, [])) is not None:
                    return first
        raise NoGoal("the way home has no free ground")
