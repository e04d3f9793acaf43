"""From places that are wanted to the stretch that the robot drives next. Every goal passes here."""

from dataclasses import replace

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.legs import Legs, Stretch
from ssp_explorer.planning.surroundings import Surroundings


class Pilot:
    """Straight legs, for a robot that turns on the spot."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    def towards(self, legs: Legs, way: Floats, later: Floats, exact: Bools) -> Stretch | None:
        """The first leg of the way, which the `later` corners follow.

        Returns None if the budget allows no such leg, and raises `NoGoal` if the ground allows
        none. Straight legs always pass through their corners, so `exact` changes nothing.
        """
        part = legs.affordable(way)
        if np.linalg.norm(part[-1] - legs.here) < legs.shortest:
            return None
        if (leg := self._first_leg(legs, part)) is None:
            raise NoGoal("every way ahead is being avoided or has no free ground")
        return Stretch(leg, np.vstack([way, later]) if part is way else part, part[-1])

    def homeward(self, legs: Legs, home: Floats) -> Stretch:
        """The first leg of the way home."""
        if (way := legs.ground.way(legs.here, home)) is not None:
            for attempt in (legs, replace(legs, avoided=np.empty((0, 2)), shortest=0.0)):
                if (leg := self._first_leg(attempt, way)) is not None:
                    return Stretch(leg, way, home)
        raise NoGoal("the way home has no free ground")

    def _first_leg(self, legs: Legs, way: Floats) -> Floats | None:
        for stops in legs.stops(way):
            stops = self._surroundings.within_grid(stops, legs.here)[::-1]
            for allows in (legs.ground.detours.roomy, legs.ground.workspace.allows):
                for stop in stops:
                    if allows(legs.here, stop)[0]:
                        return np.array([legs.here, stop])
        return None
