"""Follows a coverage route goal by goal, and has it planned again as the mission goes on."""

from collections.abc import Callable

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning.coverage import plan_coverage
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.routes import length_of, mileposts
from ssp_explorer.planning.track import Track

REPLAN = 2.5  # sides of driving, at most, between plans
CHANGE = 0.07  # of the side; so much more or less ground calls for a new plan
REACHED = 0.02  # sides from a corner within which the robot may go on to the next
LOOKAHEAD = 12  # corners


class Itinerary:
    """The corners that are still to be driven."""

    def __init__(self, model: FieldModel, track: Track) -> None:
        self._model, self._track = model, track
        self.forget()

    def forget(self) -> None:
        """Plan afresh next time."""
        self.corners: Floats = np.empty((0, 2))
        self._due = 0.0  # metres driven at which to plan again
        self._side = 0.0  # of the ground that was planned for
        self._offered = 0  # index of the corner that was last the goal

    def revise(self) -> None:
        """Plan again next time, with the present route as one of the drafts."""
        self._due = 0.0

    def ahead(
        self,
        ground: Ground,
        here: Floats,
        *,
        done: float,
        left: float,
        end: Floats | None,
        usable: Callable[[Floats], Bools],
    ) -> Floats:
        """The corners from the next that is `usable`; none if even a new plan has none.

        `done` metres have been spent on coverage, and `left` remain.
        """
        if len(self.corners):
            arrived = np.linalg.norm(self.corners[self._offered] - here) < REACHED * ground.side
            passed = np.linalg.norm(self.corners[: self._offered + 1] - here, axis=1).argmin()
            self.corners = self.corners[passed + arrived :]
            self.corners = self.corners[ground.free(self.corners)]
        earlier = np.vstack([here, self.corners])
        changed = abs(self._side / ground.side - 1) > CHANGE
        if done >= self._due or changed or not usable(self.corners).any():
            route, first = plan_coverage(
                self._model, self._track, ground, here, left, done=done, end=end, earlier=earlier
            )
            self.corners, self._side = route[1:], ground.side
            parts = np.ceil(first / (REPLAN * ground.side))
            self._due = done + max(0.98 * first / parts, min(length_of(route), ground.side) / 2)
        good = usable(self.corners) & ground.free(self.corners)
        self.corners, self._offered = self.corners[good.argmax() if good.any() else len(good) :], 0
        if len(self.corners) and not ground.open:
            self._offered = self._farthest(ground, here, usable)
        return self.corners[self._offered :]

    def _farthest(self, ground: Ground, here: Floats, usable: Callable[[Floats], Bools]) -> int:
        """The last corner to which the route is the shortest way, so a navigator will follow it."""
        ahead = self.corners[:LOOKAHEAD]
        direct = ground.distances(here[None], ahead)[0]
        along = direct[0] + mileposts(ahead)
        forced = ~ground.clear(np.vstack([here, ahead])[:-2], ahead[1:])  # the corner before is
        same = np.logical_and.accumulate((along <= 1.04 * direct) & np.append(True, forced))
        same &= usable(ahead) & ground.detours.roomy(here, ahead)
        return int(np.flatnonzero(same).max(initial=0))
