"""The `seek` objective: the leg that promises the most improvement on the best value, per metre."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.special import stdtr

from ssp_explorer.arrays import Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning.ground import Ground

S = dict(dof=4.0, stop=0.08, bold=1.3, survey=0.35)
PIXELS, NEARBY = 40, 80  # goals to a side; more around the best place, and around the robot
ALONG = np.array([0.3, 0.55, 0.8, 1.0])  # where on a leg its promise is read


class Best(NamedTuple):
    """The best place that has been measured, and the field's value there with its uncertainty."""

    point: Floats
    value: float
    std: float


def best_place(model: FieldModel, sign: float) -> Best | None:
    """Where `sign` times the mean is highest, among the places with the best readings."""
    points = model.extremes(sign, 24)
    if not len(points):
        return None
    mean, variance = model.predict(points, noise=False)
    best = int(np.argmax(sign * mean))
    return Best(points[best], float(mean[best]), float(np.sqrt(variance[best])))


def improvement(mean: Floats, variance: Floats, best: float) -> Floats:
    """The expected amount by which a value exceeds `best`, under Student's t: peaks are outliers."""
    dof, deviation = S["dof"], S["bold"] * np.sqrt(variance)
    z = (mean - best) / deviation
    density = 0.375 * (1 + z**2 / dof) ** (-(dof + 1) / 2)
    return np.asarray(deviation * (z * stdtr(dof, z) + (dof + z**2) / (dof - 1) * density))


def seek(
    model: FieldModel,
    ground: Ground,
    start: Floats,
    sign: float,
    offered: Callable[[Floats], tuple[Floats, Floats]],
    random: np.random.Generator,
) -> Floats:
    """The best goal. `offered` filters goals, and gives the travel distance to each."""
    best = best_place(model, sign)
    around = np.vstack([start if best is None else best.point, start])[:, None]
    radii = ground.side * np.geomspace(0.004, 0.08, NEARBY)[:, None]
    angles = random.uniform(0, 2 * np.pi, NEARBY)
    close = around + radii * np.column_stack([np.cos(angles), np.sin(angles)])
    close = close.reshape(-1, 2)
    goals, distances = offered(np.vstack([ground.places(PIXELS**2), close]))

    # Legs are judged on a grid that the model keeps fresh, and goals nearby one by one.
    counts = np.clip(np.diff(ground.area.bounds)[:, 0] / ground.side * PIXELS, 2, 4 * PIXELS)
    xs, ys = (np.linspace(*span, int(n)) for span, n in zip(ground.area.bounds, counts, strict=True))
    mean, variance = model.predict_grid(xs, ys)
    record = sign * best.value if best else float(np.max(sign * mean))
    promise = improvement(sign * mean, variance, record)
    along = start + ALONG[:, None, None] * (goals - start)
    pixels = (along - (xs[0], ys[0])) / (xs[1] - xs[0], ys[1] - ys[0])
    gains = map_coordinates(promise, np.moveaxis(pixels, -1, 0)[::-1], order=1, mode="nearest")
    near = np.linalg.norm(goals - around, axis=2).min(axis=0) <= 1.01 * radii[-1]
    mean, variance = model.predict(goals[near], noise=False)
    gains[-1, near] = improvement(sign * mean, variance, record)
    # Ground passed on the way counts as far as the leg is long enough to hold other hills.
    straight = distances < 1.05 * np.linalg.norm(goals - start, axis=1)
    passed = gains[:-1].mean(axis=0) * straight * np.minimum(distances / (0.3 * ground.side), 2)
    return np.asarray(goals[np.argmax((gains[-1] + passed) / (distances + S["stop"] * ground.side))])
