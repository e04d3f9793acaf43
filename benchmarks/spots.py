"""Spot sampling against a regular grid of as many samples, on the judge of `protocol`."""

import argparse
import time

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.fields import UNEVEN, fields
from benchmarks.protocol import NOISE, neutral_error
from ssp_explorer import Explorer
from ssp_explorer.arrays import Floats
from ssp_explorer.planning import Area, routes
from ssp_explorer.planning.tours import shortest_order
from ssp_explorer.sim import Field

RESTARTS = 30  # of the search for the shortest tour


def read(field: Field, points: Floats, random: np.random.Generator) -> Floats:
    return field.sample(points) + random.normal(0, NOISE * field.spread, len(points))


def grid(area: Area, samples: int) -> Floats:
    """The cell centres of the squarest grid with at least that many, and at most 5% more."""
    width, height = np.diff(area.bounds)[:, 0]
    shapes = [(columns, -(-samples // columns)) for columns in range(1, samples + 1)]
    shapes = [shape for shape in shapes if np.prod(shape) <= 1.05 * samples]
    shape = min(shapes, key=lambda s: abs(np.log(width / s[0] * s[1] / height)))
    xs, ys = (np.linspace(*ends, 2 * n + 1)[1::2] for ends, n in zip(area.bounds, shape))
    return np.array([(x, y) for x in xs for y in ys])


def mission(field: Field, samples: int, seed: int, **options: object) -> tuple[Floats, Floats]:
    """The start and the sites, in order, and the reading at each site."""
    area, random = Area.from_flat(field.extent), np.random.default_rng(seed)
    explorer = Explorer(area.bounds, samples=samples, seed=seed, **options)
    route, values = [area.vertices[seed % 4]], []
    while (goal := explorer.next_waypoint(route[-1])) is not None:
        route.append(goal)
        values.append(read(field, goal[None], random)[0])
        explorer.observe(goal[None], values[-1:])
    return np.array(route), np.array(values)


def shortest(route: Floats) -> float:
    """The length of the shortest way found from the same start through the same sites."""
    random, best = np.random.default_rng(0), routes.length_of(route)
    distances = np.pad(cdist(route, route), (0, 1))
    for _ in range(RESTARTS):
        noise = random.uniform(1, 1.15, distances.shape)
        order = shortest_order(distances * (noise + noise.T))[:-1]
        best = min(best, routes.length_of(route[order]))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=60)
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    args = parser.parse_args()
    rows: dict[str, list[tuple[float, float, float]]] = {}
    for seed in args.seeds:
        for name, field in fields(seed).items():
            began = time.process_time()
            route, values = mission(field, args.samples, seed)
            seconds = (time.process_time() - began) / args.samples
            even = grid(Area.from_flat(field.extent), args.samples)
            theirs = neutral_error(field, even, read(field, even, np.random.default_rng(seed)))
            error = neutral_error(field, route[1:], values) / theirs
            tour = routes.length_of(route) / shortest(route)
            rows.setdefault(name, []).append((error, tour, seconds))
    groups = {"even": set(rows) - set(UNEVEN), "uneven": set(UNEVEN)}
    rows |= {group: [r for name in names for r in rows[name]] for group, names in groups.items()}
    print("| Field | Error over a grid's | Tour over the shortest | At worst | Seconds a site |")
    print("|---|---|---|---|---|")
    for name, results in rows.items():
        error, tour, seconds = np.exp(np.log(results).mean(axis=0))
        worst = np.max(results, axis=0)[1]
        print(f"| {name} | {error:.2f} | {tour:.2f} | {worst:.2f} | {seconds:.3f} |")


if __name__ == "__main__":
    main()
