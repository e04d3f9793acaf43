"""The `seek` objective: the leg that promises the most improvement on the best value, per metre."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Bools, Floats, Grid
from ssp_explorer.model import FieldModel
from ssp_explorer.model.regression import root_of
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.objectives import FREEDOM, improvement
from ssp_explorer.planning.track import Track

AMBITION = 0.6  # the bar's rise, in the map's spreads, after a side without a record
PATIENCE, CYCLE = 0.9, 2.0  # sides without a record until coverage takes over, and gives back
BOLDNESS = 1.3  # on the standard deviation
STOP = 0.12  # sides of driving that a stop is worth
PIXELS, NEARBY = 40, 80  # goals to a side; more around the best place, and around the robot
CLOSEST, NEAR = 0.004, 0.08  # sides
CANDIDATES = 96  # visits with the best readings; one pass over a hill leaves dozens
SPIRAL, SPIRAL_RADII = 28, (0.003, 0.06)  # places round the best one; sides from it
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
RIVALS, AMONG = 28, 24  # places on the rest of the site; from a grid of so many to a side
DRAWS = 400
ALONG = np.array([0.3, 0.55, 0.8, 1.0])  # where on a leg its promise is read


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


def summit(model: FieldModel, sign: float, allowed: Callable[[Floats], Bools]) -> Best | None:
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
    return replace(best, radius=_radius(model, sign, best, allowed))


def _radius(
    model: FieldModel, sign: float, best: Best, allowed: Callable[[Floats], Bools]
) -> float:
    """The distance from the best place within which 95% of the posterior's draws have their peak.

    They are drawn on a spiral round that place, and at its likeliest rivals on the whole site.
    """
    steps = np.arange(SPIRAL)
    turns = np.geomspace(*SPIRAL_RADII, SPIRAL) * model.side * np.exp(1j * GOLDEN_ANGLE * steps)
    near = best.point + np.column_stack([turns.real, turns.imag])
    counts = np.clip(np.diff(model.bounds)[:, 0] / model.side * AMONG, 1, 4 * AMONG).astype(int)
    xs, ys = (np.linspace(*ends, 2 * n + 1)[1::2] for ends, n in zip(model.bounds, counts))
    mean, variance = model.predict_grid(xs, ys)
    scores, far = (sign * (mean - best.value) / np.sqrt(variance)).ravel(), Grid(xs, ys).points
    rivals = allowed(far) & (np.linalg.norm(far - best.point, axis=1) > np.abs(turns[-1]))
    far = far[rivals][np.argsort(-scores[rivals], kind="stable")[:RIVALS]]
    points = np.vstack([best.point, near[allowed(near)], far])

    random = np.random.default_rng(0)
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


class Seeker:
    """Raises its bar the longer the record stands, so that it leaves a hill it has climbed."""

    def __init__(self, model: FieldModel, track: Track, random: np.random.Generator) -> None:
        self._model, self._track, self._random = model, track, random
        self._record, self._since, self._stale = -np.inf, 0.0, 0.0
        self._best: Best | None = None

    def review(self, ground: Ground, sign: float, sides: float) -> bool:
        """Take stock after `sides` of driving. Returns whether a hill is still worth climbing."""
        self._best = best = best_place(self._model, sign, ground.area.contains)
        kernel = self._model.hyperparameters
        least = max(0.02 * kernel.variance**0.5, kernel.reading_variance**0.5)
        if best and sign * best.value > self._record + least:
            self._record, self._since = sign * best.value, sides
        self._stale = (sides - self._since) % CYCLE
        return self._stale < PATIENCE

    def goal(
        self,
        ground: Ground,
        start: Floats,
        sign: float,
        offered: Callable[[Floats], tuple[Floats, Floats]],
    ) -> Floats:
        """The best goal, as of the last review.

        `offered` filters goals, and gives the travel distance to each.
        """
        model, side, best = self._model, ground.side, self._best
        around = np.vstack([start if best is None else best.point, start])[:, None]
        angles = self._random.uniform(0, 2 * np.pi, NEARBY)
        radii = side * np.geomspace(CLOSEST, NEAR, NEARBY)[:, None]
        close = around + radii * np.column_stack([np.cos(angles), np.sin(angles)])
        goals, distances = offered(np.vstack([ground.places(PIXELS**2), *close]))
        promising = self._track.promising(goals)
        goals, distances = goals[promising], distances[promising]

        # Legs are judged on a grid that the model keeps fresh, and goals nearby one by one.
        box = ground.area.bounds
        counts = np.clip(np.diff(box)[:, 0] / ground.area.side * PIXELS, 2, 4 * PIXELS)
        xs, ys = (np.linspace(a, b, int(n)) for (a, b), n in zip(box, counts, strict=True))
        mean, variance = model.predict_grid(xs, ys)
        bar = sign * (best.value if best else mean[0, 0]) + AMBITION * self._stale**2 * mean.std()
        along = start + ALONG[:, None, None] * (goals - start)
        pixels = np.moveaxis((along - box[:, 0]) / (xs[1] - xs[0], ys[1] - ys[0]), -1, 0)[::-1]
        promise = improvement(sign * mean, BOLDNESS**2 * variance, bar)
        for lines in (promise, promise.T):  # doubt is greatest at the edge, with least behind it
            lines[[0, -1]] *= 0.4
        gains = map_coordinates(promise, pixels, order=1, mode="nearest")
        near = np.linalg.norm(goals - around, axis=2).min(axis=0) <= NEAR * side
        mean, variance = model.predict(goals[near], noise=False)
        gains[-1, near] = improvement(sign * mean, BOLDNESS**2 * variance, bar)

        # Whatever doubt is left on the track itself, going there again will not remove it.
        tracked = cKDTree(self._track.places(CLOSEST * side))
        gaps = tracked.query(along, distance_upper_bound=4 * CLOSEST * side)[0]
        gains *= np.minimum(gaps / (4 * CLOSEST * side), 1) ** 2 + 1e-6
        # Ground passed on the way counts as far as the leg is long enough to hold other hills.
        straight = distances < 1.05 * np.linalg.norm(goals - start, axis=1)
        passed = gains[:-1].mean(axis=0) * straight * np.minimum(distances / (0.3 * side), 2)
        return np.asarray(goals[np.argmax((gains[-1] + passed) / (distances + STOP * side))])
