"""From places that are wanted to the stretch that the robot drives next. Every goal passes here."""

from dataclasses import replace

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import routes
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.legs import Legs, Stretch
from ssp_explorer.planning.steering import Steering
from ssp_explorer.planning.strategy import PLACES
from ssp_explorer.planning.surroundings import Surroundings
from ssp_explorer.planning.track import Track

BARRED = "every way ahead is being avoided or has no free ground"


class Pilot:
    """Drives in straight legs, or in curves where there is a turning radius."""

    def __init__(self, model: FieldModel, track: Track, surroundings: Surroundings) -> None:
        self._model, self._track = model, track
        self._straight, self.steering = StraightLegs(surroundings), Steering(surroundings)

    def towards(self, legs: Legs, wanted: Floats, *, sampling: bool) -> Stretch | None:
        """The first stretch to (k, 2) places, or None if the budget allows none.

        Where no time is left to turn to them, it leads to a place that needs less turning. Raises
        `NoGoal` if the way is barred.
        """
        if stretch := self._towards(legs, wanted, sampling):
            return stretch
        goals = legs.in_time(legs.ground.places(PLACES))
        if not len(goals):
            return None
        return self._towards(legs, goals[[self._model.predict(goals)[1].argmax()]], sampling)

    def homeward(self, legs: Legs, home: Floats) -> Stretch:
        """The first stretch of the way home."""
        return (self.steering if legs.turning_radius else self._straight).homeward(legs, home)

    def _towards(self, legs: Legs, wanted: Floats, sampling: bool) -> Stretch | None:
        if (way := legs.ground.way(legs.here, wanted[0])) is None:
            raise NoGoal(BARRED)
        if not legs.turning_radius:
            return self._straight.towards(legs, way, wanted[1:])
        # A curve may cut any corner but one that a reading must be taken on.
        exact = (wanted[:, None] == self._model.anomalies[:, :2]).all(axis=2).any(axis=1) | sampling
        stretch = self.steering.towards(legs, way, wanted[1:], exact)
        aimed = exact[0] or len(wanted) == 1
        if aimed and stretch and routes.distances_to(stretch.plan, wanted[:1])[0] > legs.shortest:
            self._track.note_blind(wanted[:1])  # There is no room to turn there.
        return stretch


class StraightLegs:
    """Straight legs, for a robot that turns on the spot."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    def towards(self, legs: Legs, way: Floats, later: Floats) -> Stretch | None:
        """The first leg of the way, which the `later` corners follow.

        Returns None if the budget allows no such leg, and raises `NoGoal` if the ground allows
        none.
        """
        part = legs.affordable(way)
        if np.linalg.norm(part[-1] - legs.here) < legs.shortest:
            return None
        if (leg := self._first_leg(legs, part)) is None:
            raise NoGoal(BARRED)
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
