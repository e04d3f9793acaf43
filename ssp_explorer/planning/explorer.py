"""`Explorer`: readings in, the next stretch to drive out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, Grid, as_floats, as_points, as_position, finite, positive
from ssp_explorer.geometry.area import Area
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import routes
from ssp_explorer.planning.arrivals import Arrivals
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.frontiers import Frontiers
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.legs import Legs
from ssp_explorer.planning.objectives import OBJECTIVES, Objective
from ssp_explorer.planning.obstacles import Obstacles
from ssp_explorer.planning.seeking import Best, summit
from ssp_explorer.planning.sites import Sites
from ssp_explorer.planning.ssp_mi import MutualInformationRule
from ssp_explorer.planning.strategy import PLACES, Strategy
from ssp_explorer.planning.surroundings import Surroundings
from ssp_explorer.planning.track import Track
from ssp_explorer.planning.unseen import Unseen

SPENT, TIME_UP = "the budget is spent", "the time is up"
ATTEMPTS = 4  # goals to try in one decision, where the way to each is barred
ARRIVED = 1 / 8  # sides from a goal, at most, at which a robot may think that it is there
REVISED = 0.15  # of the distance left; a budget that has moved by more calls for a new plan
STRETCH = 1.0  # sides, at most, of a stretch that has several legs
SCORED = 100, 2000  # readings to a side, and in all, by which a trajectory is scored


class Explorer:
    """Chooses where to measure next within `bounds`, or within the polygon `area`.

    `objective` is "map" (learn the whole field), "threshold" (find where it is above `threshold`),
    "seek" (find its maximum) or "ssp_mi" (the paper's Algorithm 1). `minimize` turns them round.

    The mission ends after `budget` metres, `time_limit` seconds or `samples` single readings, or
    when the standard deviation is under `target_uncertainty` on 95% of the ground and the robot
    has passed close to all of it. With `return_home`, its last goals lead back to where it began,
    within those limits. A route's seconds are its length over `speed`, plus its turning over
    `turn_rate`, and no bend is tighter than `turning_radius`.

    Goals keep `clearance` metres from obstacles, and lie between `min_leg` and `max_leg` from the
    robot. No leg enters a `keep_out` zone or leaves the area.
    """

    def __init__(
        self,
        bounds: ArrayLike,
        *,
        objective: str = "map",
        threshold: float | None = None,
        budget: float | None = None,
        time_limit: float | None = None,
        samples: int | None = None,
        speed: float | None = None,
        turn_rate: float | None = None,
        turning_radius: float = 0.0,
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
        if objective == "threshold" and threshold is None:
            raise ValueError("the objective 'threshold' needs a threshold")
        if time_limit is not None and speed is None:
            raise ValueError("time_limit needs a speed, in metres a second")
        if samples is not None and positive(samples, "samples") % 1:
            raise ValueError(f"samples must be a whole number, got {samples!r}")
        self.objective, self.minimize, self.return_home = objective, minimize, return_home
        self.threshold = None if threshold is None else finite(threshold, "threshold")
        self.budget, self.time_limit = _limit(budget, "budget"), _limit(time_limit, "time_limit")
        self.samples = samples
        self.speed, self.turn_rate = _limit(speed, "speed"), _limit(turn_rate, "turn_rate")
        self.turning_radius = turning_radius and positive(turning_radius, "turning_radius")
        self.target_uncertainty = target_uncertainty and positive(
            target_uncertainty, "target_uncertainty"
        )
        self.model = FieldModel(bounds, resolution=resolution, encoder=encoder)
        self.area = area or Area.from_bounds(bounds)
        self.travelled = self.elapsed = 0.0  # metres and seconds
        self.sampled = 0  # sites that are done, under `samples`
        self.site: Floats | None = None  # that the goals now lead to, under `samples`
        self.home: Floats | None = None
        self.finished: str | None = None  # why; goals that lead home may still follow
        self.plan: Floats = np.empty((0, 2))
        self.min_leg = min_leg if min_leg is None else positive(min_leg, "min_leg")
        self.max_leg = _limit(max_leg, "max_leg")
        self.home_within = np.inf  # metres from home or a goal, at most, that count as there
        self.known_only = False  # never plan beyond the known free space
        self._surroundings = Surroundings()
        self.set_keep_out(keep_out, clearance)
        self._track = Track(self.model)
        self._strategy = Strategy(self.model, self._track, seed)
        self._sites = Sites(self.model, self._track)
        self._visit: Floats = np.empty((0, 2))  # the site, and those that are to follow it
        self._sampled_before = 0  # when that site was chosen
        self._frontiers = Frontiers(self._surroundings)
        self._arrivals = Arrivals()
        self._rule = MutualInformationRule()
        self._avoided: tuple[Floats, float] = np.empty((0, 2)), 0.0
        self._terms: tuple[object, ...] = ()  # under which the last goal was chosen
        self._stretch: Floats = np.empty((0, 2))  # that was handed out, from the robot on
        self._heading: float | None = None
        self._planned_end = np.inf  # metres travelled at which the plan was to end
        self.curiosity = curiosity

    @property
    def curiosity(self) -> float:
        """The share of the effort that goes to the whole map; the rest goes to the question.

        Set it at any time. None makes it follow the objective: 1 for "map", and otherwise 0.
        """
        return float(self.objective == "map") if self._curiosity is None else self._curiosity

    @curiosity.setter
    def curiosity(self, share: float | None) -> None:
        if share is not None and not 0 <= as_floats(share, "curiosity") <= 1:
            raise ValueError(f"curiosity must be from 0 to 1, got {share!r}")
        self._curiosity = share

    @property
    def frontiers(self) -> Floats:
        """(n, 2) openings in the costmap, as of the last goal, that lead to floor not yet seen."""
        places = self._frontiers.places
        return np.empty((0, 2)) if places is None else places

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
        places = as_points(points, finite=False)
        self._track.note_blind(places[np.isnan(as_floats(values, "values")).ravel()])
        if self._at_site(places):
            self.sampled += 1
        self.model.refresh()

    def avoid(self, points: ArrayLike, radius: float) -> None:
        """Offer no goal within `radius` of the (n, 2) points. Replaces the earlier set."""
        self._avoided = as_points(points).copy(), radius

    def next_route(
        self,
        position: ArrayLike,
        heading: float | None = None,
        elapsed: float | None = None,
        travelled: float | None = None,
    ) -> Floats | None:
        """The (k, 2) points to drive next without stopping, or None when the mission is over.

        `heading` is in radians, and `elapsed` and `travelled` are the seconds and metres spent so
        far. Any that is not given is worked out from the positions of successive calls. Raises
        `NoGoal` if the robot is blocked.
        """
        legs = self._take_stock(as_position(position), heading, elapsed, travelled)
        if (stretch := self._decide(legs)) is None:
            return None
        if self.site is not None:
            way = self.plan[: (self.plan == self.site).all(axis=1).argmax() + 1]
            stretch = np.vstack([routes.subdivided(way, min(self.max_leg, 1e300))[:-1], self.site])
        elif not (self.turning_radius or self._objective.seeks):
            stretch = legs.continued(stretch, self.plan, STRETCH * legs.ground.side)
        return self._hand_out(stretch)

    def next_waypoint(self, position: ArrayLike, travelled: float | None = None) -> Floats | None:
        """Like `next_route`, for a robot that takes one goal, of shape (2,), at a time."""
        stretch = self._decide(self._take_stock(as_position(position), None, None, travelled))
        return None if stretch is None else np.asarray(self._hand_out(stretch)[-1])

    def distance_home(self, position: ArrayLike, later: ArrayLike | None = None) -> float:
        """The metres that a robot at `position` keeps in hand for the way home.

        With `later`, they are those from that place instead. It is 0 without `return_home`.
        Raises `NoGoal` if there is no free ground.
        """
        here = as_position(position)
        start = here if later is None else as_position(later, "later")
        legs = replace(self._legs(self._ground(here), here), turning=0.0)
        return float(legs.way_home(start[None])[0])

    def best(self) -> Best | None:
        """The highest place so far, or with `minimize` the lowest; None before any reading."""
        return summit(self.model, self._objective.sign, self.area.contains)

    def information(self, trajectory: ArrayLike) -> float:
        """The mutual information, in nats, between the field and readings along (k, 2) corners."""
        route = as_points(trajectory, "trajectory")
        if not len(route):
            return 0.0
        step = max(self.area.side / SCORED[0], routes.length_of(route) / SCORED[1])
        return self.model.information(routes.resampled(route, step))

    def acquisition(self, xs: ArrayLike, ys: ArrayLike) -> Floats:
        """How much a reading is wanted at each place, as (len(ys), len(xs)).

        It is the expected loss that the planner is lowering, scaled from 0 to 1. For "ssp_mi" it
        is the paper's score.
        """
        mean, variance = self.model.predict_grid(xs, ys)
        if self.objective == "ssp_mi":
            noise = self.model.hyperparameters.reading_variance
            return self._rule.score(self._objective.sign * mean, variance + noise)
        places = Grid(np.asarray(xs, dtype=float), np.asarray(ys, dtype=float)).points
        loss = (self._strategy.planned_for or self._objective).loss(mean, variance)
        loss *= self._track.promising(places).reshape(loss.shape)
        return np.asarray(loss / loss.max())

    @property
    def _objective(self) -> Objective:
        threshold = self.threshold if self.objective == "threshold" else None
        return Objective(self.curiosity, -1.0 if self.minimize else 1.0, threshold)

    @property
    def _reach(self) -> float:
        """The metres that the time allows, if the robot never turns."""
        return np.inf if self.speed == np.inf else (self.time_limit - self.elapsed) * self.speed

    def _at_site(self, places: Floats) -> bool:
        """Whether readings at the (n, 2) places are the first at the site that was handed out."""
        site, stretch = self.site, self._stretch
        if site is None or self.sampled != self._sampled_before or (stretch[-1] != site).any():
            return False
        near = min(ARRIVED * self.area.side, float(np.linalg.norm(site - stretch[0])))
        return not (np.linalg.norm(places - site, axis=1) >= near).all()

    def _ground(self, here: Floats) -> Ground:
        return self._surroundings.ground(self.area, here, known_only=self.known_only)

    def _take_stock(
        self, here: Floats, heading: float | None, elapsed: float | None, travelled: float | None
    ) -> Legs:
        """Account for what was driven since the last call, and see what that leaves."""
        ground, driven = self._ground(here), routes.driven_to(self._stretch, here)
        metres = routes.length_of(driven[:-1]) + ground.driven(*driven[-2:])
        metres = metres if travelled is None else finite(travelled, "travelled") - self.travelled
        seconds = metres / self.speed + routes.turning_of(driven, self._heading) / self.turn_rate
        self.elapsed = self.elapsed + seconds if elapsed is None else finite(elapsed, "elapsed")
        self.travelled += metres
        self._heading = routes.final_heading(driven, self._heading)
        self._heading = self._heading if heading is None else finite(heading, "heading")
        self._track.extend(driven, self.travelled)
        self._arrivals.note(here, min(ARRIVED * self.area.side, self.home_within))
        self._strategy.account(metres, self.curiosity, ground.side)
        self.home = here if self.home is None else self.home
        self.plan = self._stretch = here[None]
        legs = self._legs(ground, here)
        # An area that follows the known free space changes too often to drop the route for.
        terms = self._objective, self.return_home, self.known_only or self.area
        if terms != self._terms:
            self._terms = terms
            self._strategy.start_afresh()
        low, high = sorted((self.travelled + legs.left, self._planned_end))
        if high > low + REVISED * max(low - self.travelled, 2 * ground.side):
            self._planned_end = self.travelled + legs.left
            self._strategy.revise()
        return legs

    def _legs(self, ground: Ground, here: Floats) -> Legs:
        home = (
            ground.nearest_free(self.home) if self.return_home and self.home is not None else None
        )
        reach, span = self._surroundings.window(here)
        shortest = min(self.min_leg or ground.side / 50, self.max_leg / 3, reach / 3)
        longest, tolerance = min(self.max_leg, span), self._arrivals.tolerance
        shortest = max(shortest, min(2 * tolerance, longest / 2, reach / 2))
        left = self.budget - self.travelled
        # Turning costs time, and no distance.
        timed = self.speed < np.inf and self._reach <= 2 * left
        return Legs(
            ground,
            here,
            min(left, self._reach),
            home,
            shortest,
            longest,
            *self._avoided,
            tolerance,
            self._heading,
            self.speed / self.turn_rate if timed else 0.0,
            self.turning_radius,
        )

    def _decide(self, legs: Legs) -> Floats | None:
        """The next stretch, from the robot on. It explores while it can, and then goes home."""
        spent = TIME_UP if self._reach < self.budget - self.travelled else SPENT
        if not self.finished and self.samples and self.sampled >= self.samples:
            self.finished = "the samples are taken"
        if not self.finished and legs.spare < legs.shortest:
            self.finished = spent
        for _ in range(0 if self.finished else ATTEMPTS):
            unseen = self._unseen(legs)
            if unseen and not len(unseen.places):
                self.finished = "the uncertainty target is met"
                break
            wanted, *later = self._choose(legs, unseen)
            if (way := legs.ground.way(legs.here, wanted)) is not None:
                part = legs.affordable(way)
                if np.linalg.norm(part[-1] - legs.here) < legs.shortest:
                    self.finished = spent
                    break
                if (stretch := self._set_out(legs, part, later if part is way else [])) is not None:
                    self.site = part[-1] if self.samples else None
                    return stretch
            avoided = np.vstack([legs.avoided, wanted])
            legs = replace(legs, avoided=avoided, radius=max(legs.radius, legs.shortest))
        self.site = None
        if not self.finished:
            raise NoGoal("every way ahead is being avoided or has no free ground")
        return None if legs.home is None else self._go_home(legs, legs.home)

    def _unseen(self, legs: Legs) -> Unseen | None:
        """What is left to look at, once the model thinks that the uncertainty target is met."""
        if self.target_uncertainty and self.model.readings:
            variance = self.model.predict(legs.ground.places(PLACES), noise=False)[1]
            if max(np.quantile(variance, 0.95), variance.mean()) <= self.target_uncertainty**2:
                return Unseen(self.model, self._track, legs)
        return None

    def _choose(self, legs: Legs, unseen: Unseen | None) -> Floats:
        """The next goal and any that would follow it, as (k, 2). Unseen ground comes first."""
        if self.samples:
            return self._next_sites(legs, self.samples)
        if unseen and unseen.few:
            return unseen.goal()[None]
        if unseen or self.objective != "ssp_mi":
            if (frontier := self._frontiers.goal(legs)) is not None:
                return frontier
            objective = Objective() if unseen else self._objective
            return self._strategy.choose(legs, objective, self.travelled)
        goals = legs.offered(legs.ground.places(PLACES))[0]
        goals = goals[self._track.promising(goals)]
        mean, variance = self.model.predict(goals)
        return goals[[self._rule.choose(self._objective.sign * mean, variance)]]

    def _next_sites(self, legs: Legs, samples: int) -> Floats:
        """The site that the robot is on its way to, or else a new one, and those after it."""
        site, taken = self._visit[:1], self.sampled != self._sampled_before
        if taken or not (legs.usable(site) & legs.ground.free(site)).any():
            self._visit = self._sites.ahead(legs, self._objective, self.sampled, int(samples))
            self._sampled_before = self.sampled
        return self._visit

    def _set_out(self, legs: Legs, way: Floats, later: list[Floats]) -> Floats | None:
        """The first stretch of the way, if there is one. Every goal passes here."""
        self.plan, ground = np.vstack([way, *later]), legs.ground
        for stops in legs.stops(way):
            stops = self._surroundings.within_grid(stops, legs.here)[::-1]
            for allows in (ground.detours.roomy, ground.workspace.allows):
                for stop in stops:
                    if allows(legs.here, stop)[0]:
                        return np.array([legs.here, stop])
        return None

    def _hand_out(self, stretch: Floats) -> Floats:
        self._stretch, self._arrivals.goal = stretch, stretch[-1]
        return stretch[1:].copy()

    def _go_home(self, legs: Legs, home: Floats) -> Floats | None:
        near = max(legs.shortest / 2, 1.25 * legs.tolerance)
        if self.distance_home(legs.here) <= min(near, self.home_within):
            self.plan = legs.here[None]
            if self.home is not None and self._surroundings.cut_off(self.area, self.home, home):
                raise NoGoal("there is no way home")
            return None
        if (way := legs.ground.way(legs.here, home)) is not None:
            for attempt in (legs, replace(legs, avoided=np.empty((0, 2)), shortest=0.0)):
                if (stretch := self._set_out(attempt, way, [])) is not None:
                    return stretch
        raise NoGoal("the way home has no free ground")


def _limit(value: float | None, name: str) -> float:
    return np.inf if value is None else positive(value, name)
