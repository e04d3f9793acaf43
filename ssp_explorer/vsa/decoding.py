"""From a vector back to its points, in two steps: the nearest anchor, then refinement."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from ssp_explorer.arrays import Floats, as_bounds, positive, whole
from ssp_explorer.vsa.algebra import Vectors
from ssp_explorer.vsa.encoder import MOST_TABULATED
from ssp_explorer.vsa.power import PowerEncoder


class Decoder:
    """Finds points within `bounds`, from anchors at most `spacing` kernel widths apart.

    A kernel's width is taken from its curvature, and for the sinc is the length scale.
    """

    def __init__(self, encoder: PowerEncoder, bounds: ArrayLike, *, spacing: float = 0.5) -> None:
        self.encoder = encoder
        self.bounds = as_bounds(bounds, dimensions=encoder.inputs)
        rates = np.sqrt(3 * np.mean(encoder.fourier.frequencies**2, axis=0)) / np.pi
        counts = np.ceil(np.diff(self.bounds)[:, 0] * rates / positive(spacing, "spacing")) + 1
        if counts.prod() * encoder.dim > MOST_TABULATED:
            raise ValueError(
                f"{counts.prod():.0f} anchors are too many to hold: use smaller bounds, "
                "a longer length scale or a wider spacing"
            )
        axes = [np.linspace(low, high, int(n)) for (low, high), n in zip(self.bounds, counts)]
        self.anchors = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, encoder.inputs)
        self._memory = encoder.fourier.phasors(self.anchors)

    def decode(self, vector: Vectors) -> Floats:
        """The (inputs,) point whose encoding is most like the vector."""
        return np.ravel(self.decode_bundle(vector, 1, signed=False)[0])

    def decode_bundle(
        self, vector: Vectors, count: int, *, signed: bool = True
    ) -> tuple[Floats, Floats]:
        """The (count, inputs) points of a bundle and their (count,) weights, largest first.

        Each point is sought in what the others leave unexplained, and then all are refined
        together, which removes their crosstalk. If `signed`, troughs count as well as peaks.
        """
        algebra = self.encoder.algebra
        target = algebra.phasors(algebra.check(vector, single=True))
        scale = np.sqrt(np.mean(np.abs(target) ** 2))
        if scale == 0:
            raise ValueError("the vector holds no points")
        left = target = target / scale
        found = np.empty((0, self.encoder.inputs + 1))
        for _ in range(whole(count, "count")):
            scores = (self._memory @ left.conj()).real / len(target)
            best = np.argmax(np.abs(scores) if signed else scores)
            found = self._refine(target, np.vstack([found, [*self.anchors[best], scores[best]]]))
            left = target - self._bundle(found)
        found = found[np.argsort(-np.abs(found[:, -1]))]
        return found[:, :-1], found[:, -1] * scale

    def _bundle(self, rows: Floats) -> np.ndarray:
        return np.asarray(rows[:, -1] @ self.encoder.fourier.phasors(rows[:, :-1]))

    def _refine(self, target: np.ndarray, start: Floats) -> Floats:
        """The rows of (point, weight) near `start` whose bundle is closest to `target`."""
        fourier = self.encoder.fourier
        # Solved in the unit box, so that the tolerances do not depend on the caller's units.
        low = np.append(self.bounds[:, 0], 0.0)
        span = np.append(np.diff(self.bounds), 1.0)

        def rows_of(flat: Floats) -> Floats:
            return np.asarray(low + span * flat.reshape(start.shape))

        def residual(flat: Floats) -> Floats:
            return np.asarray((self._bundle(rows_of(flat)) - target).view(float))

        def jacobian(flat: Floats) -> Floats:
            rows = rows_of(flat)
            waves = fourier.phasors(rows[:, :-1])[:, None]
            slopes = 1j * rows[:, -1, None, None] * fourier.frequencies.T * waves
            columns = np.concatenate([slopes, waves], axis=1) * span[:, None]
            return np.ascontiguousarray(columns.reshape(flat.size, -1)).view(float).T

        reach = np.tile(np.append(np.full(self.encoder.inputs, 0.5), np.inf), len(start))
        limits = (0.5 - reach, 0.5 + reach)
        guess = np.clip(((start - low) / span).ravel(), *limits)
        return rows_of(least_squares(residual, guess, jacobian, limits, method="dogbox").x)
