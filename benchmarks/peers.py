"""`FieldModel` beside three Gaussian processes, on readings along a track.

Each learns its own Matern 3/2 kernel, the peers once and from 500 readings only, and then gives
the mean and variance on a 100 x 100 grid: once at the end, or ten times along the way.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from GPy.core import SparseGP
from GPy.inference.latent_function_inference import VarDTC
from GPy.kern import Matern32
from GPy.models import GPRegression
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from benchmarks.exact_gp import ExactGP, matern
from benchmarks.fields import synthetic
from benchmarks.model import SIDE
from ssp_explorer import FieldModel
from ssp_explorer.arrays import Floats, Grid
from ssp_explorer.planning import routes
from ssp_explorer.sim.baselines import lawnmower

BOUNDS = [(0, SIDE)] * 2
GRID = Grid(*[np.linspace(0.5, SIDE - 0.5, 100)] * 2).points
LEARNED_FROM, MOST_EXACT = 500, 5000  # readings
INDUCING = (10, 15, 20, 30)  # to a side
EQUAL = 1.1  # errors within this factor of ours count as equal

# From points, values and the counts at which a map is due, to each map's mean.
Mapper = Callable[[Floats, Floats, list[int]], Iterator[Floats]]


def ours(points: Floats, values: Floats, counts: list[int]) -> Iterator[Floats]:
    model = FieldModel(BOUNDS)
    for start, stop in zip([0, *counts], counts):
        model.update(points[start:stop], values[start:stop])
        yield model.predict(GRID, noise=False)[0]


def _some(points: Floats, values: Floats) -> tuple[Floats, Floats]:
    return points[:: len(points) // LEARNED_FROM], values[:: len(points) // LEARNED_FROM]


def scikit_learn(points: Floats, values: Floats, counts: list[int]) -> Iterator[Floats]:
    kernel = 1.0 * kernels.Matern(SIDE / 5, nu=1.5) + kernels.WhiteKernel(0.01)
    kernel = GaussianProcessRegressor(kernel).fit(*_some(points, values)).kernel_
    for count in counts:
        model = GaussianProcessRegressor(kernel, optimizer=None)
        yield model.fit(points[:count], values[:count]).predict(GRID, return_std=True)[0]


def sparse(points: Floats, values: Floats, counts: list[int], across: int) -> Iterator[Floats]:
    pilot = GPRegression(
        *_some(points, values[:, None]), Matern32(2, 1.0, SIDE / 5), noise_var=0.01
    )
    pilot.optimize()
    inducing = Grid(*[(np.arange(across) + 0.5) * SIDE / across] * 2).points
    for count in counts:
        learned = pilot.kern.copy(), pilot.likelihood.copy()
        model = SparseGP(
            points[:count], values[:count, None], inducing, *learned, inference_method=VarDTC()
        )
        yield model.predict(GRID)[0][:, 0]


def incremental(points: Floats, values: Floats, counts: list[int]) -> Iterator[Floats]:
    """An exact GP that extends its Cholesky factor, and its maps, block by block."""
    fit = ExactGP.fit(*_some(points, values))
    size, mean, variance = len(points), np.full(len(GRID), fit.mean), np.ones(len(GRID))
    root, solved = np.zeros((size, size)), np.zeros((size, len(GRID) + 1))
    for start, stop in zip([0, *counts], counts):
        new = slice(start, stop)
        shared = matern(cdist(points[new], np.vstack([points[:stop], GRID])), fit.length_scale)
        link = solve_triangular(root[:start, :start], shared[:, :start].T, lower=True).T
        own = shared[:, new] + fit.noise_share * np.eye(stop - start) - link @ link.T
        root[new, :start], root[new, new] = link, cholesky(own, lower=True)
        sides = np.column_stack([shared[:, stop:], values[new] - fit.mean]) - link @ solved[:start]
        solved[new] = rows = solve_triangular(root[new, new], sides, lower=True)
        mean += rows[:, -1] @ rows[:, :-1]
        variance -= np.einsum("ij,ij->j", rows[:, :-1], rows[:, :-1])
        yield mean


def compare(count: int, maps: int, seed: int) -> str:
    """A table's row: seconds of CPU time, and error over the field's standard deviation."""
    field = synthetic(seed)[0]
    route = lawnmower(BOUNDS, 12 * SIDE, (0, 0))
    points = routes.points_at(route, np.linspace(0, routes.length_of(route), count))
    values = field.sample(points) + np.random.default_rng(seed).normal(0, 0.05, count)
    counts = [count * (index + 1) // maps for index in range(maps)]

    def measure(mapper: Mapper) -> tuple[float, float]:
        start = time.process_time()
        *_, mean = mapper(points, values, counts)
        seconds = time.process_time() - start
        return seconds, float(np.sqrt(np.mean((mean - field.sample(GRID)) ** 2)) / field.spread)

    first = measure(ours)
    for across in INDUCING:  # the fewest inducing points that do as well
        if (thinned := measure(partial(sparse, across=across)))[1] <= EQUAL * first[1]:
            break
    exact = [measure(peer) for peer in (scikit_learn, incremental) if count <= MOST_EXACT]
    cells = [f"{seconds:.2f} s, {error:.3f}" for seconds, error in (first, thinned, *exact)]
    cells[1] += f" ({across**2})"
    ratio = min(seconds for seconds, _ in (thinned, *exact)) / first[0]
    return f"| {count:,} | {maps} | {' | '.join([*cells, '', ''][:4])} | {ratio:.1f} |"


def main() -> None:
    print(
        "| Readings | Maps | Ours | GPy, sparse | scikit-learn | Incremental | Fastest over ours |"
    )
    print("|---|---|---|---|---|---|---|")
    for count in (1000, 5000, 50_000):
        for maps in (1, 10):
            print(compare(count, maps, seed=11), flush=True)


if __name__ == "__main__":
    main()
