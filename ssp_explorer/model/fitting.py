"""Learns the hyperparameters from the cells alone, at a cost that does not grow with them.

It maximises the likelihood of a fixed number of trials (see `trials`) under a weak prior, by
Gauss-Newton steps, in units of the site's side and the values' spread.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.model.cells import COUNT, ODOMETER, POSITION, SCATTER, VALUE
from ssp_explorer.model.kernel import LEAST_NOISE, MOST_AVERAGED, ROOT3, Hyperparameters
from ssp_explorer.model.trials import PASS, Trials, cut_trials

# Prior centre, prior width, lower and upper limit of each unknown.
UNKNOWNS = np.array(
    [
        [0.0, 0.15, -3.0, 5.0],  # log amplitude
        [np.log(0.2), 0.8, np.log(0.0005), np.log(2.0)],  # log length scale
        [np.log(0.1), 1.5, -7.0, 1.5],  # log fine amplitude
        [np.log(0.2), 0.3, np.log(0.01), np.log(0.6)],  # log ratio of length scales
        [0.0, 0.035, -0.7, 0.7],  # stretch along the axes
        [0.0, 0.035, -0.7, 0.7],  # stretch along the diagonals
        [np.log(0.05), 2.0, -8.0, 1.0],  # log noise
        [np.log(0.03), 2.0, -8.0, 0.5],  # log drift
        [np.log(0.12), 0.4, np.log(0.02), np.log(0.4)],  # log drift length
    ]
)
AMPLITUDE, LENGTH, FINE, RATIO, AXES, DIAGONALS, NOISE, DRIFT, TRACK = range(len(UNKNOWNS))
ITERATIONS = 20
RUN = 64  # trials at a time, which fit the CPU's cache
DAMPINGS = np.append(0.0, 2.0 ** np.arange(-1, 40))[:, None, None]
SETTLED = 0.25  # nats that a further step must promise
MEETING = 0.03  # sides between two passes that count as meeting
UNPROVEN_DRIFT = 0.15  # of the values' spread
DOUBT = 10.0  # trials' worth of belief that the intervals are right as they are


class _Score(NamedTuple):
    cost: float
    slope: Floats
    curvature: Floats
    errors: Floats  # each trial's, in standard deviations


def fit_hyperparameters(cells: Floats, finest: Floats, side: float, size: float) -> Hyperparameters:
    """The hyperparameters for summaries of cells on a site of that `side`.

    `finest` holds summaries of the same readings in the store's smallest cells, `size` across.
    """
    if not len(cells):
        return _unpack(UNKNOWNS[:, 0], 0.0, 1.0, side)
    mean = float(cells[:, VALUE].mean())
    spread = np.sqrt(
        np.mean((cells[:, VALUE] - mean) ** 2 + cells[:, SCATTER] / cells[:, COUNT])
    ).item()
    if spread <= 1e-12 * abs(mean):  # no variation yet, so only the value's size gives a scale
        return _unpack(UNKNOWNS[:, 0], mean, (abs(mean) or 1.0) / len(cells), side)

    # Readings from a small patch show only a part of the field's variation.
    centre = UNKNOWNS[:, 0].copy()
    reach = np.sqrt(2 * cells[:, POSITION].var(axis=0).sum()) / side
    unit = _unpack(centre, 0.0, 1.0, 1.0)
    centre[AMPLITUDE] -= np.log(max(1 - float(unit.covariance(reach)) / unit.variance, 0.01)) / 2

    if len(finest) < 2:
        centre[NOISE] = 0.0  # all that varied was noise
        return _unpack(centre, mean, spread, side)
    problem = _Problem(cut_trials(cells, finest, side, size), finest, mean, spread, side)
    unknowns, errors = problem.solve(centre)
    fitted = _unpack(unknowns, mean, spread, side)
    widen = _shortfall(problem.trials, errors)
    # Where a cell averages more readings than it is allowed to count, trials see too little noise.
    hidden = 1 + float(np.median(cells[:, COUNT])) / MOST_AVERAGED
    noise = float(np.clip(problem.scatter**0.5 * spread, fitted.noise, fitted.noise * hidden**0.5))
    return replace(
        fitted,
        noise=noise,
        pooling=(fitted.noise / noise) ** 2,
        amplitude=fitted.amplitude * widen,
        fine_amplitude=fitted.fine_amplitude * widen,
    )


def _unpack(unknowns: Floats, mean: float, spread: float, side: float) -> Hyperparameters:
    amplitude, length, fine, ratio, _, _, noise, drift, track = np.exp(unknowns).tolist()
    return Hyperparameters(
        mean=mean,
        amplitude=amplitude * spread,
        length_scale=length * side,
        fine_amplitude=fine * spread,
        fine_length_scale=ratio * length * side,
        stretch=(float(unknowns[AXES]), float(unknowns[DIAGONALS])),
        noise=noise * spread,
        drift=drift * spread,
        drift_length=track * side,
    )


class _Problem:
    """The trials in standard units, with what each pair of their cells needs precomputed."""

    def __init__(
        self, trials: Trials, finest: Floats, mean: float, spread: float, side: float
    ) -> None:
        self.trials = trials
        cells, size = trials.cells, trials.cells.shape[1]
        self.first, self.second = first, second = np.triu_indices(size, 1)
        self.values = (cells[..., VALUE] - mean) / spread * trials.used
        self.paired = trials.used[:, first] * trials.used[:, second]
        x, y, self.track = (
            (column.take(first, axis=1) - column.take(second, axis=1)) / side
            for column in (*np.moveaxis(cells[..., POSITION], -1, 0), cells[..., ODOMETER])
        )
        self.track = np.abs(self.track)
        self.squares = np.stack([x * x, x * y, y * y])
        # Where each entry of a trial's matrix is found among its pairs, then its diagonal.
        self.layout = np.diag(len(first) + np.arange(size))
        self.layout[first, second] = self.layout[second, first] = np.arange(len(first))
        # Readings that share the smallest cell differ by the noise, and perhaps by more.
        repeats = float((finest[:, COUNT] - 1).sum())
        self.scatter = finest[:, SCATTER].sum() / max(repeats, 1.0) / spread**2
        self.repeats = min(repeats, 50.0) if self.scatter else 0.0

    def solve(self, centre: Floats) -> tuple[Floats, Floats]:
        """The best unknowns under a prior about `centre`, and each trial's error under them."""
        low, high = UNKNOWNS[:, 2], UNKNOWNS[:, 3].copy()
        high[DRIFT] = np.log(self._most_drift())
        unknowns, reach = np.clip(self._start(centre), low, high), 2.0
        best = self.score(unknowns, centre)
        for _ in range(ITERATIONS):
            pinned = np.where(best.slope > 0, unknowns <= low, unknowns >= high)
            # The least damping that keeps the step within reach.
            matrices = best.curvature + np.diag(1e12 * pinned) + DAMPINGS * np.eye(len(unknowns))
            steps = -np.linalg.inv(matrices) @ best.slope
            step = steps[np.argmax(np.linalg.norm(steps, axis=1) <= reach)]
            if -step @ best.slope < 2 * SETTLED:
                break
            tried = np.clip(unknowns + step, low, high)
            score = self.score(tried, centre)
            gained = (best.cost - score.cost) / (-step @ best.slope)
            reach = min(2 * reach, 2.0) if gained > 0.25 else float(np.linalg.norm(step)) / 3
            if gained > 0:
                unknowns, best = tried, score
        return unknowns, best.errors

    def _most_drift(self) -> float:
        """Only passes that meet can tell drift from a feature that lies along the track."""
        apart = np.sqrt(self.squares[0] + self.squares[2])
        meet = (self.paired > 0) & (self.track > PASS) & (apart < MEETING)
        differences = np.abs(self.values[:, self.first] - self.values[:, self.second])[meet]
        closest = np.unique(differences[np.argsort(apart[meet])[:200]])
        if len(closest) < 8:
            return UNPROVEN_DRIFT
        # Drift would part nearly all of them; a steep slope parts only some.
        return 4 * float(np.quantile(closest, 0.2)) + 1e-3

    def _start(self, centre: Floats) -> Floats:
        """The prior's centre, with as much noise as nearest neighbours' differences suggest."""
        near = self.trials.gaps == 0
        steps = (self.values[near, -1] - self.values[near, :2].mean(axis=1)) ** 2
        start = centre.copy()
        start[NOISE] = np.log(np.average(steps, weights=self.trials.weights[near]) / 2 + 1e-6) / 2
        start[DRIFT] = np.log(0.3)  # from below, a drift is too faint for the search to find
        return start

    def score(self, unknowns: Floats, centre: Floats) -> _Score:
        """Negative log posterior, with its gradient and Gauss-Newton curvature."""
        errors, variances, d_errors, d_variances = self.predict(unknowns)
        weights, ratios = self.trials.weights, errors**2 / variances
        d_logs, d_errors = d_variances / variances[:, None], d_errors / variances[:, None] ** 0.5
        errors = errors / np.sqrt(variances)
        pull = (unknowns - centre) / UNKNOWNS[:, 1]
        cost = (weights @ (np.log(variances) + ratios) + pull @ pull) / 2
        slope = (weights * (1 - ratios) / 2) @ d_logs + (weights * errors) @ d_errors
        curvature = (d_logs.T * weights) @ d_logs / 2 + (d_errors.T * weights) @ d_errors
        slope += pull / UNKNOWNS[:, 1]
        curvature += np.diag(UNKNOWNS[:, 1] ** -2)

        if self.repeats:
            above = unknowns[NOISE] - np.log(self.scatter) / 2
            firmness = 2 * (self.repeats if above > 0 else min(self.repeats, 1.0))
            cost += firmness * above**2 / 2
            slope[NOISE] += firmness * above
            curvature[NOISE, NOISE] += firmness
        return _Score(float(cost), slope, curvature, errors)

    def predict(self, unknowns: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each trial's error and its variance, and their (trials, unknowns) derivatives."""
        kernel = _unpack(unknowns, 0.0, 1.0, 1.0)
        a, b = kernel.stretch
        metric, by_a, by_b = (
            _metric(replace(kernel, stretch=stretch))
            for stretch in ((a, b), (a + 1e-6, b), (a, b + 1e-6))
        )
        forms = np.stack([metric, (by_a - metric) * 1e6, (by_b - metric) * 1e6])
        starts = range(0, len(self.values), RUN)
        parts = [self._predict(kernel, forms, slice(start, start + RUN)) for start in starts]
        errors, variances, d_errors, d_variances = map(np.concatenate, zip(*parts))
        return errors, variances, d_errors, d_variances

    def _predict(self, kernel: Hyperparameters, forms: Floats, run: slice) -> tuple[Floats, ...]:
        pairs, d_pairs = self._pairs(kernel, forms, run)
        values, noise = self.values[run], kernel.cell_noise(self.trials.cells[run, :, COUNT])
        own = kernel.variance + kernel.drift**2 + noise
        # The one that is added to every entry stands for the unknown mean.
        matrices = np.hstack([(pairs + 1) * self.paired[run], own + 1]).take(self.layout, axis=1)
        sides = np.stack([matrices[:, :-1, -1], values[:, :-1]], axis=-1)
        solved = np.zeros((2, *values.shape))
        solved[:, :, :-1] = np.moveaxis(np.linalg.solve(matrices[:, :-1, :-1], sides), -1, 0)
        blend, pulls = -solved[0], solved[1]  # error = blend . values
        blend[:, -1] = 1

        first, second = blend.take(self.first, axis=1), blend.take(self.second, axis=1)
        crossed = pulls.take(self.first, axis=1) * second + pulls.take(self.second, axis=1) * first
        d_errors, d_variances = (
            (d_pairs.swapaxes(0, 1) @ factors[..., None])[..., 0]
            for factors in (-crossed, 2 * first * second)
        )
        d_own = {
            AMPLITUDE: 2 * kernel.amplitude**2,
            FINE: 2 * kernel.fine_amplitude**2,
            NOISE: 2 * (noise - LEAST_NOISE * kernel.variance),
            DRIFT: 2 * kernel.drift**2,
        }
        for index, slope in d_own.items():
            d_errors[:, index] -= (slope * pulls * blend).sum(axis=1)
            d_variances[:, index] += (slope * blend**2).sum(axis=1)
        errors, variances = (np.einsum("tk,tk->t", blend, v) for v in (values, matrices[:, -1]))
        return errors, variances, d_errors, d_variances

    def _pairs(self, kernel: Hyperparameters, forms: Floats, run: slice) -> tuple[Floats, Floats]:
        """The covariance of each pair of cells, and its derivative by each unknown.

        `forms` holds the factors of `_metric`, and their derivatives by the two stretches.
        """
        track = self.track[run]
        squared, *d_squared = np.tensordot(forms, self.squares[:, run], axes=1)
        distance = np.sqrt(squared)
        covariance = kernel.drift_covariance(track)
        along = track * (ROOT3 / kernel.drift_length)
        slopes = np.zeros((len(UNKNOWNS), *distance.shape))
        slopes[DRIFT] = 2 * covariance
        slopes[TRACK] = covariance * along**2 / (1 + along)
        falls = []  # twice the rate at which each covariance falls with squared distance
        for index, (amplitude, length) in zip((AMPLITUDE, FINE), kernel.processes()):
            falling = distance * (-ROOT3 / length)
            decay = np.exp(falling) * amplitude**2
            covariance += (part := (1 - falling) * decay)
            slopes[index] = 2 * part
            falls.append(decay * (3 / length**2))
        fall = falls[0] + falls[1]
        slopes[LENGTH] = fall * squared
        slopes[RATIO] = falls[1] * squared
        slopes[AXES], slopes[DIAGONALS] = fall * d_squared * -0.5
        return covariance, slopes


def _shortfall(trials: Trials, errors: Floats) -> float:
    """How much wider intervals must be to be honest across every kind of gap; one at least."""
    factors = [1.0]
    for gap in np.unique(trials.gaps[trials.gaps > 0]):
        weights = trials.weights[trials.gaps == gap]
        squares = weights @ errors[trials.gaps == gap] ** 2
        factors.append((squares + DOUBT) / (weights.sum() + DOUBT))
    return float(np.sqrt(max(factors)))


def _metric(kernel: Hyperparameters) -> Floats:
    """The factors of x^2, xy and y^2 in a squared warped distance."""
    square = kernel.warp @ kernel.warp
    return np.array([square[0, 0], 2 * square[0, 1], square[1, 1]])
