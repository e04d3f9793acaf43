"""The edges of a map that is still growing, behind which there may be more floor."""

from ssp_explorer.arrays import Floats
from ssp_explorer.planning.legs import Legs
from ssp_explorer.planning.surroundings import Surroundings


class Frontiers:
    """Chooses the frontier that is worth going to, before the known ground is mapped finely."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self.places: Floats | None = None  # (n, 2) frontiers that are left

    def goal(self, legs: Legs) -> Floats | None:
        """(k, 2) places to go to next, or None if the known ground comes first."""
        return None
