"""Which place to want next: shares the driving between mapping and seeking."""

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning.itinerary import Itinerary
from ssp_explorer.planning.legs import Legs
from ssp_explorer.planning.objectives import MAP, Objective
from ssp_explorer.planning.seeking import Seeker
from ssp_explorer.planning.track import Track

PLACES = 1024  # spread over the ground, wherever a few must stand for all of it
SURVEY = 3.0, 0.4  # a search begins with coverage: sides, and share of the budget, at most


class Strategy:
    """`curiosity` is the share of the distance that goes to coverage."""

    def __init__(self, model: FieldModel, track: Track, seed: int) -> None:
        self._model = model
        self._seeker = Seeker(model, track, np.random.default_rng(seed))
        self._itinerary = Itinerary(model, track)
        self._mapping, self._mapped = True, 0.0  # the last leg was for coverage; metres of those
        self._owed = 0.0  # metres by which coverage is behind its share

    def start_afresh(self) -> None:
        """Drop the route, and what either activity is owed."""
        self._owed = 0.0
        self._itinerary.forget()

    def revise(self) -> None:
        """Have the route fitted to the distance that is now left."""
        self._itinerary.revise()

    def account(self, step: float, curiosity: float, side: float) -> None:
        """Charge `step` metres to the activity that chose the last goal."""
        self._mapped += step * self._mapping
        self._owed = max(self._owed + step * (curiosity - self._mapping), -side)

    @property
    def planned_for(self) -> Objective | None:
        """The objective of the route that is being followed, if there is one."""
        return self._itinerary.objective if self._mapping else None

    def choose(self, legs: Legs, objective: Objective, travelled: float) -> Floats:
        """The next place and any that would follow it, as (k, 2)."""
        if not objective.seeks:
            self._mapping = True
            return self._cover(legs, objective, legs.left)
        side, curiosity, sign = legs.ground.side, objective.curiosity, objective.sign
        survey = min(SURVEY[0] * side, SURVEY[1] * (travelled + legs.left)) - self._mapped
        share = max(survey, curiosity and curiosity * legs.left)
        # Each activity goes on for about a side at a time, so that the robot does not dither.
        turn = self._owed > (-0.25 if self._mapping else 0.25) * side
        self._mapping = survey > 0.1 * side or (turn and curiosity > 0)
        if not (self._mapping or self._seeker.review(legs.ground, sign, travelled / side)):
            self._mapping, share = True, max(share, min(legs.left - side / 2, 2 * side), side / 2)
        if not self._mapping:
            self._itinerary.forget()
            return self._seeker.goal(legs.ground, legs.here, sign, legs.offered)[None]
        return self._cover(legs, MAP, min(share, legs.left))

    def _cover(self, legs: Legs, objective: Objective, share: float) -> Floats:
        corners = self._itinerary.ahead(legs, objective, done=self._mapped, left=share)
        if len(corners):
            return corners
        goals = legs.offered(legs.ground.places(PLACES))[0]  # the whole route is barred
        return goals[[self._model.predict(goals)[1].argmax()]]
