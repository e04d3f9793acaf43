"""The model behind `maximize`: an SSP regression that keeps its maps of the candidates fresh."""

import math
from dataclasses import dataclass

import numpy as np

from ssp_explorer.arrays import Floats, Grid, Places, points_of
from ssp_explorer.model.frequencies import Frequencies, choose_frequencies
from ssp_explorer.model.regression import BayesianLinearRegression
from ssp_explorer.planning.matern import matern_family, most_probable
from ssp_explorer.vsa import Encoder, FourierEncoder
from ssp_explorer.vsa.encoder import Tabulated

FREQUENCIES = 128
FITTED = 36  # samples on which the kernel is chosen, at most
DOUBLING = 40  # a refit at n values is followed by one n^2 / DOUBLING values later
# The factor on the variance that the acquisition rule sees. Once the search repeats a point, it
# rises if the worst value is hardly worse than a typical one: a look elsewhere then risks little.
BOLDNESS, BOLDER = 1.3, 16.0
LEVEL_VARIANCE = 0.3  # of the unknown mean
KNEES = np.geomspace(10**-1.5, 10, 6)  # tried, in typical gaps below the best value


def _bend(gaps: Floats) -> Floats:
    """The warp of values that lie `gaps` knees below the top: linear above it, then logarithmic.

    How bad the bad places are should not set the scale on which good ones are compared.
    """
    return np.asarray(np.maximum(-gaps, 0) - np.log1p(np.maximum(gaps, 0)))


@dataclass(frozen=True)
class _Warp:
    """`_bend`, standardised."""

    top: float
    knee: float
    level: float
    unit: float

    def __call__(self, values: Floats) -> Floats:
        return (_bend((self.top - values) / self.knee) - self.level) / self.unit


@dataclass
class _Sample:
    """All the values seen at one point."""

    point: Floats
    candidate: int  # its index, or -1
    count: int = 0
    mean: float = 0.0
    scatter: float = 0.0
    precision: float = 0.0  # with which the regression has been told
    target: float = 0.0  # this warped value


class SspSurrogate:
    """Predicts a warped copy of the function, in units of its prior deviation, at `candidates`.

    What the features cannot hold counts as each point's own detail, so a sampled point is known
    exactly while its neighbours stay worth a look. Noise is learned from repeated samples.
    """

    def __init__(self, candidates: Places, bounds: Floats, encoder: str | Encoder) -> None:
        self._choice, self._points = encoder, points_of(candidates)
        # Named encoders work on the unit cube; a user's own sees the user's coordinates.
        named = isinstance(encoder, str)
        self._origin = bounds[:, 0] * named
        self._extent = np.diff(bounds)[:, 0] if named else np.ones(len(bounds))
        self._places: Places
        if isinstance(candidates, Grid) and named:
            xs = (candidates.xs - self._origin[0]) / self._extent[0]
            self._places = Grid(xs, (candidates.ys - self._origin[1]) / self._extent[1])
        else:
            self._places = self._scaled(self._points)
        self._columns = self._points.T.copy()
        self._bases: dict[int, Frequencies] = {}  # for each kernel that has been chosen
        self._samples: dict[bytes, _Sample] = {}
        self._seen = np.empty(0, dtype=int)  # the candidates among the samples
        self._trust, self._targets = np.zeros((2, len(self._points) + 1))  # one spare, for -1
        self._count = self._first = 0
        self._stale = False  # there are samples that the last refit did not see
        self._due, self._ceiling = 0.0, np.inf  # a count, and a value, that call for a refit
        self._noise = self._bolder = 0.0
        self.boldness = BOLDNESS
        self.repeating = False  # the last value was from a point sampled before

    def update(self, points: Floats, values: Floats) -> None:
        """Take in (n, inputs) points and their (n,) values."""
        changed, surprised, repeats = {}, False, self._count - len(self._samples)
        for row, value in enumerate(values.tolist()):
            key = points[row].tobytes()
            sample = self._samples.get(key) or self._add(points[row])
            sample.count += 1
            self.repeating = sample.count > 1
            shift = value - sample.mean
            sample.mean += shift / sample.count
            sample.scatter += shift * (value - sample.mean)
            if sample.count == 1 or sample.scatter or self._noise:
                changed[key] = sample
                surprised |= value > self._ceiling or bool(sample.scatter and not self._noise)
        self._count += len(values)
        self._first = self._first or len(self._samples)
        self._stale |= bool(changed)
        if surprised or (self._stale and self._count >= self._due):
            self._refit()
        elif changed or (not repeats and self._count > len(self._samples)):  # or boldness rises
            for sample in changed.values():
                self._absorb(sample)
            self._revise_maps()

    def predict(self) -> tuple[Floats, Floats]:
        """Mean and variance at the candidates, each (n,); valid until the next update."""
        return self._maps

    def slopes(self, point: Floats) -> tuple[float, float, Floats, Floats]:
        """Mean and variance at a new point, then their gradients."""
        if not isinstance(self._encoder, FourierEncoder):
            raise ValueError("a continuous search needs an SSP encoder, which has gradients")
        rows = self._encoder.encode_with_gradient(self._scaled(point))
        rows[1:] /= self._extent[:, None]
        means = rows @ self._regression.weights
        spreads = rows @ self._regression.gains(rows[:1])[0] * self.boldness
        return means[0], spreads[0] + self.boldness * self._detail, means[1:], 2 * spreads[1:]

    def sampled(self, point: Floats) -> bool:
        """Whether a value has been seen at exactly this point."""
        return point.tobytes() in self._samples

    def best(self) -> tuple[float, Floats]:
        """The highest warped value among the samples, less its noise, and its point."""
        samples = self._samples
        lows = {key: s.target - (self._noise / s.count) ** 0.5 for key, s in samples.items()}
        key = max(lows, key=lows.__getitem__)
        return lows[key], np.frombuffer(key)

    def _scaled(self, points: Floats) -> Floats:
        return (points - self._origin) / self._extent

    def _add(self, point: Floats) -> _Sample:
        same = (self._columns[0] == point[0]).nonzero()[0]
        for axis in range(1, len(point)):
            same = same[self._columns[axis][same] == point[axis]]
        self._seen = np.concatenate([self._seen, same[:1]])
        sample = _Sample(self._scaled(point), int(same[0]) if len(same) else -1)
        self._samples[point.tobytes()] = sample
        return sample

    def _refit(self) -> None:
        """Choose the warp, the kernel and the noise anew, and start a regression with them."""
        samples = list(self._samples.values())
        points = np.array([sample.point for sample in samples])
        values, counts, scatters = np.array([(s.mean, s.count, s.scatter) for s in samples]).T
        # Later samples crowd round the peak, so the first ones say what is typical.
        top, first = values.max(), values[: max(self._first, 10)]
        gap = np.median(top - first) or np.ptp(values) or abs(top) or 1.0
        self._stale, self._due = False, self._count * (1 + self._count / DOUBLING)
        self._ceiling = float(top + gap)
        mildness = gap / (np.ptp(values) or gap)
        self._bolder = BOLDER * mildness**4
        fitted = min(FITTED, len(samples))
        rows = np.arange(fitted) * (len(samples) - 1) // max(fitted - 1, 1)
        prior, nugget, detail = self._choose_model(points[rows], values[rows], first, top, gap)

        repeats = max(self._count - len(samples), 1)
        self._noise = float(scatters.sum() / repeats / (self._warp.knee * self._warp.unit) ** 2)
        self._detail = float(max(nugget - self._noise * np.mean(1 / counts[rows]), detail, 1e-8))
        precisions, targets = 1 / (self._detail + self._noise / counts), self._warp(values)
        for sample, *told in zip(samples, precisions.tolist(), targets.tolist(), strict=True):
            sample.precision, sample.target = told
        index = [sample.candidate for sample in samples]
        self._trust[index], self._targets[index] = self._detail * precisions, targets

        encoder = self._encoder
        if not isinstance(self._places, Grid):
            encoder = Tabulated(encoder, self._places)
        self._regression = BayesianLinearRegression(encoder, prior)
        self._regression.update(points, targets, 1 / precisions)
        self._mean, self._variance = self._regression.predict(self._places)
        self._variance += self._detail  # what is uncertain at a point that was never sampled
        self._revise_maps()

    def _choose_model(
        self, points: Floats, values: Floats, first: Floats, top: float, gap: float
    ) -> tuple[Floats, float, float]:
        """Set the encoder and the warp; return the prior, the nugget and the detail left out."""
        self._encoder: Encoder
        if isinstance(self._choice, str):
            kernels, grams, penalties = matern_family(points)
        else:
            features = self._choice.encode(points)
            scale = 1 / ((features**2).sum(axis=1).mean() or 1.0)
            grams, penalties = scale * (features @ features.T)[None], np.zeros(1)
        knees = gap * KNEES[:, None]
        levels = _bend((top - first) / knees).mean(axis=1, keepdims=True)
        # -2 log of each warp's Jacobian makes the likelihoods of the warped values comparable.
        stretches = 2 * np.log(knees + (top - values)).sum(axis=1)
        penalties = penalties[:, None] + stretches + (np.log(KNEES) / 1.5) ** 2
        best = most_probable(grams, _bend((top - values) / knees) - levels, penalties)
        self._warp = _Warp(top, knees[best.version, 0], levels[best.version, 0], best.variance**0.5)
        if not isinstance(self._choice, str):
            self._encoder = self._choice
            return np.full(self._choice.dim, scale), best.nugget, 0.0
        if best.gram not in self._bases:
            extents = np.ones(points.shape[1])
            self._bases[best.gram] = choose_frequencies(
                self._choice, kernels[best.gram], extents, most=FREQUENCIES, tolerance=0.0
            )
        chosen = self._bases[best.gram]
        self._encoder = chosen.encoder
        level = max(1 - chosen.detail - chosen.shares.sum(), 0) + LEVEL_VARIANCE
        return chosen.prior(level), best.nugget, chosen.detail

    def _absorb(self, sample: _Sample) -> None:
        """Tell the regression what is new about one sample."""
        precision = 1 / (self._detail + self._noise / sample.count)
        target = float(self._warp(np.asarray(sample.mean)))
        # One observation that turns the old weighted mean at the point into the new one.
        weight = math.sqrt(max(precision - sample.precision, 1e-9))
        pull = (precision * target - sample.precision * sample.target) / weight
        sample.precision, sample.target = precision, target
        self._trust[sample.candidate] = self._detail * precision
        self._targets[sample.candidate] = target
        features = self._encoder.encode(sample.point[None])
        step = self._regression.absorb(features * weight, np.array([pull]))
        self._regression.advance(step, self._places, self._mean, self._variance)

    def _revise_maps(self) -> None:
        """The regression's maps, pulled towards the samples where candidates have their own."""
        self.boldness = BOLDNESS + self._bolder * (self._count > len(self._samples))
        seen, mean, variance = self._seen, self._mean.copy(), self.boldness * self._variance
        doubt, targets = np.abs(1 - self._trust[seen]), self._targets[seen]
        mean[seen] = targets + doubt * (mean[seen] - targets)
        detail = self.boldness * self._detail
        variance[seen] = doubt * (doubt * (variance[seen] - detail) + detail)
        self._maps = mean, np.abs(variance, out=variance)
