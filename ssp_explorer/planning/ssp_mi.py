"""The acquisition rule of the paper's Algorithm 1."""

import numpy as np

from ssp_explorer.arrays import Floats


class MutualInformationRule:
    """Mean plus a bonus for variance, which shrinks as the variance of past picks adds up."""

    def __init__(self) -> None:
        self.gamma = 0.0

    def score(self, mean: float | Floats, variance: float | Floats) -> Floats:
        """Lines 5 and 6: mu + sqrt(gamma + sigma^2) - sqrt(gamma)."""
        return np.asarray(mean + np.sqrt(self.gamma + variance) - np.sqrt(self.gamma))

    def slope(self, variance: float) -> float:
        """The derivative of the score by the variance."""
        return float(0.5 / np.sqrt(self.gamma + variance))

    def choose(self, mean: Floats, variance: Floats) -> int:
        """The index of the best candidate, whose variance joins gamma (line 9)."""
        scores = np.add(variance, self.gamma, dtype=float)
        np.sqrt(scores, out=scores)
        scores += mean  # `score` plus a constant, with no further array
        best = int(scores.argmax())
        self.gamma += float(variance[best])
        return best
