"""What one might run in place of the explorer."""

from __future__ import annotations

from itertools import count, takewhile

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Floats, as_bounds, as_position, positive
from ssp_explorer.planning.routes import length_of


def lawnmower(bounds: ArrayLike, budget: float, start: ArrayLike) -> Floats:
    """The (k, 2) corners, `start` first, of the densest complete lawnmower within `budget` metres.

    Its lanes run along either axis. The outer ones are half a gap from the edges, and the turns a
    quarter gap from the ends. If none fits, it is the shortest one, which overruns the budget.
    """
    box, first, budget = as_bounds(bounds), as_position(start, "start"), positive(budget, "budget")
    fitting = [
        (float(np.ptp(box[across])) / (len(route) // 2), route)
        for across in (0, 1)
        for route in takewhile(
            lambda route: length_of(route) <= budget,
            (_lanes(box, across, lanes, first) for lanes in count(1)),
        )
    ]
    if not fitting:
        return min((_lanes(box, across, 1, first) for across in (0, 1)), key=length_of)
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
