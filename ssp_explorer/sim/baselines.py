"""What one might run in place of the explorer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import pairwise, takewhile

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, as_bounds, as_position, positive
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import routes
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.patterns import detoured

_PLACES = 1024  # among which a greedy rule chooses
_SHORTEST_LEG = 1 / 50  # sides
_MOST_LANES = 2000


class Baseline(ABC):
    """A pilot that keeps to `ground`, and stops after `budget` metres."""

    def __init__(self, model: FieldModel, ground: Ground, budget: float) -> None:
        self.model, self._ground, self._budget = model, ground, budget

    def observe(self, points: Floats, values: Floats) -> None:
        """Take in readings."""
        self.model.update(points, values)

    def next_way(self, position: Floats, travelled: float) -> Floats | None:
        """The (k, 2) corners to drive next, `position` first, or None at the end."""
        left = self._budget - travelled
        way = self._choose(position) if left > 1e-9 * self._budget else None
        if way is None or routes.length_of(way) <= left:
            return way
        return routes.split(way, left)[0]

    @abstractmethod
    def _choose(self, position: Floats) -> Floats | None:
        """The next way, whatever is left of the budget."""


class Lawnmower(Baseline):
    """Drives the pattern of `lawnmower`, whatever the readings are."""

    _legs: Iterator[tuple[Floats, Floats]] | None = None

    def _choose(self, position: Floats) -> Floats | None:
        if self._legs is None:
            ground = self._ground
            self._legs = pairwise(lawnmower(ground.area.bounds, self._budget, position, ground))
        leg = next(self._legs, None)
        return None if leg is None else np.array(leg)


class Greedy(Baseline):
    """Drives to the place that scores highest, and then chooses again."""

    def _choose(self, position: Floats) -> Floats | None:
        ground = self._ground
        places = ground.places(_PLACES)
        places = places[np.linalg.norm(places - position, axis=1) >= _SHORTEST_LEG * ground.side]
        if not len(places):
            return None
        return ground.path(position, places[self._scores(position, places).argmax()])

    @abstractmethod
    def _scores(self, position: Floats, places: Floats) -> Floats:
        """What each place is worth to a robot at `position`."""


class LargestVariance(Greedy):
    """Goes where the model knows least, however far that is."""

    def _scores(self, position: Floats, places: Floats) -> Floats:
        return self.model.predict(places, noise=False)[1]


class EntropyLessDistance(Greedy):
    """PyPolo's myopic rule: a reading's entropy less the distance, each scaled from 0 to 1."""

    def _scores(self, position: Floats, places: Floats) -> Floats:
        entropy = np.log(self.model.predict(places)[1])
        distance = self._ground.distances(position[None], places)[0]
        return np.asarray(entropy / (np.ptp(entropy) or 1) - distance / (np.ptp(distance) or 1))


BASELINES: dict[str, type[Baseline]] = {
    "lawnmower": Lawnmower,
    "largest variance": LargestVariance,
    "entropy less distance": EntropyLessDistance,
}


def lawnmower(
    bounds: ArrayLike, budget: float, start: ArrayLike, ground: Ground | None = None
) -> Floats:
    """The (k, 2) corners, `start` first, of the densest complete lawnmower within `budget` metres.

    Its lanes run along either axis. The outer ones are half a gap from the edges, and the turns a
    quarter gap from the ends. If none fits, it is the shortest one, which overruns the budget.
    On `ground`, the free stretches of the lanes are joined by travel through free space.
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
            lambda option: routes.length_of(option[1]) <= budget,
            (pattern(across, lanes) for lanes in range(1, _MOST_LANES)),
        )
    ]
    if not fitting:
        return min((pattern(across, 1)[1] for across in (0, 1)), key=routes.length_of)
    return min(fitting, key=lambda option: option[0])[1]


def _lanes(box: Floats, across: int, lanes: int, start: Floats) -> Floats:
    """From `start` to the nearest corner of a pattern whose lanes are spread along `across`."""
    gap, length = np.ptp(box[across]) / lanes, np.ptp(box[1 - across])
    turn = min(gap, length) / 4
    corners = np.empty((2 * lanes, 2))
    corners[:, across] = np.repeat(np.arange(lanes) + 0.5, 2) * gap
    corners[:, 1 - across] = np.resize([turn, length - turn, length - turn, turn], 2 * lanes)
    mirrored = start > box.mean(axis=1)
    return np.vstack([start, np.where(mirrored, box[:, 1] - corners, box[:, 0] + corners)])
