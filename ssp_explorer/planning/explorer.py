"""`Explorer`: readings in, the next waypoint out."""

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, as_points, as_position, positive
from ssp_explorer.model import FieldModel
from ssp_explorer.planning.area import Area
from ssp_explorer.planning.ssp_mi import MutualInformationRule

OBJECTIVES = ("map", "ssp_mi")
CANDIDATES = 32  # goals to a side
SHORTLIST = 24  # legs whose information is computed in full
READINGS = 25  # to a side, along a leg


class NoGoal(RuntimeError):
    """No place can be offered now, although the mission is not over."""


class Explorer:
    """Chooses where to measure next within `bounds`, or within the polygon `area`.

    `objective` is "map", the leg with the most information per metre, or "ssp_mi", the paper's
    Algorithm 1. `budget` is the distance to travel, and `min_leg` the shortest leg, in metres.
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
    ) -> None:
        if objective not in OBJECTIVES:
            raise ValueError(f"objective must be one of {OBJECTIVES}, got {objective!r}")
        self.objective = objective
        self.budget = np.inf if budget is None else positive(budget, "budget")
        self.model = FieldModel(bounds, resolution=resolution, encoder=encoder)
        self.area = area or Area.from_bounds(bounds)
        self.min_leg = self.area.side / 50 if min_leg is None else positive(min_leg, "min_leg")
        self.travelled = 0.0
        self.plan: Floats = np.empty((0, 2))
        self._random = np.random.default_rng(seed)
        self.set_area(self.area)
        self._rule = MutualInformationRule()

    def set_area(self, area: Area) -> None:
        """Survey another area from now on, such as a larger one. Every reading is kept."""
        self.model.set_bounds(area.bounds)
        self.area = area
        self._candidates = self._random.permutation(area.lattice(area.side / CANDIDATES))
        self._allowed = self._candidates

    def observe(self, points: ArrayLike, values: ArrayLike, times: ArrayLike | None = None) -> None:
        """Add readings, as `FieldModel.update` does, and refit if that is due."""
        self.model.update(points, values, times)
        self.model.refresh()

    def avoid(self, points: ArrayLike, radius: float) -> None:
        """Offer no goal within `radius` of the (n, 2) points. Replaces the earlier set."""
        gaps = np.linalg.norm(self._candidates[:, None] - as_points(points), axis=2)
        self._allowed = self._candidates[(gaps > radius).all(axis=1)]

    def next_waypoint(self, position: ArrayLike, travelled: float | None = None) -> Floats | None:
        """The next goal, shape (2,), or None once the budget is spent.

        `travelled` is the distance driven so far. Without it, the straight lines between the
        positions of successive calls are summed. Raises `NoGoal` if every place is avoided.
        """
        here = as_position(position)
        if travelled is None:
            travelled = self.travelled + float(np.linalg.norm(self.plan[:1] - here))
        self.travelled = travelled
        self.plan = here[None]
        lengths = np.linalg.norm(self._allowed - here, axis=1)
        left = self.budget - travelled
        if left < self.min_leg + self.area.side / CANDIDATES:
            return None
        goals = self._allowed[(lengths >= self.min_leg) & (lengths <= left)]
        if not len(goals):
            raise NoGoal("every place within reach is being avoided or is too close")
        if self.objective == "ssp_mi":
            goal = goals[self._rule.choose(*self.model.predict(goals))]
        else:
            goal = self._most_informative(here, goals)
        self.plan = np.stack([here, goal])
        return np.array(goal)

    def acquisition(self, xs: ArrayLike, ys: ArrayLike) -> Floats:
        """How much the objective wants a reading at each place, as (len(ys), len(xs))."""
        mean, variance = self.model.predict_grid(xs, ys, noise=True)
        if self.objective == "ssp_mi":
            return self._rule.score(mean, variance)
        return np.asarray(np.log(variance / self.model.hyperparameters.reading_variance) / 2)

    def _most_informative(self, here: Floats, goals: Floats) -> Floats:
        # Every leg pays a little for the stop and turn, or the shortest would always win.
        costs = np.linalg.norm(goals - here, axis=1) + self.area.side / 4
        along = here + np.linspace(0.2, 1, 5)[:, None, None] * (goals - here)
        doubt = np.log(self.model.predict(along.reshape(-1, 2))[1]).reshape(5, -1).mean(axis=0)
        doubt -= np.log(self.model.hyperparameters.reading_variance)
        promise = doubt * (1 - self.area.side / 4 / costs)
        best = np.argsort(-promise)[: 4 * SHORTLIST : 4]
        rates = [self.model.information(self._leg(here, goals[i])) / costs[i] for i in best]
        return np.asarray(goals[best[np.argmax(rates)]])

    def _leg(self, start: Floats, goal: Floats) -> Floats:
        count = int(np.clip(np.linalg.norm(goal - start) / self.area.side * READINGS, 1, 100))
        return np.linspace(start, goal, count + 1)[1:]
