"""Parallel lanes that lie where the demand is, and reach only as far as it does."""

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.planning import routes
from ssp_explorer.planning.demand import Demand

OFFSETS, STRETCHES = 96, 24  # places for a lane, and the pieces by which its ends are chosen
MOST_LANES = 40


def sweep(
    demand: Demand,
    direction: Floats,
    ends: tuple[Floats, Floats | None],
    length: float,
    turning: float,
) -> Floats:
    """A route along the unit vector `direction`, from the first of `ends` to the other, if given.

    Lanes are added by the loss that they remove per metre, until they take about `length`. A
    radian of turning takes `turning` metres of that.
    """
    frame = np.array([direction, (-direction[1], direction[0])])
    along, across = frame @ demand.places.T
    start, end = ends[0] @ frame.T, None if ends[1] is None else ends[1] @ frame.T
    offsets = np.linspace(across.min(), across.max(), OFFSETS)
    edges = np.linspace(along.min(), along.max() + 1e-9, STRETCHES + 1)
    pieces = edges.searchsorted(along, side="right") - 1
    # The kernel's metric keeps areas, so what it stretches along the lanes it shrinks across them.
    scale = demand.kernel.distance(direction)
    beside = demand.weights * demand.left(np.abs(across - offsets[:, None]) / scale)
    losses, membership = demand.losses, np.eye(STRETCHES)[pieces]
    spans = edges - edges[:, None]
    costs = np.where(spans > 0, spans + np.pi * turning + np.ptp(across) / 6, np.inf)
    lanes, best = list[Floats](), np.array([start, start])
    while len(lanes) < MOST_LANES:
        gains = np.pad(((losses - beside).clip(0) @ membership).cumsum(axis=1), ((0, 0), (1, 0)))
        # A lane goes on for as long as that is worth half as much as the best lane's metres.
        rate = ((gains[:, None] - gains[..., None]) / costs).max()
        worth = gains[:, None] - gains[..., None] - (rate / 2 + 1e-300) * costs
        lane, first, last = np.unravel_index(worth.argmax(), worth.shape)
        reached = (pieces >= first) & (pieces < last)
        losses = np.where(reached, np.minimum(losses, beside[lane]), losses)
        lanes.append(np.array([(edges[first], offsets[lane]), (edges[last], offsets[lane])]))
        route = min(_joined(lanes, start, end), key=lambda way: _cost(way, turning))
        if len(lanes) > 1 and _cost(route, turning) - length > length - _cost(best, turning):
            break
        best = route
    return np.asarray(best @ frame)


def _joined(lanes: list[Floats], start: Floats, end: Floats | None) -> list[Floats]:
    """The ways to drive the lanes in order, each from its nearer end."""
    ordered, ways = sorted(lanes, key=lambda lane: lane[0, 1]), []
    for first, *others in (ordered, ordered[::-1]):
        for opening in (first, first[::-1]):
            way = [start, *opening]
            for lane in others:
                way += sorted(lane, key=lambda point: abs(point[0] - way[-1][0]))
            ways.append(np.array(way if end is None else [*way, end]))
    return ways


def _cost(route: Floats, turning: float) -> float:
    return routes.length_of(route) + turning * routes.turning_of(route)
