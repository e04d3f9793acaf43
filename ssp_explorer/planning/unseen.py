"""The ground that could hide a feature, however sure of it the model is.

A model knows only the kinds of feature that it has met. Until the track passes near a plume, the
field looks flat, and the variance is small everywhere.
"""

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning.legs import Legs
from ssp_explorer.planning.track import Track

WIDEST_GAP = 1 / 16  # sides from the track; on rough ground down to half of that
PLACES, GOALS = 4096, 200  # at which gaps are measured; of the unseen ones, to choose among
FEW = 0.1  # of the ground; more than that is better left to a coverage route
STOP = 0.1  # sides of driving that a stop is worth


class Unseen:
    """The places within reach that are too far from the track.

    Places that the robot may not be sent to are left out.
    """

    def __init__(self, model: FieldModel, track: Track, legs: Legs) -> None:
        self._legs, widest = legs, WIDEST_GAP * legs.ground.side
        places = legs.ground.places(PLACES)
        limits = widest / np.sqrt(model.roughness(places)).clip(1, 2)
        gaps = cKDTree(np.vstack([track.places(widest / 8), track.driven])).query(places)[0]
        unseen = (gaps > limits) & legs.usable(places)
        self.places, self._limits = places[unseen], limits[unseen]
        self.few = bool(unseen.mean() <= FEW)

    def goal(self) -> Floats:
        """The unseen place whose leg passes the most others, per metre."""
        legs = self._legs
        goals, distances = legs.offered(self.places[:: len(self.places) // GOALS + 1])
        steps, offsets = (goals - legs.here)[:, None], self.places - legs.here
        shares = ((offsets * steps).sum(axis=2) / (steps**2).sum(axis=2)).clip(0, 1)
        passed = np.linalg.norm(offsets - shares[..., None] * steps, axis=2) < self._limits
        return np.asarray(
            goals[np.argmax(passed.sum(axis=1) / (distances + STOP * legs.ground.side))]
        )
