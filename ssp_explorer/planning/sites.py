"""Spot sampling: where to take single readings, and in which order.

The sites are a k-means design, weighted by the loss that the posterior expects, in which the places
that have been read stand still. Each reading moves the sites that are left a little, so the robot
makes one sweep that adapts as it goes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ssp_explorer.arrays import Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.legs import Legs
from ssp_explorer.planning.objectives import MAP, Objective
from ssp_explorer.planning.tours import shortest_order
from ssp_explorer.planning.track import Track

MOST = 500  # sites that are planned at once
PLACES = 2500, 12  # that stand for the ground: at least, and for each site
LEARNED_AFTER = 12  # places with readings; until then the posterior is little more than its prior
ROUNDS = 40, 3  # of Lloyd's method: for new sites, and for those that have settled before
ROUGH_CELLS = 25  # to a side, of the readings that roughness is judged by
BANDWIDTH, DOUBT = 0.12, 1.5  # sides, and readings' worth of belief that a place is like the rest
FITTINGS = 4  # tries at a tour that fits the budget
SURVEY = 0.6  # of the samples, that map the ground before a question is asked of it
ANOMALIES = 0.1  # of the samples, at most, that go to settling anomalies


def choose_sites(
    model: FieldModel, ground: Ground, start: Floats, count: int, objective: Objective
) -> Floats:
    """(count, 2) sites at which one reading each tells the most, in a short order from `start`."""
    if not 1 <= count <= MOST:
        raise ValueError(f"expected from 1 to {MOST} places to suggest, got {count}")
    doubtful = _anomalies(model, ground)[: int(ANOMALIES * count)]
    design = Design.of(model, Track(model), ground, objective, count)
    sites = design.resized(np.empty((0, 2)), count - len(doubtful))
    return _in_order(ground, start, np.vstack([sites, doubtful]), None)[0]


class Sites:
    """The sites that a robot has still to visit."""

    def __init__(self, model: FieldModel, track: Track) -> None:
        self._model, self._track = model, track
        self._planned: Floats = np.empty((0, 2))
        self._revisited: Floats = np.empty((0, 2))  # anomalies
        self._site: Floats = np.empty((0, 2))  # that the robot is on its way to, if any
        self.chosen_after = 0  # samples, at which that site was chosen

    def ahead(self, legs: Legs, objective: Objective, done: int, samples: int) -> Floats:
        """The next site and those that would follow it, when `done` of the `samples` are taken.

        There are fewer where the budget allows no tour of them all. A site stays the next until
        another sample is done, unless it is barred or the robot is there.
        """
        if (
            done != self.chosen_after
            or not (legs.usable(self._site) & legs.ground.free(self._site)).any()
        ):
            route = self._plan(legs, objective, done, samples)
            self._site, self._planned, self.chosen_after = route[:1], route[1:], done
        return np.vstack([self._site, self._planned])

    def _plan(self, legs: Legs, objective: Objective, done: int, samples: int) -> Floats:
        ground, count = legs.ground, min(samples - done, MOST)
        if (anomaly := self._anomaly(legs, samples)) is not None:
            return np.vstack([anomaly, self._planned])
        read = len(self._model.visited(legs.shortest))
        spent = self._track.length / (self._track.length + legs.left)
        survey = round(SURVEY * (read + count)) - read if spent < SURVEY else 0
        left = legs.left
        if objective.curiosity < 1 and survey > 0:
            objective, count, left = MAP, survey, left * (SURVEY - spent) / (1 - spent)
        design = Design.of(self._model, self._track, ground, objective, count)
        sites = self._planned[ground.free(self._planned) & legs.usable(self._planned)]
        end = legs.home if left == legs.left else None
        route = _toured(design, legs, sites, count, left, end)
        route = route[legs.usable(route)]
        if not len(route):  # The robot is on the best site, or may not go there.
            goals = legs.offered(design.places)[0]
            route = goals[[design.losses[cKDTree(design.places).query(goals)[1]].argmax()]]
        return route

    def _anomaly(self, legs: Legs, samples: int) -> Floats | None:
        """A reading to take again, while the robot is still near to it."""
        places = _anomalies(self._model, legs.ground)
        places = places[(cdist(places, self._revisited) > legs.shortest).all(axis=1)]
        places = places[legs.usable(places)]
        if not len(places) or len(self._revisited) >= ANOMALIES * samples:
            return None
        distances = legs.ground.distances(legs.here[None], places)[0]
        if distances.min() > ANOMALIES * legs.left:
            return None
        self._revisited = np.vstack([self._revisited, places[distances.argmin()]])
        return np.asarray(self._revisited[-1])


@dataclass(frozen=True)
class Design:
    """The loss at each of (n, 2) `places` is its weight times its squared gap to a reading."""

    ground: Ground
    places: Floats
    weights: Floats
    gaps: Floats  # to the readings so far

    @classmethod
    def of(
        cls, model: FieldModel, track: Track, ground: Ground, objective: Objective, count: int
    ) -> Design:
        """What the posterior says of the ground, finely enough for `count` more sites."""
        places = ground.places(max(PLACES[0], PLACES[1] * count))
        spacing = ground.side / np.sqrt(len(places))
        read, weights = track.places(spacing / 2), np.ones(len(places))
        gaps = np.minimum(cKDTree(read).query(places)[0], 2 * np.ptp(places, axis=0).max())
        if len(model.visited(spacing)) >= LEARNED_AFTER:
            mean, variance = model.predict(places, noise=False)
            roughness = _roughness(model, places, ground.side) ** (1 + objective.curiosity)
            weights = objective.loss(mean, variance) / variance * roughness
        return cls(ground, places, weights * track.promising(places) + 1e-300, gaps)

    @property
    def losses(self) -> Floats:
        """The loss at each place, before any more sites."""
        return self.weights * self.gaps**2

    def resized(self, sites: Floats, count: int) -> Floats:
        """`count` settled sites, that keep to the given ones as far as they can."""
        rounds = ROUNDS[abs(len(sites) - count) <= 1 < count]
        while len(sites) > count:
            sites = np.delete(sites, self._worth(sites).argmin(), axis=0)
        gaps = np.minimum(self.gaps, cKDTree(sites).query(self.places)[0])
        for _ in range(min(count, len(self.places)) - len(sites)):
            site = self.places[(self.weights * gaps**4).argmax()]  # A wide gap holds more places.
            gaps = np.minimum(gaps, np.linalg.norm(self.places - site, axis=1))
            sites = np.vstack([sites, site])
        for _ in range(rounds):
            sites = self._centred(sites)
        return sites

    def _centred(self, sites: Floats) -> Floats:
        """A round of Lloyd's method: each site moves to the middle of what it serves."""
        gaps, which = cKDTree(sites).query(self.places)
        pulls = self.weights * (gaps < self.gaps)
        x, y, total = (np.bincount(which, pulls * v, len(sites)) for v in (*self.places.T, 1.0))
        moved = np.column_stack([x, y]) / np.where(total > 0, total, 1.0)[:, None]
        return np.where((self.ground.free(moved) & (total > 0))[:, None], moved, sites)

    def _worth(self, sites: Floats) -> Floats:
        """The loss that would return without each site."""
        gaps, which = cKDTree(sites).query(self.places, 2)
        squares = np.minimum(gaps, self.gaps[:, None]) ** 2
        losses = self.weights * np.diff(squares)[:, 0]
        return np.asarray(np.bincount(which[:, 0], losses, len(sites)))


def _toured(
    design: Design, legs: Legs, sites: Floats, most: int, length: float, end: Floats | None
) -> Floats:
    """As many sites as a tour of that length allows, up to `most`, starting from the given ones."""

    def ordered(sites: Floats) -> tuple[Floats, float]:
        route, metres = _in_order(legs.ground, legs.here, sites, end)
        return route, (metres + (legs.turning + legs.turning_radius) * len(route)) / length

    # Even sites, a side over the root of their number apart, take that root in sides to visit.
    allowed = (length / legs.ground.side) ** 2 + 1
    if len(sites):
        allowed = len(sites) / max(ordered(sites)[1], 1e-9)
    for _ in range(FITTINGS):
        count = int(np.clip(allowed, 1, most))
        sites, share = ordered(design.resized(sites, count))
        if share <= 1 or count == 1:
            break
        allowed = count / share
    return sites


def _roughness(model: FieldModel, places: Floats, side: float) -> Floats:
    """How badly the readings near each place predict one another, over the mean of that.

    `FieldModel.roughness` is made for tracks, and a few single readings hardly move it. This too
    is blurred, so the map's weights take its square.
    """
    read, kernel = model.visited(model.side / ROUGH_CELLS), model.hyperparameters
    noise = kernel.visit_noise(np.ones(len(read))) + 1e-6 * kernel.variance
    covariance = kernel.covariance(kernel.distance(read[:, None] - read)) + np.diag(noise)
    precision = np.linalg.inv(covariance)
    errors = (precision @ (model.predict(read)[0] - kernel.mean)) ** 2 / precision.diagonal()
    near = np.exp(-0.5 * cdist(places, read, "sqeuclidean") / (BANDWIDTH * side) ** 2)
    squares = near @ (errors / (errors.mean() + 1e-300))
    return np.asarray((squares + DOUBT) / (near.sum(axis=1) + DOUBT))


def _anomalies(model: FieldModel, ground: Ground) -> Floats:
    places = model.anomalies[:, :2]
    return np.asarray(places[ground.free(places)])


def _in_order(
    ground: Ground, start: Floats, sites: Floats, end: Floats | None
) -> tuple[Floats, float]:
    """The sites in a short order from `start`, and to `end` if given, and the length of that."""
    points = np.vstack([start, sites, start if end is None else end])
    distances = ground.distances(points, points)
    distances = (distances + distances.T) / 2
    if end is None:  # A last stop that is no distance from anywhere leaves the end open.
        distances[-1], distances[:, -1] = 0.0, 0.0
    order = shortest_order(distances)
    return points[order[1:-1]], float(distances[order[:-1], order[1:]].sum())
