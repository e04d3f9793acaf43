"""The paper's Algorithm 1: find a function's maximum among candidates, with little regret."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from ssp_explorer.arrays import (
    Floats,
    Grid,
    Places,
    as_bounds,
    as_points,
    as_values,
    points_of,
    whole,
)
from ssp_explorer.model.frequencies import LATTICE_INPUTS, check_encoder
from ssp_explorer.planning.ssp_mi import MutualInformationRule
from ssp_explorer.planning.surrogate import SspSurrogate
from ssp_explorer.vsa import Encoder

USUAL_CANDIDATES, MOST_CANDIDATES = 10_000, 1_000_000
FINEST = 1000  # steps across the bounds, to which a continuous pick is rounded


class Surrogate(Protocol):
    """A model of the function at a fixed set of candidates."""

    def update(self, points: Floats, values: Floats) -> None:
        """Take in samples. The first call brings the initial ones."""

    def predict(self) -> tuple[Floats, Floats]:
        """Mean and variance at each candidate."""


class Samples(NamedTuple):
    """(n, inputs) points and their (n,) values, in the order taken."""

    points: Floats
    values: Floats


class Search:
    """Algorithm 1 as an ask-and-tell loop, over `bounds`: a (low, high) for each dimension.

    The candidates are `grid` points along each axis, or the given (n, inputs) `candidates`.
    `encoder` is a name or an `Encoder`; `surrogate` makes another model from the candidates.
    With `continuous`, each pick is moved uphill, off the grid. Until `initial` values have been
    told, `ask` returns candidates at random.

    With the default model, gamma restarts whenever a point is sampled again, so the search settles
    only once no candidate's upper bound beats the best value.
    """

    def __init__(
        self,
        bounds: ArrayLike,
        *,
        initial: int = 10,
        grid: int | None = None,
        candidates: ArrayLike | None = None,
        encoder: str | Encoder | None = None,
        continuous: bool = False,
        surrogate: Callable[[Floats], Surrogate] | None = None,
        seed: int = 0,
    ) -> None:
        self.bounds = as_bounds(bounds, dimensions=None)
        inputs = len(self.bounds)
        self._random = np.random.default_rng(seed)
        places = self._places(grid, candidates)
        self.candidates = points_of(places)
        if encoder is None:
            encoder = "lattice" if inputs <= LATTICE_INPUTS else "random"
        elif not hasattr(encoder, "encode") or isinstance(encoder, str):
            check_encoder(encoder, inputs)
        if surrogate and continuous:
            raise ValueError("a continuous search needs the default surrogate's gradients")
        self._own = SspSurrogate(places, self.bounds, encoder)
        self._model = surrogate(self.candidates) if surrogate else self._own
        self._continuous = continuous
        self._rule = MutualInformationRule()
        self._initial = whole(initial, "initial", 1)
        self._shuffled = self._random.permutation(len(self.candidates))
        self._early: list[Samples] | None = []
        self._asked = 0
        self._settled: tuple[object, Floats] | None = None  # maps, and the pick that they gave

    def ask(self) -> Floats:
        """The next point to sample, shape (inputs,)."""
        self._asked += 1
        if self._early is not None:
            return np.array(
                self.candidates[self._shuffled[(self._asked - 1) % len(self._shuffled)]]
            )
        maps = self._model.predict()
        stalled = self._model is self._own and self._own.repeating
        if stalled:
            if self._settled and self._settled[0] is maps:
                return self._settled[1].copy()
            self._rule.gamma = 0.0  # see whether a fresh bonus finds anything better
        point = (
            self._climb(*maps) if self._continuous else self.candidates[self._rule.choose(*maps)]
        )
        self._settled = (maps, point) if stalled else None
        return np.array(point)

    def tell(self, points: ArrayLike, values: ArrayLike) -> None:
        """Add samples, asked for or not: (n, inputs) points or one point, and their values."""
        self._take(as_points(points, dimensions=len(self.bounds)), values)

    def _take(self, where: Floats, values: ArrayLike) -> Floats:
        """`tell`, for points that are known to be sound. Returns the values as an (n,) array."""
        what = as_values(values, len(where), "the function's values")
        if not all(map(math.isfinite, what.tolist())):
            bad = int(np.argmin(np.isfinite(what)))
            raise ValueError(f"values must be finite, got {what[bad]} at {where[bad].tolist()}")
        if not len(what):
            return what
        if self._early is None:
            self._model.update(where, what)
            return what
        self._early.append(Samples(where.copy(), what.copy()))
        if sum(len(early.values) for early in self._early) >= self._initial:
            self._model.update(*map(np.concatenate, zip(*self._early, strict=True)))
            self._early = None
        return what

    def _places(self, grid: int | None, candidates: ArrayLike | None) -> Places:
        inputs, (low, high) = len(self.bounds), self.bounds.T
        if candidates is not None:
            points = as_points(candidates, "candidates", dimensions=inputs).copy()
            if not len(points) or (points != points.clip(*self.bounds.T)).any():
                raise ValueError("candidates must be one or more points inside the bounds")
            return points
        if grid is None and inputs > 2:
            return np.asarray(self._random.uniform(low, high, (USUAL_CANDIDATES, inputs)))
        count = whole(100 if grid is None else grid, "grid", 2)
        if count**inputs > MOST_CANDIDATES:
            raise ValueError(
                f"a grid of {count} in {inputs} dimensions has over {MOST_CANDIDATES:,} points; "
                "give a smaller grid, or candidates"
            )
        axes = np.linspace(low, high, count, axis=1)
        if inputs == 2:
            return Grid(*axes)
        return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, inputs)

    def _climb(self, mean: Floats, variance: Floats) -> Floats:
        """The best candidate, or a better point that the acquisition's gradient leads to."""
        scores = self._rule.score(mean, variance)
        best = int(scores.argmax())
        low, extent = self.bounds[:, 0], np.diff(self.bounds)[:, 0]

        def descent(share: Floats) -> tuple[float, Floats]:
            mean, variance, d_mean, d_variance = self._own.slopes(low + share * extent)
            slope = d_mean + d_variance * self._rule.slope(variance)
            return -float(self._rule.score(mean, variance)), -slope * extent

        start, limits = (self.candidates[best] - low) / extent, [(0.0, 1.0)] * len(low)
        found = minimize(descent, start, jac=True, bounds=limits, options={"maxiter": 15})
        point: Floats = (low + np.round(found.x * FINEST) / FINEST * extent).clip(*self.bounds.T)
        # A sampled point is worth what it gave, whatever the smooth part of the model says.
        options = [(scores[best], self.candidates[best], variance[best]), (*self._own.best(), 0.0)]
        if not self._own.sampled(point):
            options.append((-found.fun, point, self._own.slopes(point)[1]))
        _, point, gained = max(options, key=lambda option: option[0])
        self._rule.gamma += gained
        return point


def maximize(
    f: Callable[[Floats], ArrayLike],
    bounds: ArrayLike,
    *,
    budget: int = 250,
    initial: int | ArrayLike = 10,
    **options: Any,
) -> Samples:
    """Sample `f`, which maps (n, inputs) points to (n,) values, where Algorithm 1 says.

    `initial` is the points to start from, or how many random candidates. Returns the `budget`
    samples that follow them. The other options are those of `Search`.
    """
    budget, inputs = whole(budget, "budget", 0), len(as_bounds(bounds, dimensions=None))
    if isinstance(initial, int | np.integer):
        search = Search(bounds, initial=int(initial), **options)
        first = np.array([search.ask() for _ in range(initial)])
    else:
        first = as_points(initial, "initial", dimensions=inputs)
        search = Search(bounds, initial=len(first), **options)
    search.tell(first, f(first.copy()))
    points, values = np.empty((budget, inputs)), np.empty(budget)
    for step in range(budget):
        points[step] = point = search.ask()
        values[step : step + 1] = search._take(points[step : step + 1], f(point[None]))
    return Samples(points, values)
