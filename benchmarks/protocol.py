"""How a route is scored: by the map that one neutral model makes of the readings along it.

A side is the square root of the field's area or, among obstacles, of the reachable area. The model
is an exact Matern 3/2 Gaussian process on cell means, so that no planner is judged by its own.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from benchmarks.exact_gp import ExactGP, matern
from ssp_explorer.arrays import Floats, Ints
from ssp_explorer.planning import Area, routes
from ssp_explorer.sim import Field

READINGS, CELLS, SCORED = 200, 50, 83  # to a side; a prime keeps scored places off the lanes' beat
NOISE = 0.02  # of the field's standard deviation
BLOCK = 260  # cells, at most, in one factor of the likelihood


def readings(
    field: Field, route: Floats, seed: int, side: float | None = None
) -> tuple[Floats, Floats]:
    """Noisy readings all along the (k, 2) corners. They are NaN over the field's gaps."""
    distances = np.arange(0, routes.length_of(route) + 1e-9, (side or field.side) / READINGS)
    points = routes.points_at(route, distances)
    noise = np.random.default_rng(seed).normal(0, NOISE * field.spread, len(points))
    return points, field.sample(points) + noise


def neutral_error(
    field: Field,
    points: Floats,
    values: Floats,
    places: Floats | None = None,
    side: float | None = None,
) -> float:
    """RMSE over the field's standard deviation, at `places` or over the whole field."""
    mean, truth = neutral_map(field, points, values, places, side)
    return float(np.sqrt(np.mean((mean - truth) ** 2)) / truth.std())


def neutral_map(
    field: Field,
    points: Floats,
    values: Floats,
    places: Floats | None = None,
    side: float | None = None,
) -> tuple[Floats, Floats]:
    """The neutral model's mean, and the truth, at `places` or over the whole field."""
    side = side or field.side
    if places is None:
        places = Area.from_flat(field.extent).lattice(side / SCORED)
    truth = field.sample(places)
    places, truth = places[np.isfinite(truth)], truth[np.isfinite(truth)]
    centres, means = cell_means(points / side, values)
    model = ExactGP(centres, means, *_most_likely(centres, means - means.mean()))
    runs = np.array_split(places / side, len(places) // 50 + 1)  # that fit the CPU's cache
    return np.concatenate([model.predict_mean(run) for run in runs]), truth


def cell_means(points: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The mean position, in sides, and the mean value of the readings in each cell."""
    rows = np.column_stack([points, values])[np.isfinite(values)]
    cells = np.unique(np.floor(rows[:, :2] * CELLS) @ [1, 1j], return_inverse=True)[1]
    x, y, value = (np.bincount(cells, column) / np.bincount(cells) for column in rows.T)
    return np.column_stack([x, y]), value


def _blocks(points: Floats, rows: Ints) -> list[Ints]:
    """`rows`, halved along their longer extent until each part is small."""
    if len(rows) <= BLOCK:
        return [rows]
    ordered = rows[np.argsort(points[rows, np.ptp(points[rows], axis=0).argmax()])]
    return [block for half in np.array_split(ordered, 2) for block in _blocks(points, half)]


def _most_likely(points: Floats, values: Floats) -> Floats:
    """The length scale and the noise's share, with compact blocks taken as independent."""
    blocks = [
        (cdist(points[rows], points[rows]), values[rows])
        for rows in _blocks(points, np.arange(len(points)))
    ]

    def cost(logs: Floats) -> float:
        misfit = volume = 0.0
        for distance, part in blocks:
            matrix = matern(distance, np.exp(logs[0])) + np.exp(logs[1]) * np.eye(len(part))
            factor = cho_factor(matrix, lower=True, check_finite=False)
            misfit += part @ cho_solve(factor, part, check_finite=False)
            volume += np.log(np.diag(factor[0])).sum()
        return float(np.log(misfit) / 2 + volume / len(points))

    options = {"initial_simplex": [(-2, -6), (-1, -7), (-2, -8)], "xatol": 0.15, "fatol": 1e-3}
    limits = [(-5.0, 1.5), (-14.0, 3.0)]
    return np.exp(minimize(cost, (-2, -6), method="Nelder-Mead", bounds=limits, options=options).x)
