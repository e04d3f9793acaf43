"""How much is left to learn at each place, and how much of that a route would leave.

The posterior variance at a place depends, above all, on its distance from the nearest reading and
on how rough the field is there. That makes a whole route quick to score, and to improve.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Floats, Ints
from ssp_explorer.model import Hyperparameters


@dataclass(frozen=True)
class Demand:
    """Evenly spread (n, 2) places, each with a weight and its distance from the track so far."""

    places: Floats
    weights: Floats
    gaps: Floats
    kernel: Hyperparameters
    spacing: float  # between places

    def variance(self, gaps: Floats) -> Floats:
        """The variance that is left that far from a track, as a share of the field's."""
        return 1 - (self.kernel.covariance(gaps) / self.kernel.variance) ** 2

    def stiffness(self, gaps: Floats) -> Floats:
        """The rate at which `variance` grows with the squared gap."""
        squares, nudge = gaps**2, (self.spacing / 10) ** 2
        return (self.variance(np.sqrt(squares + nudge)) - self.variance(gaps)) / nudge

    @property
    def total(self) -> float:
        """The weighted variance that is left."""
        return float(self.weights @ self.variance(self.gaps))

    def nearest(self, points: Floats) -> tuple[Floats, Ints]:
        """Each place's distance from the nearest of the points, and which that is."""
        gaps, which = cKDTree(points, balanced_tree=False).query(self.places)
        return gaps, which

    def after(self, points: Floats) -> "Demand":
        """The demand once there are readings at the points too."""
        if not len(points):
            return self
        return replace(self, gaps=np.minimum(self.gaps, self.nearest(points)[0]))
