"""How near to its goals the robot gets. A navigator stops once it is within its tolerance."""

import numpy as np

from ssp_explorer.arrays import Floats


class Arrivals:
    """One miss may be an interruption, so only what two in a row share counts as the tolerance."""

    def __init__(self) -> None:
        self.goal: Floats | None = None  # the last that was handed out
        self._misses = 0.0, 0.0

    @property
    def tolerance(self) -> float:
        """The metres from a goal within which the robot seems not to move."""
        return min(self._misses)

    def note(self, here: Floats, most: float) -> None:
        """Take the position after the last goal. A miss of over `most` metres was no arrival."""
        miss = 0.0 if self.goal is None else float(np.linalg.norm(here - self.goal))
        self.goal, self._misses = None, (self._misses[1], miss if miss <= most else 0.0)
