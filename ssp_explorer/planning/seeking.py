"""The best place so far, and how sure the posterior is that the peak is there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Bools, Floats, Grid
from ssp_explorer.model import FieldModel
from ssp_explorer.model.regression import root_of
from ssp_explorer.planning.objectives import FREEDOM

NEAR = 0.08  # sides
CANDIDATES = 96  # visits with the best readings; one pass over a hill leaves dozens
SPIRAL, SPIRAL_RADII = 28, (0.003, 0.06)  # places round the best one; sides from it
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
RIVALS, AMONG = 28, 24  # places on the rest of the site; from a grid of so many to a side
DRAWS = 400


@dataclass(frozen=True)
class Best:
    """The best place so far, and the field's value there with its uncertainty."""

    point: Floats
    value: float
    std: float
    radius: float = np.inf  # metres within which the true peak lies, at 95%

    def __iter__(self) -> Iterator[Any]:
        """It unpacks as `point, value, std`."""
        return iter((self.point, self.value, self.std))


def best_place(model: FieldModel, sign: float, allowed: Callable[[Floats], Bools]) -> Best | None:
    """Where `sign` times the mean is highest, among the allowed places with the best readings."""
    points = model.extremes(sign, CANDIDATES, allowed)
    if model.readings and model.hyperparameters.timed:  # The best readings may be out of date.
        track = model.visited(model.side / np.sqrt(CANDIDATES))
        points = np.vstack([points, track[allowed(track)]])
    if not len(points):
        return None
    mean, variance = model.predict(points, noise=False)
    best = int(np.argmax(sign * mean))
    return Best(points[best], float(mean[best]), float(np.sqrt(variance[best])))


def summit(
    model: FieldModel, sign: float, allowed: Callable[[Floats], Bools], seed: int = 0
) -> Best | None:
    """`best_place`, moved between the tracks as far as the mean, less its doubt, rises there.

    It does not move beyond them, where a slope that the map carries on makes a hump of its own.
    """
    best = best_place(model, sign, allowed)
    offsets = Grid(*[np.linspace(-1, 1, 7)] * 2).points * NEAR * model.side
    if best is None:
        return None
    track = model.visited(NEAR * model.side / 8)
    for shrink in (1, 4):
        near = best.point + offsets / shrink
        near = near[allowed(near) & _surrounded(near, track, 2 * NEAR * model.side)]
        points = np.vstack([best.point, near])
        mean, variance = model.predict(points, noise=False)
        top = int(np.argmax(sign * mean - np.sqrt(variance)))
        best = Best(points[top], float(mean[top]), float(np.sqrt(variance[top])))
    return replace(best, radius=_radius(model, sign, best, allowed, seed))


def _radius(
    model: FieldModel, sign: float, best: Best, allowed: Callable[[Floats], Bools], seed: int
) -> float:
    """The distance from the best place within which 95% of the posterior's draws have their peak.

    They are drawn on a spiral round that place, and at its likeliest rivals on the whole site.
    """
    steps = np.arange(SPIRAL)
    turns = np.geomspace(*SPIRAL_RADII, SPIRAL) * model.side * np.exp(1j * GOLDEN_ANGLE * steps)
    near = best.point + np.column_stack([turns.real, turns.imag])
    counts = np.clip(np.diff(model.bounds)[:, 0] / model.side * AMONG, 1, 4 * AMONG).astype(int)
    xs, ys = (np.linspace(a, b, 2 * n + 1)[1::2] for (a, b), n in zip(model.bounds, counts))
    mean, variance = model.predict_grid(xs, ys)
    scores, far = (sign * (mean - best.value) / np.sqrt(variance)).ravel(), Grid(xs, ys).points

    rivals = allowed(far) & (np.linalg.norm(far - best.point, axis=1) > np.abs(turns[-1]))
    far = far[rivals][np.argsort(-scores[rivals], kind="stable")[:RIVALS]]
    # The likeliest rival's own top lies between the cells.
    cell = np.linspace(-0.5, 0.5, 5) * model.side / AMONG
    near = np.vstack([near, (far[:1, None] + Grid(cell, cell).points).reshape(-1, 2)])
    points = np.vstack([best.point, near[allowed(near)], far])

    random = np.random.default_rng(seed)
    departures = random.normal(size=(DRAWS, len(points))) @ root_of(model.covariance(points)).T
    departures *= np.sqrt(FREEDOM / random.chisquare(FREEDOM, (DRAWS, 1)))
    peaks = np.argmax(sign * model.predict(points)[0] + departures, axis=1)
    distances = np.linalg.norm(points - best.point, axis=1)
    return float(np.quantile(distances[peaks], 0.95) + np.abs(turns[0]))


def _surrounded(points: Floats, track: Floats, reach: float) -> Bools:
    """Which points lie in the convex hull of the part of the track that is within `reach`."""
    parts = (track[rows] for rows in cKDTree(track).query_ball_point(points, reach))
    surrounded = np.zeros(len(points), dtype=bool)
    for index, part in enumerate(parts):
        angles = np.sort(np.arctan2(*(part - points[index]).T))
        gaps = np.diff(angles, append=angles[:1] + 2 * np.pi)
        surrounded[index] = len(gaps) and gaps.max() < np.pi
    return surrounded
