"""The ground that a model covers, in the store's coordinates."""

import numpy as np

from ssp_explorer.arrays import Floats, inside, side_of
from ssp_explorer.model.cells import POSITION

MARGIN = 0.25  # sides beyond the bounds within which readings inform the map
OUTWARD = np.array([-1, 1])


class Site:
    """A (2, 2) box of (low, high) rows."""

    def __init__(self, box: Floats) -> None:
        self.box, self.side = box, side_of(box)

    def near(self, cells: Floats) -> Floats:
        """The cells that lie in the box, or close enough to inform the map there."""
        near = inside(cells[:, POSITION], self.box + MARGIN * self.side * OUTWARD)
        return cells if near.all() else cells[near]

    def box_around(self, cells: Floats, size: float) -> Floats:
        """The box and the cells, `size` across, with room for the next few that may stray."""
        corners = np.vstack([self.box.T, cells[:, POSITION]])
        box = np.column_stack([corners.min(axis=0), corners.max(axis=0)])
        return np.asarray(box + np.where(box == self.box, 0.5, 3.0) * size * OUTWARD)
