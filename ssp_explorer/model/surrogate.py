"""The model behind `maximize`: an SSP regression that keeps its maps of the candidates fresh."""

from dataclasses import dataclass, replace

import numpy as np

from ssp_explorer.arrays import Floats, Grid, Ints, Places, points_of
from ssp_explorer.model.frequencies import choose_frequencies
from ssp_explorer.model.matern import matern_family, most_probable
from ssp_explorer.model.regression import BLOCK, BayesianLinearRegression
from ssp_explorer.vsa import Encoder, FourierEncoder
from ssp_explorer.vsa.encoder import Tabulated

FREQUENCIES, TOLERANCE = 128, 1e-4  # at most, and the share of the variance that they may miss
FITTED = 36  # samples on which the kernel is chosen, at most
# Growth of the sampled points between refits: at first, on a stall, and past FITTED points.
GROWTH, STALLED_GROWTH, SETTLED_GROWTH = 1.3, 1.1, 1.8
# The factor on the variance that the acquisition rule sees. It rises where the worst value seen
# is hardly worse than a typical one, since a look elsewhere then risks little.
BOLDNESS, BOLDER, BOLDEST = 1.3, 30.0, 9.0
TRUSTED = 40  # values before boldness may rise
LEVEL_VARIANCE = 0.3  # of the unknown mean
KNEES = np.array([0.1, 0.3, 1.0, 3.0, 10.0])  # tried, in typical gaps below the best value


@dataclass(frozen=True)
class _Warp:
    """Linear above `top`, and logarithmic from `knee` below it.

    How bad the bad places are should not set the scale on which good ones are compared.
    """

    top: float
    knee: float
    level: float = 0.0
    unit: float = 1.0

    def __call__(self, values: Floats) -> Floats:
        gaps = (self.top - values) / self.knee
        bent = np.maximum(-gaps, 0) - np.log1p(np.maximum(gaps, 0))
        return np.asarray((bent - self.level) / self.unit)

    def penalty(self, values: Floats) -> float:
        """-2 log of the Jacobian, which makes likelihoods under different warps comparable."""
        return float(2 * np.log(self.knee + self.top - values).sum())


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
        self._first_inputs = self._points[:, 0].copy()
        self._samples: dict[bytes, _Sample] = {}
        self._count = self._first = self._fitted = 0
        self._values_due, self._ceiling = 0, np.inf  # a count, and a value, that call for a refit
        self._noise = 0.0
        self.boldness = BOLDNESS
        self.repeating = False  # the last value was from a point sampled before

    def update(self, points: Floats, values: Floats) -> None:
        """Take in (n, inputs) points and their (n,) values."""
        changed, surprised = [], False
        for point, value in zip(points, values.tolist(), strict=True):
            sample = self._samples.get(point.tobytes()) or self._add(point)
            sample.count += 1
            self.repeating = sample.count > 1
            shift = value - sample.mean
            sample.mean += shift / sample.count
            sample.scatter += shift * (value - sample.mean)
            if sample.count == 1 or sample.scatter or self._noise:
                changed.append(sample)
                surprised |= bool(sample.scatter) and not self._noise
        self._count += len(values)
        self._first = self._first or len(self._samples)
        growth = STALLED_GROWTH if self.repeating else GROWTH
        points_due = self._fitted * (growth if self._fitted < FITTED else SETTLED_GROWTH)
        outgrown = len(self._samples) > points_due or self._count >= self._values_due
        if outgrown or surprised or values.max() > self._ceiling:
            self._refit()
        elif changed:
            self._absorb(list({id(sample): sample for sample in changed}.values()))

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
        same = np.flatnonzero(self._first_inputs == point[0])
        same = same[(self._points[same] == point).all(axis=1)]
        sample = _Sample(self._scaled(point), int(same[0]) if len(same) else -1)
        self._samples[point.tobytes()] = sample
        return sample

    def _refit(self) -> None:
        samples = list(self._samples.values())
        self._fitted, self._values_due = (
            len(samples),
            TRUSTED if self._count < TRUSTED else 3 * self._count,
        )
        points = np.array([sample.point for sample in samples])
        values, counts, scatters = np.array([(s.mean, s.count, s.scatter) for s in samples]).T
        # Later samples crowd round the peak, so the first ones say what is typical.
        top, first = values.max(), values[: max(self._first, 10)]
        gap = np.median(top - first) or np.ptp(values) or abs(top) or 1.0
        self._ceiling = top + gap
        if self._count >= TRUSTED:
            mildness = gap / (np.ptp(values) or gap)
            self.boldness = min(BOLDNESS + BOLDER * mildness**4, BOLDEST)
        warps = [_Warp(top, knee * gap) for knee in KNEES]
        warps = [replace(warp, level=warp(first).mean()) for warp in warps]
        rows = np.unique(np.linspace(0, len(samples) - 1, FITTED).astype(int))
        prior, nugget, detail = self._choose_model(points[rows], values[rows], warps)

        repeats = max(self._count - len(samples), 1)
        self._noise = scatters.sum() / repeats / (self._warp.knee * self._warp.unit) ** 2
        self._detail = max(nugget - self._noise * np.mean(1 / counts[rows]), detail, 1e-8)
        encoder = self._encoder
        if not isinstance(self._places, Grid):
            encoder = Tabulated(encoder, self._places)
        self._regression = BayesianLinearRegression(encoder, prior)
        for sample in samples:
            sample.precision = 0.0
        self._absorb(samples, anew=True)

    def _choose_model(
        self, points: Floats, values: Floats, warps: list[_Warp]
    ) -> tuple[Floats, float, float]:
        """Set the encoder and the warp; return the prior, the nugget and the detail left out."""
        self._encoder: Encoder
        if isinstance(self._choice, str):
            kernels, grams, penalties = matern_family(points)
        else:
            features = self._choice.encode(points)
            scale = 1 / ((features**2).sum(axis=1).mean() or 1.0)
            grams, penalties = scale * (features @ features.T)[None], np.zeros(1)
        penalties = (
            penalties[:, None]
            + [warp.penalty(values) for warp in warps]
            + (np.log(KNEES) / 1.5) ** 2
        )
        best = most_probable(grams, np.array([warp(values) for warp in warps]), penalties)
        self._warp = replace(warps[best.version], unit=np.sqrt(best.variance))
        if not isinstance(self._choice, str):
            self._encoder = self._choice
            return np.full(self._choice.dim, scale), best.nugget, 0.0
        extents = np.ones(points.shape[1])
        chosen = choose_frequencies(
            self._choice, kernels[best.gram], extents, most=FREQUENCIES, tolerance=TOLERANCE
        )
        self._encoder = chosen.encoder
        level = max(1 - chosen.detail - chosen.shares.sum(), 0) + LEVEL_VARIANCE
        return chosen.prior(level), best.nugget, chosen.detail

    def _absorb(self, samples: list[_Sample], *, anew: bool = False) -> None:
        """Tell the regression what is new about each sample, and bring the maps up to date."""
        points = np.array([sample.point for sample in samples])
        values, counts, index, old_precision, old_target = np.array(
            [(s.mean, s.count, s.candidate, s.precision, s.target) for s in samples]
        ).T
        precision, target = 1 / (self._detail + self._noise / counts), self._warp(values)
        for sample, *told in zip(samples, precision.tolist(), target.tolist(), strict=True):
            sample.precision, sample.target = told
        # One observation that turns the old weighted mean at the point into the new one.
        weights = np.sqrt(np.maximum(precision - old_precision, 1e-9))
        pulls = (precision * target - old_precision * old_target) / weights
        regression = self._regression
        follow = not anew or (len(samples) < BLOCK and self._choice != "lattice")
        if anew and follow:
            self._smooth: tuple[Floats, Floats] = regression.predict(self._places)
        for start in range(0, len(samples), BLOCK):
            run = slice(start, start + BLOCK)
            features = self._encoder.encode(points[run]) * weights[run, None]
            step = regression.absorb(features, pulls[run])
            if follow:
                regression.advance(step, self._places, *self._smooth)
        if not follow:
            self._smooth = regression.predict(self._places)

        if anew:
            self._trust, self._targets = np.zeros((2, len(self._points)))
        self._revise_maps(index.astype(int), self._detail * precision, target)

    def _revise_maps(self, index: Ints, trust: Floats, targets: Floats) -> None:
        """The regression's maps, pulled towards the samples where candidates have their own."""
        on = index >= 0
        self._trust[index[on]], self._targets[index[on]] = trust[on], targets[on]
        mean, variance = self._smooth[0].copy(), np.abs(self._smooth[1])
        seen = np.flatnonzero(self._trust > 0)
        trust = self._trust[seen]
        mean[seen] += trust * (self._targets[seen] - mean[seen])
        variance[seen] = (1 - trust) ** 2 * variance[seen] - trust * self._detail
        variance += self._detail
        variance *= self.boldness
        self._maps = mean, np.abs(variance, out=variance)
