"""How often the 95% interval of the area above a threshold holds the truth, and how wide it is."""

import argparse
import time

import numpy as np

from benchmarks import protocol
from benchmarks.fields import fields
from benchmarks.planner import print_table
from ssp_explorer import Explorer, FieldModel
from ssp_explorer.arrays import Floats
from ssp_explorer.planning import Area, Obstacles, routes
from ssp_explorer.planning.excursion import excursion
from ssp_explorer.sim import Field
from ssp_explorer.sim.baselines import lawnmower

POLICIES = ("threshold", "lawnmower")
SCORED = 400  # places to a side at which the truth is known


def survey(field: Field, policy: str, threshold: float, sides: float, seed: int) -> FieldModel:
    """The model at the end of a mission from a random start."""
    random, bounds = np.random.default_rng(seed), np.array([(0, field.width), (0, field.height)])
    side, here = field.side, random.uniform(*bounds.T)
    explorer = Explorer(
        bounds, objective="threshold", threshold=threshold, budget=sides * side, seed=seed
    )

    def drive(route: Floats) -> None:
        points = routes.resampled(route, side / protocol.READINGS)[1:]
        noise = random.normal(0, protocol.NOISE * field.spread, len(points))
        explorer.observe(points, field.sample(points) + noise)

    if policy == "lawnmower":
        drive(lawnmower(bounds, sides * side, here))
    else:
        while (stretch := explorer.next_route(here)) is not None:
            drive(np.vstack([here, stretch]))
            here = stretch[-1]
    return explorer.model


def trial(field: Field, policy: str, quantile: float, sides: float, seed: int) -> list[float]:
    """The area, and the ends of its interval, over the true one; and the CPU seconds it took."""
    threshold = float(np.nanquantile(field.values, quantile))
    model = survey(field, policy, threshold, sides, seed)
    if (gaps := np.isnan(field.values)).any():  # There is no ground where the field has no value.
        model.set_obstacles(Obstacles(np.where(gaps, -1, 0), field.cell_size))
    model.refresh()
    start = time.process_time()
    found = excursion(model, threshold)
    seconds = time.process_time() - start
    places = Area.from_bounds(model.bounds).lattice(field.side / SCORED)
    truth = np.mean(field.sample(places) > threshold) * field.side**2
    return [*np.divide([found.area, *found.interval], truth), seconds]


def cells(trials: Floats) -> str:
    area, low, high, _ = trials.reshape(-1, 4).T
    held = np.sum((low <= 1) & (high >= 1))
    return (
        f"{held} of {len(area)} | {np.median(high - low) / 2:.1%} | {np.median(abs(area - 1)):.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[20, 21, 22])
    parser.add_argument("--policies", nargs="+", choices=POLICIES, default=POLICIES)
    parser.add_argument("--sides", type=float, default=16)
    parser.add_argument("--quantile", type=float, default=0.9)
    options = parser.parse_args()
    drawn = {seed: fields(seed) for seed in options.seeds}
    for policy in options.policies:
        rows = {
            name: np.array(
                [
                    trial(each[name], policy, options.quantile, options.sides, seed)
                    for seed, each in drawn.items()
                ]
            )
            for name in drawn[options.seeds[0]]
        }
        rows["**All**"] = everything = np.vstack(list(rows.values()))
        print_table(
            f"{policy}, {options.sides:g} sides; an answer takes "
            f"{1000 * np.median(everything[:, 3]):.0f} ms. Medians are shares of the true area:",
            ["Field", "Held", "Half-width", "Error"],
            ([name, cells(trials)] for name, trials in rows.items()),
        )


if __name__ == "__main__":
    main()
