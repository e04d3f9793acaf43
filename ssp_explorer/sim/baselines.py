"""What one might run in place of the explorer."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, as_bounds, as_position, positive
from ssp_explorer.mission.plans import Plan, PlanRequest
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import Explorer, routes
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.patterns import detoured
from ssp_explorer.settings import Settings

_PLACES = 1024  # among which a greedy rule chooses
_SHORTEST_LEG = 1 / 50  # sides
_MOST_LANES = 2000
_OBLONG = 1.3  # about the most that a grid's cells are longer than wide


class Baseline(ABC):
    """A mission's policy that keeps to `ground`, and stops after `budget` metres.

    It also plans the navigator's paths, so that the robot drives exactly what it has chosen. With
    `samples`, each of its choices ends at a site. `in_time` says whether a route is quick enough.
    """

    def __init__(
        self,
        ground: Ground,
        budget: float,
        samples: int = 0,
        in_time: Callable[[Floats], bool] = lambda _: True,
    ) -> None:
        self._ground, self._budget, self._samples, self._in_time = ground, budget, samples, in_time
        self._leg: Floats = np.empty((0, 2))  # the corners up to the last goal
        self._ahead: Floats = np.empty((0, 2))  # the chosen corners after that

    def __call__(self, explorer: Explorer, settings: Settings, request: PlanRequest) -> Plan:
        """The next goal, or a plan without one at the end. Only the explorer's model is used."""
        here, left = np.array(request.position), self._budget - request.travelled
        if not len(self._ahead):
            path = self._choose(explorer.model, here) if left > 1e-9 * request.travelled else None
            if path is None:
                return Plan()
            if routes.length_of(path) > left:
                path = routes.split(path, left)[0]
            self._ahead = path[1:]
        route = tuple((x, y) for x, y in self._ahead.tolist())
        # A mission sends no goal that lies behind a keep-out zone or a bend in the area's edge.
        last = np.flatnonzero(self._ground.workspace.allows(here, self._ahead)).max(initial=0)
        self._leg, self._ahead = np.split(self._ahead, [last + 1])
        return Plan(route[last], route, at_site=not len(self._ahead))

    def path(self, position: Floats, goal: Floats) -> Floats:
        """The (k, 2) corners from `position` to the last goal."""
        return np.vstack([position, self._leg])

    @abstractmethod
    def _choose(self, model: FieldModel, position: Floats) -> Floats | None:
        """The (k, 2) corners to drive next, `position` first, whatever is left of the budget."""


class Lawnmower(Baseline):
    """Drives the pattern of `lawnmower` or, with `samples`, a regular grid of sites."""

    _legs: Iterator[tuple[Floats, Floats]] | None = None

    def _choose(self, model: FieldModel, position: Floats) -> Floats | None:
        if self._legs is None:
            self._legs = pairwise(self._pattern(position))
        if (leg := next(self._legs, None)) is None:
            return None
        return self._ground.path(*leg) if self._samples else np.array(leg)

    def _pattern(self, start: Floats) -> Floats:
        ground = self._ground
        if not self._samples:
            return lawnmower(ground.area.bounds, self._budget, start, ground, self._in_time)
        return np.vstack([start, site_grid(ground, self._samples, start)])


class Greedy(Baseline):
    """Drives to the place that scores highest, and then chooses again."""

    def _choose(self, model: FieldModel, position: Floats) -> Floats | None:
        ground = self._ground
        places = ground.places(_PLACES)
        places = places[np.linalg.norm(places - position, axis=1) >= _SHORTEST_LEG * ground.side]
        if not len(places):
            return None
        return ground.path(position, places[self._scores(model, position, places).argmax()])

    @abstractmethod
    def _scores(self, model: FieldModel, position: Floats, places: Floats) -> Floats:
        """What each place is worth to a robot at `position`."""


class LargestVariance(Greedy):
    """Goes where the model knows least, however far that is."""

    def _scores(self, model: FieldModel, position: Floats, places: Floats) -> Floats:
        return model.predict(places, noise=False)[1]


class EntropyLessDistance(Greedy):
    """PyPolo's myopic rule: a reading's entropy less the distance, each scaled from 0 to 1."""

    def _scores(self, model: FieldModel, position: Floats, places: Floats) -> Floats:
        entropy = np.log(model.predict(places)[1])
        distance = self._ground.distances(position[None], places)[0]
        return np.asarray(entropy / (np.ptp(entropy) or 1) - distance / (np.ptp(distance) or 1))


BASELINES: dict[str, type[Baseline]] = {
    "lawnmower": Lawnmower,
    "largest variance": LargestVariance,
    "entropy less distance": EntropyLessDistance,
}


def lawnmower(
    bounds: ArrayLike,
    budget: float,
    start: ArrayLike,
    ground: Ground | None = None,
    in_time: Callable[[Floats], bool] = lambda _: True,
) -> Floats:
    """The (k, 2) corners, `start` first, of the densest complete lawnmower within `budget` metres.

    Its lanes run along either axis. The outer ones are half a gap from the edges, and the turns a
    quarter gap from the ends. If none fits, it is the shortest one, which overruns the budget.
    On `ground`, the free stretches of the lanes are joined by travel through free space. A
    pattern must also be `in_time`.
    """
    box, first, budget = as_bounds(bounds), as_position(start, "start"), positive(budget, "budget")

    def pattern(across: int, lanes: int) -> tuple[float, Floats]:
        route = _lanes(box, across, lanes, first)
        gap = float(np.ptp(box[across])) / lanes
        return gap, route if ground is None else detoured(route, ground)

    fitting = [
        option
        for across in (0, 1)
        for option in takewhile(
            lambda option: routes.length_of(option[1]) <= budget and in_time(option[1]),
            (pattern(across, lanes) for lanes in range(1, _MOST_LANES)),
        )
    ]
    if not fitting:
        return min((pattern(across, 1)[1] for across in (0, 1)), key=routes.length_of)
    return min(fitting, key=lambda option: option[0])[1]


def site_grid(ground: Ground, most: int, start: Floats) -> Floats:
    """The free centres of nearly square cells, as many as `most` allows, row by row."""
    box = ground.area.bounds
    width, height = np.ptp(box, axis=1)
    best = ground.nearest_free(box.mean(axis=1))[None]
    for rows in range(1, math.ceil(2 * math.sqrt(most) * height / ground.side) + 1):
        square = rows * width / height
        for columns in range(max(math.floor(square / _OBLONG), 1), math.ceil(square * _OBLONG) + 1):
            x, y = np.meshgrid(*((np.arange(n) + 0.5) / n for n in (columns, rows)))
            x[1::2] = x[1::2, ::-1]
            shares = np.column_stack([x.ravel(), y.ravel()])
            sites = box[:, 0] + np.abs((start > box.mean(axis=1)) - shares) * (width, height)
            if len(best) < len(sites := sites[ground.free(sites)]) <= most:
                best = sites
    return best


def _lanes(box: Floats, across: int, lanes: int, start: Floats) -> Floats:
    """From `start` to the nearest corner of a pattern whose lanes are spread along `across`."""
    gap, length = np.ptp(box[across]) / lanes, np.ptp(box[1 - across])
    turn = min(gap, length) / 4
    corners = np.empty((2 * lanes, 2))
    corners[:, across] = np.repeat(np.arange(lanes) + 0.5, 2) * gap
    corners[:, 1 - across] = np.resize([turn, length - turn, length - turn, turn], 2 * lanes)
    mirrored = start > box.mean(axis=1)
    return np.vstack([start, np.where(mirrored, box[:, 1] - corners, box[:, 0] + corners)])
