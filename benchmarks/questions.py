"""Where adapting pays: a threshold, streaks, and equal seconds, through the Python API.

`--blind` replaces the posterior by the distance to the track, to show what the posterior is worth.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.stats import gmean
from shapely.geometry import LineString, box

from benchmarks import protocol
from benchmarks.exact_gp import ExactGP
from benchmarks.fields import CELLS, fields
from ssp_explorer import Explorer
from ssp_explorer.arrays import Floats
from ssp_explorer.planning import Area, demand, routes
from ssp_explorer.sim import Field
from ssp_explorer.sim.baselines import lawnmower

SIDES = 16
RADIAN = 1 / 20  # sides of driving that take as long as a radian of turning
Figures = Iterator[tuple[str, float]]


def bounds_of(field: Field) -> Floats:
    return np.reshape(field.extent, (2, 2)).T


def drive(explorer: Explorer, sense: Callable[[Floats], Floats]) -> Iterator[tuple[Floats, float]]:
    """Each stretch of a mission from a corner, with the CPU seconds that it took to choose."""
    here = explorer.area.bounds[:, 0]
    while True:
        start = time.process_time()
        if (stretch := explorer.next_route(here)) is None:
            return
        yield stretch, time.process_time() - start
        step = explorer.area.side / protocol.READINGS
        points, here = routes.resampled(np.vstack([here, stretch]), step), stretch[-1]
        explorer.observe(points, sense(points))


def route_over(field: Field, seed: int, **options: Any) -> Floats:
    random, explorer = np.random.default_rng(seed), Explorer(bounds_of(field), **options)

    def sense(points: Floats) -> Floats:
        return field.sample(points) + random.normal(0, protocol.NOISE * field.spread, len(points))

    return np.vstack([bounds_of(field)[:, 0], *(part for part, _ in drive(explorer, sense))])


def mown(field: Field, sides: float) -> Floats:
    return lawnmower(bounds_of(field), sides * field.side, bounds_of(field)[:, 0])


def threshold(seed: int) -> Figures:
    for field in fields(seed).values():
        limit = float(np.nanquantile(field.values, 0.9))
        budget = SIDES * field.side
        ours = route_over(field, seed, objective="threshold", threshold=limit, budget=budget)
        misjudged = []
        for route in (ours, mown(field, SIDES), mown(field, 2 * SIDES)):
            mean, truth = protocol.neutral_map(field, *protocol.readings(field, route, seed))
            misjudged.append(np.mean((mean > limit) != (truth > limit)))
        yield "Misjudged area, over a lawnmower's", misjudged[0] / misjudged[1]
        yield (
            "Misjudged area, over that of one that drives twice as far",
            misjudged[0] / misjudged[2],
        )


def streaks(seed: int) -> Figures:
    """Matern 3/2 fields that are four times longer than wide, judged with their true kernel."""
    random = np.random.default_rng([seed, 2])
    for angle in (np.arange(6) + random.random()) * np.pi / 6:
        axes = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        lengths = random.uniform(0.05, 0.1) * np.array([4, 1])
        waves = np.stack(np.meshgrid(*[2 * np.pi * np.fft.fftfreq(3 * CELLS, 1 / CELLS)] * 2), -1)
        amplitude = (3 + np.sum((waves @ axes * lengths) ** 2, axis=-1)) ** -1.25
        draw = np.fft.ifft2(amplitude * np.fft.fft2(random.normal(size=amplitude.shape))).real
        field = Field(draw[:CELLS, :CELLS] / draw.std(), 1 / CELLS)
        places, warp = Area.from_flat(field.extent).lattice(1 / protocol.SCORED), axes / lengths
        errors = []
        for route in (route_over(field, seed, budget=SIDES), _lanes_across(axes)):
            centres, means = protocol.cell_means(*protocol.readings(field, route, seed))
            mean = ExactGP(centres @ warp, means, 1.0, 2e-4).predict_mean(places @ warp)
            errors.append(np.sqrt(np.mean((mean - field.sample(places)) ** 2)))
        yield "Streaks: error, over that of lanes laid across them", errors[0] / errors[1]


def _lanes_across(axes: Floats) -> Floats:
    """The densest lanes over the unit square, along the second axis, that fit the budget."""
    square, best = box(0, 0, 1, 1), np.zeros((1, 2))
    along = np.array(square.exterior.coords) @ axes[:, 0]
    for count in range(2, 3 * SIDES):
        edges, route = np.linspace(along.min(), along.max(), count + 1), [np.zeros(2)]
        for middle in sorted((edges[1:] + edges[:-1]) / 2, reverse=bool(along.mean() < 0)):
            lane = square.intersection(LineString(np.array([(middle, -2), (middle, 2)]) @ axes.T))
            inset = min(edges[1] - edges[0], lane.length) / 4
            ends = [np.array(lane.interpolate(at).coords[0]) for at in (inset, -inset)]
            route += sorted(ends, key=lambda end: np.linalg.norm(end - route[-1]))
        if routes.length_of(np.array(route)) <= SIDES:
            best = np.array(route)
    return best


def seconds(seed: int) -> Figures:
    for field in fields(seed).values():
        limit, radian = SIDES * field.side, RADIAN * field.side
        options = {"time_limit": limit, "speed": 1, "turn_rate": 1 / radian, "return_home": True}
        ours = route_over(field, seed, **options)
        trips = (np.vstack([mown(field, sides), ours[0]]) for sides in np.arange(SIDES, 8, -0.25))
        theirs = next(
            r for r in trips if routes.length_of(r) + radian * routes.turning_of(r) <= limit
        )
        errors = [
            protocol.neutral_error(field, *protocol.readings(field, route, seed))
            for route in (ours, theirs)
        ]
        yield "Equal seconds: error, over a lawnmower's", errors[0] / errors[1]


def strip(seed: int) -> Figures:
    random = np.random.default_rng(seed)
    for budget in (500, 1000, 3000):
        explorer = Explorer([(0, 1000), (0, 1)], budget=budget)
        stretches = drive(explorer, lambda points: random.normal(np.sin(points[:, 0] / 30), 0.02))
        yield "Seconds of the slowest plan, on 1000 x 1 m", max(spent for _, spent in stretches)


CHECKS = {check.__name__: check for check in (threshold, streaks, seconds, strip)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", default=list(CHECKS), help=", ".join(CHECKS))
    parser.add_argument("--seeds", type=int, nargs="+", default=[20, 21])
    parser.add_argument("--blind", action="store_true")
    options, results = parser.parse_args(), dict[str, list[float]]()
    if options.blind:
        demand.LEARNED_AFTER = np.inf
    for check in options.checks:
        for seed in options.seeds:
            for name, figure in CHECKS[check](seed):
                results.setdefault(name, []).append(figure)
    print("| Check | Geometric mean | Range |\n|---|---|---|")
    for name, figures in results.items():
        print(f"| {name} | {gmean(figures):.2f} | {min(figures):.2f} to {max(figures):.2f} |")


if __name__ == "__main__":
    main()
