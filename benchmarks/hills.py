"""Whether `seek` finds the highest of three hills, and whether `best().radius` holds its peak."""

import argparse
from typing import NamedTuple

import numpy as np

from benchmarks import protocol
from benchmarks.planner import print_table
from ssp_explorer import Explorer
from ssp_explorer.arrays import Floats
from ssp_explorer.planning import routes
from ssp_explorer.sim import Field
from ssp_explorer.sim.baselines import lawnmower

SIDE, CELLS = 100.0, 400
BOUNDS = [(0.0, SIDE), (0.0, SIDE)]
HEIGHTS = np.array([1.0, 0.8, 0.65])
WIDTHS = 0.03, 0.12  # sides, of a hill's standard deviation; the highest hill is the narrowest
APART, MARGIN = 0.3, 0.08  # sides between hills, and from the edge
START = np.array([1.0, 1.0])


class Result(NamedTuple):
    """What `best()` said at the end of one mission. Lengths are in sides."""

    missed: bool  # it is nearer to another hill than to the highest
    error: float
    radius: float
    goals: int


def three_hills(seed: int) -> tuple[Field, Floats]:
    """A field, and the (3, 2) tops of its hills, the highest first."""
    random = np.random.default_rng([seed, 3])
    while True:
        tops = random.uniform(MARGIN, 1 - MARGIN, (3, 2))
        if np.linalg.norm(tops - np.roll(tops, 1, axis=0), axis=1).min() > APART:
            break
    cells = np.moveaxis(np.indices((CELLS, CELLS))[::-1] + 0.5, 0, -1) / CELLS
    widths = np.sort(random.uniform(*WIDTHS, 3))
    squares = ((cells[:, :, None] - tops) ** 2).sum(axis=3) / widths**2
    return Field((np.exp(-squares / 2) * HEIGHTS).max(axis=2), SIDE / CELLS), tops * SIDE


def run(policy: str, seed: int, sides: float) -> Result:
    """Drive a mission of `seek`, or a lawnmower, from a corner."""
    field, tops = three_hills(seed)
    explorer = Explorer(BOUNDS, objective="seek", budget=sides * SIDE, seed=seed)
    if policy == "lawnmower":
        route = lawnmower(BOUNDS, sides * SIDE, START)
        explorer.observe(*protocol.readings(field, route, seed))
    else:
        route = START[None]
        while (goal := explorer.next_waypoint(route[-1])) is not None:
            route = np.vstack([route, goal])
            explorer.observe(*protocol.readings(field, route[-2:], 1000 * seed + len(route)))
    best = explorer.best()
    assert best is not None and routes.length_of(route) <= 1.001 * sides * SIDE
    errors = np.linalg.norm(tops - best.point, axis=1) / SIDE
    return Result(bool(errors.argmin()), errors[0], best.radius / SIDE, len(route) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policies", nargs="+", default=["seek", "lawnmower"])
    parser.add_argument("--first", type=int, default=1000, help="seed")
    parser.add_argument("--count", type=int, default=40, help="of fields")
    parser.add_argument("--sides", type=float, default=8.0)
    options = parser.parse_args()
    rows = []
    for policy in options.policies:
        seeds = range(options.first, options.first + options.count)
        missed, errors, radii, goals = np.transpose([run(policy, s, options.sides) for s in seeds])
        counts = (f"{count:.0f}" for count in (missed.sum(), (errors <= radii).sum()))
        rows.append([policy, *counts, *(f"{np.median(v):.3g}" for v in (errors, radii, goals))])
    print_table(
        f"{options.count} fields of three hills, after {options.sides:g} sides:",
        ["Route", "Missed", "Held by the radius", "Median error, in sides", "Radius", "Goals"],
        rows,
    )


if __name__ == "__main__":
    main()
