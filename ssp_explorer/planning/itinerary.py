"""Follows a coverage route goal by goal, and has it planned again as the mission goes on."""

from collections.abc import Callable

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning.coverage import plan_coverage
from ssp_explorer.planning.routes import length_of, mileposts
from ssp_explorer.planning.ground import Ground

I = dict(every=2.5)
REACHED = 0.02  # sides from a corner within which the robot may go on to the next
LOOKAHEAD = 12  # corners


class Itinerary:
    """The corners that are still to be driven."""

    def __init__(self, model: FieldModel) -> None:
        self._model = model
        self.forget()

    def forget(self) -> None:
        """Plan afresh next time."""
        self.corners: Floats = np.empty((0, 2))
        self._due = 0.0  # metres driven at which to plan again
        self._offered = 0  # index of the corner that was last the goal

    def goal(
        self,
        ground: Ground,
        here: Floats,
        *,
        done: float,
        left: float,
        end: Floats | None,
        usable: Callable[[Floats], Bools],
    ) -> Floats | None:
        """The next corner that is `usable`, or None if even a new plan has none.

        `done` metres have been spent on coverage, and `left` remain.
        """
        if len(self.corners):
            arrived = np.linalg.norm(self.corners[self._offered] - here) < REACHED * ground.side
            passed = np.linalg.norm(self.corners[: self._offered + 1] - here, axis=1).argmin()
            self.corners = self.corners[passed + arrived :]
            self.corners = self.corners[ground.free(self.corners)]
        earlier = np.vstack([here, self.corners])
        if done >= self._due or not usable(self.corners).any():
            route, first = plan_coverage(
                self._model, ground, here, left, done=done, end=end, earlier=earlier
            )
            self.corners = route[1:]
            parts = np.ceil(first / (I["every"] * ground.side))
            self._due = done + max(0.98 * first / parts, min(length_of(route), ground.side) / 2)
        good = usable(self.corners) & ground.free(self.corners)
        self.corners, self._offered = self.corners[good.argmax() if good.any() else len(good) :], 0
        if not len(self.corners):
            return None
        if not ground.open:
            self._offered = self._farthest(ground, here, usable)
        return np.asarray(self.corners[self._offered])

    def _farthest(self, ground: Ground, here: Floats, usable: Callable[[Floats], Bools]) -> int:
        """The last corner to which the route is the shortest way, so a navigator will follow it."""
        ahead = self.corners[:LOOKAHEAD]
        direct = ground.distances(here[None], ahead)[0]
        along = direct[0] + mileposts(ahead)
        same = np.logical_and.accumulate(along <= 1.03 * direct + 1e-9)
        same &= usable(ahead) & ground.allows(np.tile(here, (len(ahead), 1)), ahead)
        return int(np.flatnonzero(same).max(initial=0))
