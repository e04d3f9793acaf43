"""The `map` objective: a route for the whole remaining budget, coarse first and finer later."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import routes
from ssp_explorer.planning.demand import Demand
from ssp_explorer.planning.patterns import patterns
from ssp_explorer.planning.relax import Draft, relax
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.tours import tour

Q = dict(per=2.8, power=1.0, tol=0.08, seg=2.0, edge=0.5, rounds=16, first=1.0, slack=1.1, log=0, lmin=0.1, only="")
FIRST_PASS, LONGEST_PASS = 4.5, 16.0  # sides: the shortest worth making, and the most planned
FEWEST_PLACES, MOST_PLACES = 900, 6400


def passes_ahead(done: float, left: float, side: float) -> list[float]:
    """The lengths of the next pass or two. Each doubles the track, and the last ends the budget."""
    total = done + left
    if not np.isfinite(total):
        total = 2 ** np.ceil(np.log2(max(1.5 * done / (FIRST_PASS * side), 2))) * FIRST_PASS * side
    marks = [total]
    while marks[0] / 2 >= max(FIRST_PASS * side, 1.15 * done):
        marks.insert(0, marks[0] / 2)
    lengths = np.diff([done, *marks])[:2]
    return [min(length, LONGEST_PASS * side) for length in lengths.tolist()]


def plan_coverage(
    model: FieldModel,
    ground: Ground,
    start: Floats,
    left: float,
    *,
    done: float,
    end: Floats | None,
    earlier: Floats,
) -> tuple[Floats, float]:
    """A route from `start`, and the length of its first pass.

    `done` metres are driven and `left` remain. If the plan uses them all, it finishes at `end`,
    where one is given. `earlier` is what is left of the last plan, which may well still be best.
    """
    lengths = passes_ahead(done, left, ground.side)
    end = end if sum(lengths) > 0.999 * left else None
    gap = ground.side**2 / (done + sum(lengths))  # between tracks, in the end
    demand = _demand(model, ground, gap, done)

    def draft(route: Floats) -> Draft:
        if end is not None and (route[-1] != end).any():
            route = np.vstack([route, ground.path(route[-1], end)[1:]])
        parts = [route]
        if len(lengths) > 1:
            parts = list(routes.split(route, routes.length_of(route) * lengths[0] / sum(lengths)))
        parts = [routes.subdivided(part, Q["seg"] * gap)[1:] for part in parts]
        parts = [part if len(part) else route[-1:] for part in parts]
        ends = np.cumsum([len(part) for part in parts]).tolist()
        return Draft(np.vstack([start, *parts]), ends, lengths, end is not None)

    guesses = [_toured(demand, ground, start, lengths, end)]
    if len(earlier) > 1 and routes.length_of(earlier) > 0.8 * sum(lengths):
        guesses.append(earlier)
    elif ground.open and done < ground.side:
        guesses += patterns(ground.area, start, sum(lengths), len(lengths))
    drafts = [relax(draft(guess), demand, ground, 2) for guess in guesses]
    if Q["log"]: print(np.round([d.cost for d in drafts], 3), end=" ")
    finalists = sorted(drafts, key=lambda draft: draft.cost)[:3]
    best = min((relax(d, demand, ground, Q["rounds"]) for d in finalists), key=lambda d: d.cost)
    if Q["log"]: print(np.round([d.cost for d in drafts], 3), routes.length_of(best.route) / sum(lengths))
    return _with_long_legs(best.route, ground, Q["tol"] * gap), lengths[0]


def _demand(model: FieldModel, ground: Ground, gap: float, done: float) -> Demand:
    count = int(np.clip((Q["per"] * ground.side / gap) ** 2, FEWEST_PLACES, MOST_PLACES))
    places = ground.places(count)
    spacing = ground.side / np.sqrt(len(places))
    kernel = model.hyperparameters
    # Until the site has been crossed a few times, the kernel says little about it.
    if done < 2 * ground.side:
        kernel = replace(kernel, length_scale=ground.side / 4, fine_amplitude=0.0)
    kernel = replace(kernel, length_scale=max(kernel.length_scale, Q["lmin"] * ground.side))
    weights = model.roughness(places) ** Q["power"]
    if ground.open:  # readings on one side only tell less than the distance suggests
        depth = ground.area.depth(places)
        weights = weights * (1 + Q["edge"] * np.exp(-((2 * depth / gap) ** 2)) * 2)
    demand = Demand(places, weights, np.full(len(places), 10 * ground.side), kernel, spacing)
    return demand.after(model.visited(spacing / 2))


def _toured(
    demand: Demand, ground: Ground, start: Floats, lengths: list[float], end: Floats | None
) -> Floats:
    route = start[None]
    for index, length in enumerate(lengths, start=1):
        slack = Q["slack"] if ground.open else 1.02  # relaxing takes it up
        stops = tour(demand, ground, route[-1], slack * length, end if index == len(lengths) else None)
        legs = [ground.path(a, b)[1:] for a, b in zip(stops, stops[1:], strict=False)]
        route = np.vstack([route, *legs])
        demand = demand.after(routes.resampled(route, demand.spacing))
    return route


def _with_long_legs(route: Floats, ground: Ground, tolerance: float) -> Floats:
    """The route without the corners that hardly bend it, unless an obstacle needs them."""
    kept = np.flatnonzero(cKDTree(routes.straightened(route, tolerance)).query(route)[0] == 0)
    blocked = ~ground.clear(route[kept[:-1]], route[kept[1:]])
    between = [np.arange(a, b) for a, b in zip(kept[:-1][blocked], kept[1:][blocked], strict=True)]
    return np.asarray(route[np.unique(np.concatenate([kept, *between]))])
