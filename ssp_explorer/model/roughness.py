"""Where, and across which gaps, the field varies more or less than its kernel says.

Cells are predicted from their neighbours and from across gaps of several sizes, and the squared
errors are compared with what the kernel expected. For each size, cross-validation chooses how far
to smooth that ratio over the ground, and scales it so that 95% intervals are honest.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from ssp_explorer.arrays import Floats, Ints, Places, points_of
from ssp_explorer.model.cells import COUNT, ODOMETER, POSITION, VALUE
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.trials import neighbours, thinned

PIXELS = 50  # to a side
NEIGHBOURS, TARGETS = 8, 2000  # of each trial; of each kind of trial, at most
GAPS = (0.025, 0.08)  # sides
WIDTHS, BROAD = (1.2, 3.0), 7.0  # of the smoothing, in pixels
DOUBTS = (3.0, 12.0)  # trials' worth of belief in the broader figure
WORTHWHILE = 6.0  # nats that a map must gain over no map
Z95 = 1.96
# The share of trials that 95% intervals are made to hold. A wide gap may hide what no trial saw.
HELD_NEAR, HELD_ACROSS = 0.945, 0.975
CAUTION = 1.7  # intervals are narrowed only for what is left of their excess after this factor
LIMITS = (0.01, 300.0)


class _Trials(NamedTuple):
    """Of one kind: (n, 2) places, squared errors, and their variances from field and noise."""

    places: Floats
    squares: Floats
    field: Floats
    noise: Floats
    worth: float  # of one trial, in independent ones


class Roughness:
    """Factors on the field's variance over `box`. They tend to one on unvisited ground.

    `finest` summarises the same readings as `cells`, in cells that are `size` across.
    """

    def __init__(
        self,
        kernel: Hyperparameters,
        box: Floats,
        cells: Floats,
        finest: Floats,
        side: float,
        size: float,
    ) -> None:
        self._low, extents = box[:, 0], np.diff(box)[:, 0]
        self._shape = np.clip(extents / side * PIXELS, 2, 4 * PIXELS).astype(int)
        self._pixel = extents / self._shape
        kinds = [(finest, finest, 0.0)]
        if size < side * GAPS[0] / 6:
            gap = np.sqrt(size * side * GAPS[0])
            kinds.append((finest, thinned(finest, gap), gap))
        kinds += [(cells, thinned(cells, gap * side), gap * side) for gap in GAPS]

        # A layer for each kind: its map of log factors, and the log variance that it is for.
        self._maps: list[Floats] = []
        self._levels: list[float] = []
        self._offsets: list[float] = []
        for targets, sources, gap in kinds:
            trials = _trials(kernel, targets, sources, gap)
            level = float(np.log(np.median(trials.field))) if trials else np.inf
            if (
                trials
                and max(self._levels, default=-np.inf) + 0.5 < level < np.log(kernel.variance) - 0.2
            ):
                factors, scale = self._choose(trials, gap / side)
                self._maps.append(np.log(factors))
                self._levels.append(level)
                self._offsets.append(np.log(scale))
        self._maps.append(np.zeros(self._shape))
        self._levels.append(float(np.log(kernel.variance)))
        self._offsets.append(0.0)
        self.most = float(np.exp(self._maps[0].max()))

    def near(self, points: Floats) -> Floats:
        """The factor from one cell to the next, at (n, 2) points."""
        return np.asarray(np.exp(self._read(0, points)))

    def across(self, points: Floats) -> Floats:
        """The factor across gaps such as those between tracks, at (n, 2) points."""
        layers = range(len(self._maps) - 1)[-len(GAPS) :] or [0]
        return np.asarray(np.exp(np.mean([self._read(i, points) for i in layers], axis=0)))

    def layers(self, places: Places) -> Floats:
        """What `factor` needs to know of n places, as (layers, n)."""
        points = points_of(places)
        return np.array([self._read(i, points) + by for i, by in enumerate(self._offsets)])

    def log_near(self, layers: Floats) -> Floats:
        """The log of `near`, from `layers`."""
        return np.asarray(layers[0] - self._offsets[0])

    def factor(self, layers: Floats, variance: Floats, excess: float | Floats) -> Floats:
        """The factor on each of the model's variances, from the layers that are made for it.

        `excess` is the log of a correction to `near`, which fades towards the widest gaps.
        """
        logs, result = np.log(variance), layers[0].copy()
        for index, (low, high) in enumerate(zip(self._levels, self._levels[1:])):
            result += ((logs - low) / (high - low)).clip(0, 1) * (layers[index + 1] - layers[index])
        span = max(self._levels[-1] - self._levels[0], 1.0)
        result += excess * ((self._levels[-1] - logs) / span).clip(0, 1)
        return np.asarray(np.exp(result))

    def _read(self, layer: int, points: Floats) -> Floats:
        if not self._maps[layer].any():
            return np.zeros(len(points))
        pixels = ((points - self._low) / self._pixel - 0.5).T
        return np.asarray(map_coordinates(self._maps[layer], pixels, order=1, mode="nearest"))

    def _choose(self, trials: _Trials, gap: float) -> tuple[Floats, float]:
        """The best map of factors, for trials across `gap` sides, and its scale."""
        _, squares, field, noise, worth = trials
        pixels: Ints = ((trials.places - self._low) // self._pixel).astype(int)
        pixels = pixels.clip(0, self._shape - 1)
        flat = np.ravel_multi_index(tuple(pixels.T), self._shape)
        weights = worth * (field / (field + noise)) ** 2  # a trial of noise alone says nothing
        ratios = (squares - noise) / field
        # How well the kernel suits this kind of trial everywhere is not a matter of place.
        overall = max((weights @ ratios + DOUBTS[1]) / (weights.sum() + DOUBTS[1]), 0.1)
        evidence, field = np.stack([weights * ratios / overall, weights]), field * overall

        def cost(factors: Floats) -> float:
            variances = factors * field + noise
            return float(worth * (np.log(variances) + squares / variances).sum() / 2)

        black = (pixels // max(3, round(2 * gap * PIXELS))).sum(axis=1) % 2
        by_black, by_white, by_all = (
            self._smoothed(flat, evidence * chosen) for chosen in (black, 1 - black, 1)
        )
        guesses = np.where(black, by_white[:, flat], by_black[:, flat])
        costs = [cost(guess) for guess in guesses]
        best = int(np.argmin(costs))
        factors, guess = by_all[best].reshape(self._shape), guesses[best]
        if costs[best] > cost(np.ones(len(flat))) - WORTHWHILE:
            factors, guess = np.ones(self._shape), np.ones(len(flat))

        # The scale at which each trial would just be held. Few trials leave it near one.
        needed = (squares / Z95**2 - noise) / (guess * field) * overall
        order = np.argsort(needed)
        held = HELD_NEAR if gap < GAPS[0] / 2 else HELD_ACROSS
        scale = np.interp(held * weights.sum(), np.cumsum(weights[order]), needed[order])
        scale = max(scale, min(1.0, CAUTION * scale), 0.1)
        return factors, float(scale ** (weights.sum() / (weights.sum() + 30)))

    def _smoothed(self, flat: Ints, evidence: Floats) -> Floats:
        """A flat map of factors for each width and doubt."""
        sums = np.array([np.bincount(flat, row, self._shape.prod()) for row in evidence])
        blurred = {
            width: gaussian_filter(
                sums.reshape(2, *self._shape), (0, width, width), mode="constant", truncate=3
            ).reshape(2, -1)
            * (2 * np.pi * width**2)
            for width in (*WIDTHS, BROAD)
        }
        maps = []
        for width, doubt in product(WIDTHS, DOUBTS):
            factor = np.ones(sums.shape[1])
            for total, weight in (blurred[BROAD], blurred[width]):
                factor = np.maximum((total + doubt * factor) / (weight + doubt), factor / 8)
            maps.append(factor)
        return np.asarray(np.clip(maps, *LIMITS))


def _trials(
    kernel: Hyperparameters, targets: Floats, sources: Floats, gap: float
) -> _Trials | None:
    if len(sources) < 3 * NEIGHBOURS:
        return None
    if len(targets) > (most := min(TARGETS, 3 * len(sources))):
        targets = targets[np.random.default_rng(0).choice(len(targets), most, replace=False)]
    rows, usable = neighbours(targets, sources, NEIGHBOURS, gap)
    whole = usable.all(axis=1)
    if not whole.any():
        return None
    cells = np.concatenate([sources[rows[whole]], targets[whole, None]], axis=1)
    warped = np.moveaxis(cells[..., POSITION] @ kernel.warp, -1, 0)
    x, y, track = (axis[:, :, None] - axis[:, None] for axis in (*warped, cells[..., ODOMETER]))
    errors = kernel.drift_covariance(track)
    errors += kernel.cell_noise(cells[..., COUNT])[:, :, None] * np.eye(NEIGHBOURS + 1)
    matrices = kernel.covariance(np.sqrt(x * x + y * y)) + kernel.variance + errors
    blend = np.ones(cells.shape[:2])
    blend[:, :-1] = -np.linalg.solve(matrices[:, :-1, :-1], matrices[:, :-1, -1:])[..., 0]
    squares = (blend * (cells[..., VALUE] - kernel.mean)).sum(axis=1) ** 2
    total = (blend * matrices[:, -1]).sum(axis=1)
    noise = np.einsum("ti,tij,tj->t", blend, errors, blend)
    field = np.maximum(total - noise, 1e-6 * total)
    worth = min(1.0, len(sources) / (2 * len(cells)))
    return _Trials(cells[:, -1, POSITION], squares, field, noise, worth)
