"""The model behind `maximize`: an SSP regression that keeps its maps of the candidates fresh."""

from dataclasses import dataclass

import numpy as np

from ssp_explorer.arrays import Floats, Grid, Places, points_of
from ssp_explorer.model.frequencies import choose_frequencies
from ssp_explorer.model.matern import fit_gram, fit_matern
from ssp_explorer.model.regression import BLOCK, BayesianLinearRegression
from ssp_explorer.vsa import Encoder, FourierEncoder
from ssp_explorer.vsa.encoder import Tabulated

K = dict(most=200, s=1.0, q=0.5, alpha=4.0, growth=1.5, fit=64, level=0.3)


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
            x, y = self._scaled(candidates.points[[0, -1]]).T
            self._places = Grid(np.linspace(*x, len(candidates.xs)), np.linspace(*y, len(candidates.ys)))
        else:
            self._places = self._scaled(self._points)
        self._samples: dict[bytes, _Sample] = {}
        self._count = self._first = 0
        self._due = (0.0, 0.0)  # numbers of points and of values at which to refit
        self._noise = 0.0

    def update(self, points: Floats, values: Floats) -> None:
        """Take in (n, inputs) points and their (n,) values."""
        changed, surprised = [], False
        for point, value in zip(points, values.tolist(), strict=True):
            sample = self._samples.get(point.tobytes()) or self._add(point)
            sample.count += 1
            shift = value - sample.mean
            sample.mean += shift / sample.count
            sample.scatter += shift * (value - sample.mean)
            if sample.count == 1 or sample.scatter or self._noise:
                changed.append(sample)
                surprised |= bool(sample.scatter) and not self._noise
        self._count += len(values)
        self._first = self._first or len(self._samples)
        outgrown = len(self._samples) >= self._due[0] or self._count >= self._due[1]
        if changed and (surprised or outgrown or self._warp(values.max()) > self._ceiling):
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
        spreads = rows @ self._regression.gains(rows[:1])[0] * K["alpha"]
        return means[0], spreads[0] + K["alpha"] * self._detail, means[1:], 2 * spreads[1:]

    def _scaled(self, points: Floats) -> Floats:
        return (points - self._origin) / self._extent

    def _add(self, point: Floats) -> _Sample:
        same = np.flatnonzero(self._points[:, 0] == point[0])
        same = same[(self._points[same] == point).all(axis=1)]
        sample = _Sample(self._scaled(point), int(same[0]) if len(same) else -1)
        self._samples[point.tobytes()] = sample
        return sample

    def _warp(self, values: Floats) -> Floats:
        """Linear above the best value at the last refit, and logarithmic below it.

        How bad the bad places are should not set the scale on which good ones are compared.
        """
        gaps = (self._top - values) / self._knee
        return np.asarray((np.maximum(-gaps, 0) - np.log1p(np.maximum(gaps, 0)) - self._level) / self._unit)

    def _refit(self) -> None:
        samples = list(self._samples.values())
        self._due = (K["growth"] * len(samples), 3.0 * self._count)
        points = np.array([sample.point for sample in samples])
        values, counts, scatters = np.array([(s.mean, s.count, s.scatter) for s in samples]).T
        self._top, self._level, self._unit = values.max(), 0.0, 1.0
        first = self._top - values[: max(self._first, 10)]
        self._knee = K["s"] * (np.median(first) or np.ptp(values) or abs(self._top) or 1.0)
        self._level = (1 - K["q"]) * float(self._warp(values[: len(first)]).mean())
        rows = np.unique(np.linspace(0, len(samples) - 1, K["fit"]).astype(int))
        prior, variance, nugget, detail = self._choose_features(points[rows], self._warp(values[rows]))
        self._unit = float(np.sqrt(variance))
        self._ceiling = float(self._warp(self._top + self._knee))
        repeats = max(self._count - len(samples), 1)
        self._noise = scatters.sum() / repeats / (self._knee * self._unit) ** 2
        self._detail = max(nugget - self._noise * np.mean(1 / counts[rows]), detail, 1e-8)

        encoder = self._encoder
        if not isinstance(self._places, Grid):
            encoder = Tabulated(encoder, self._places)
        self._regression = BayesianLinearRegression(encoder, prior)
        for sample in samples:
            sample.precision = 0.0
        self._absorb(samples, anew=True)

    def _choose_features(self, points: Floats, values: Floats) -> tuple[Floats, float, float, float]:
        """Set the encoder; return its prior, the values' variance, the nugget and lost detail."""
        self._encoder: Encoder
        if isinstance(self._choice, str):
            kernel, variance, nugget = fit_matern(points, values)
            extents = np.ones(points.shape[1])
            chosen = choose_frequencies(self._choice, kernel, extents, most=K["most"], tolerance=1e-5)
            self._encoder = chosen.encoder
            level = 1 - chosen.detail - chosen.shares.sum()
            return chosen.prior(max(level, 0) + K["level"]), variance, nugget, chosen.detail
        self._encoder = self._choice
        features = self._encoder.encode(points)
        scale = 1 / ((features**2).sum(axis=1).mean() or 1.0)
        _, variance, nugget = fit_gram(scale * (features @ features.T)[None], values, np.zeros(1))
        return np.full(self._encoder.dim, scale), variance, nugget, 0.0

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
            self._smooth = regression.predict(self._places)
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
        on = index >= 0
        self._trust[index[on].astype(int)] = self._detail * precision[on]
        self._targets[index[on].astype(int)] = target[on]
        mean, variance = self._smooth
        doubt = 1 - self._trust
        self._maps = (
            mean + self._trust * (self._targets - mean),
            K["alpha"] * doubt * (doubt * np.maximum(variance, 0) + self._detail),
        )
