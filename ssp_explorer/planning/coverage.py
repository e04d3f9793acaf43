"""The `map` objective: a route for the whole remaining budget, coarse first and finer later."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Floats
from ssp_explorer.model import FieldModel, Hyperparameters
from ssp_explorer.planning import routes
from ssp_explorer.planning.demand import Demand
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.patterns import patterns
from ssp_explorer.planning.relax import Draft, relax
from ssp_explorer.planning.tours import tour
from ssp_explorer.planning.track import Track

# Each pass multiplies the track by a growth, and the first is at least so many sides long. Among
# obstacles much of a pass is transit, so passes there are fewer and longer.
OPEN_PASSES, CLUTTERED_PASSES = (2.0, 4.5), (1.55, 7.0)
LONGEST_PASS = 16.0  # sides that are planned at once
FINEST_GAP = 1 / 64  # sides; a plan for a finer one would only have more corners
FEWEST_PLACES, MOST_PLACES = 900, 6400
# In gaps between the finished tracks: the spacing of places, that of a draft's corners, how far
# a leg may stray from its draft, and the driving that a turn of one radian is worth.
PLACES_APART, CORNERS_APART, STRAY, TURN = 0.36, 2.0, 0.08, 0.04
# Tours are drafted too long by these factors, and relaxing takes that up.
OPEN_SLACKS, CLUTTERED_SLACKS = (1.05, 1.17, 1.3), (1.0, 1.08, 1.16)
HEATS, FINAL = 4, 16  # rounds of relaxing: for every draft, and for the best three
CONTRAST = 1.3  # the power of the roughness, since its map is blurred


def passes_ahead(done: float, left: float, ground: Ground) -> list[float]:
    """The lengths of the next pass or two over all the ground. The last ends the budget."""
    growth, shortest = OPEN_PASSES if ground.open else CLUTTERED_PASSES
    total, shortest = done + left, shortest * ground.side
    if not np.isfinite(total):
        passes = np.ceil(np.log(max(1.2 * done / shortest, 1)) / np.log(growth))
        total = 1.001 * shortest * growth ** (passes + 1)
    marks = [total]
    while marks[0] / growth >= max(shortest, 1.12 * done):
        marks.insert(0, marks[0] / growth)
    lengths = np.diff([done, *marks])[: 2 if ground.open else 1]
    return [min(length, LONGEST_PASS * ground.side) for length in lengths.tolist()]


def plan_coverage(
    model: FieldModel,
    track: Track,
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
    lengths = passes_ahead(done, left, ground)
    end = end if sum(lengths) > 0.999 * left else None
    # Between tracks, in the end.
    gap = max(ground.side**2 / (done + sum(lengths)), FINEST_GAP * ground.side)
    demand = _demand(model, ground, gap, done)
    demand = demand.after(track.places(demand.spacing / 2))

    def draft(route: Floats) -> Draft:
        if end is not None and (route[-1] != end).any():
            route = np.vstack([route, ground.path(route[-1], end)[1:]])
        parts = [route]
        if len(lengths) > 1:
            parts = list(routes.split(route, routes.length_of(route) * lengths[0] / sum(lengths)))
        parts = [routes.subdivided(part, CORNERS_APART * gap)[1:] for part in parts]
        parts = [part if len(part) else route[-1:] for part in parts]
        ends = np.cumsum([len(part) for part in parts]).tolist()
        return Draft(
            np.vstack([start, *parts]),
            ends,
            lengths,
            end is not None,
            2 * TURN * (gap / ground.side) ** 2,
        )

    kept = len(earlier) > 1 and 0.8 < routes.length_of(earlier) / sum(lengths) < 1.25
    guesses = [earlier] if kept else []
    if not kept and done < ground.side:
        guesses += patterns(ground, start, sum(lengths), len(lengths))
    # Lanes are seen through to the end of their pass: until then, much of the site is unknown.
    if not (ground.open and kept and len(lengths) > 1 and done < 0.85 * lengths[1]):
        slacks = OPEN_SLACKS if ground.open else CLUTTERED_SLACKS
        for slack in slacks[:1] if len(guesses) > 1 and ground.open else slacks:
            guesses.append(_toured(demand, ground, start, [slack * part for part in lengths], end))
    drafts = [relax(draft(guess), demand, ground, HEATS) for guess in guesses]
    finalists = sorted(drafts, key=lambda draft: draft.cost)[:3]
    best = min((relax(d, demand, ground, FINAL) for d in finalists), key=lambda d: d.cost)
    return _with_long_legs(best.route, ground, STRAY * gap * (1 if ground.open else 2)), lengths[0]


def _demand(model: FieldModel, ground: Ground, gap: float, done: float) -> Demand:
    count = int(np.clip((ground.side / gap / PLACES_APART) ** 2, FEWEST_PLACES, MOST_PLACES))
    places = ground.places(count)
    spacing = ground.side / np.sqrt(len(places))
    kernel = model.hyperparameters
    # Until the site has been crossed a few times, the kernel says little about it.
    if done < 2 * ground.side:
        kernel = Hyperparameters(0.0, 1.0, ground.side / 4)
    kernel = replace(
        kernel,
        length_scale=max(kernel.length_scale, ground.side / 10),
        change_length_scale=max(kernel.change_length_scale, ground.side / 10),
    )
    # Rounding errors must not decide among places that are equally rough.
    roughness = model.roughness(places).astype(np.float32).astype(float)
    weights = roughness ** (CONTRAST * np.clip(done / (6 * ground.side), 0.5, 1))
    if ground.open:  # readings on one side only tell less than the distance suggests
        depth = ground.area.depth(places)
        weights = weights * (1 + np.exp(-((2 * depth / gap) ** 2)))
    return Demand(places, weights, np.full(len(places), 10 * ground.side), kernel, spacing)


def _toured(
    demand: Demand, ground: Ground, start: Floats, lengths: list[float], end: Floats | None
) -> Floats:
    route = start[None]
    for index, length in enumerate(lengths, start=1):
        stops = tour(demand, ground, route[-1], length, end if index == len(lengths) else None)
        legs = [ground.path(a, b)[1:] for a, b in zip(stops, stops[1:], strict=False)]
        route = np.vstack([route, *legs])
        demand = demand.after(routes.resampled(route, demand.spacing))
    return route


def _with_long_legs(route: Floats, ground: Ground, tolerance: float) -> Floats:
    """The route without the corners that hardly bend it, unless an obstacle needs them."""
    kept = np.flatnonzero(cKDTree(routes.straightened(route, tolerance)).query(route)[0] == 0)
    runs = (route[first : last + 1] for first, last in pairwise(kept))
    parts = (routes.taut(run, ground.clear, len(run))[1:] for run in runs)
    return np.vstack([route[:1], *parts])
