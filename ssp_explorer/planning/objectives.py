"""What the user wants to know, as the loss that the map's doubt causes at each place."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from ssp_explorer.arrays import Floats

OBJECTIVES = ("map", "threshold", "seek", "ssp_mi")
FREEDOM = 4  # degrees of Student's t, since real fields have more surprises than a Gaussian


@dataclass(frozen=True)
class Objective:
    """`curiosity` is the weight of the whole map, beside that of the question.

    The question is where the field crosses `threshold` or, without one, where `sign` times the
    field is highest.
    """

    curiosity: float = 1.0
    sign: float = 1.0
    threshold: float | None = None

    @property
    def seeks(self) -> bool:
        """Whether the peak is wanted."""
        return self.curiosity < 1 and self.threshold is None

    @property
    def power(self) -> float:
        """The loss at a place falls as this power of the variance there."""
        return (1 + self.curiosity) / 2

    def loss(self, mean: Floats, variance: Floats) -> Floats:
        """Each place's share of the expected loss, from the posterior at evenly spread places.

        The map's loss is its squared error. A threshold's is the chance of being on the wrong side
        of it, and a search's is the expected excess over the best place.
        """
        if self.curiosity == 1:
            return _shares(variance)
        if self.threshold is not None:
            question = stdtr(FREEDOM, -np.abs(mean - self.threshold) / np.sqrt(variance))
        else:
            question = improvement(self.sign * mean, variance, np.max(self.sign * mean))
        return self.curiosity * _shares(variance) + (1 - self.curiosity) * _shares(question)


MAP = Objective()


def improvement(mean: Floats, variance: Floats, bar: float) -> Floats:
    """The expected excess over `bar`, by Student's t."""
    deviation = np.sqrt(variance)
    z = (mean - bar) / deviation
    return np.asarray(deviation * (z * stdtr(FREEDOM, z) + 0.5 * (1 + z**2 / FREEDOM) ** -1.5))


def _shares(losses: Floats) -> Floats:
    losses = losses.clip(1e-300)
    return np.asarray(losses / losses.sum())
