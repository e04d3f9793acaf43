"""The ground that a model covers."""

import numpy as np

from ssp_explorer.arrays import Floats, inside, side_of
from ssp_explorer.model.visits import POSITION

MARGIN = 0.25  # sides beyond the bounds within which readings inform the map
OUTWARD = np.array([-1, 1])


class Site:
    """A (2, 2) box of (low, high) rows."""

    def __init__(self, box: Floats) -> None:
        self.box, self.side = box, side_of(box)
        self.reach: Floats = box + MARGIN * self.side * OUTWARD

    def near(self, visits: Floats) -> Floats:
        """The visits that lie in the box, or close enough to inform the map there."""
        near = inside(visits[:, POSITION], self.reach)
        return visits if near.all() else visits[near]

    def box_around(self, visits: Floats, size: float) -> Floats:
        """The box and the visits to cells `size` across, with room for more that may stray."""
        corners = np.vstack([self.box.T, visits[:, POSITION]])
        box = np.column_stack([corners.min(axis=0), corners.max(axis=0)])
        return np.asarray(box + np.where(box == self.box, 0.5, 3.0) * size * OUTWARD)
