"""Climbs the hills that the track has touched, as long as one of them could be the highest.

A stationary kernel makes little of a faint bump on flat ground, though it may be the foot of the
highest hill. So each bump is also read as a slice through a bell, whose top lies off the track.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ssp_explorer.arrays import Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning.errands import SHARE
from ssp_explorer.planning.legs import Legs
from ssp_explorer.planning.objectives import improvement
from ssp_explorer.planning.seeking import best_place
from ssp_explorer.planning.track import Track

PIXELS = 100  # to a side, at which the heights along the track are read
CREST, FOOT = 0.04, 0.12  # sides round a top: in which no track is higher, and down to its foot
RADII, BEARINGS = np.geomspace(0.008, 0.16, 11), 16  # of the places round a top; in sides
BESIDE = 0.85  # of its distance from a top; a place beside it is that far from all of the track
CLEAR = 4.0  # standard deviations of the noise, by which a hill rises at least
SHARPER = 2.5  # than its slice shows, at most, that a bell is taken to be
# In standard deviations of the field: by how much a hill must be able to beat the best one to be
# open, and what it promises if it is the only one. Where hills are many, the kernel knows them.
MARGIN, SURPRISE = 0.5, 1.0
MOST = 12  # open hills that are weighed at once, the highest first
STOP = 0.12  # sides of driving that a stop is worth

Relief = Callable[[Floats], Floats]


class Hills(NamedTuple):
    """The tops along the track, highest first. Each falls by rise * (1 - exp(-sharpness r^2))."""

    tops: Floats
    heights: Floats
    rises: Floats
    sharpness: Floats

    @classmethod
    def along(cls, points: Floats, relief: Relief, side: float, least: float) -> "Hills":
        """Those on (n, 2) points of track that rise by more than `least`."""
        tree, crest, heights = cKDTree(points), CREST * side, relief(points)
        first, second = tree.query_pairs(crest, output_type="ndarray").T
        lower = np.where(heights[first] < heights[second], first, second)
        tops, hills = np.setdiff1d(np.arange(len(points)), lower), []
        for top in tops[np.argsort(-heights[tops], kind="stable")]:
            around = tree.query_ball_point(points[top], FOOT * side)
            foot, radii = heights[around].min(), np.hypot(*(points[around] - points[top]).T)
            rise, flank = heights[top] - foot, (radii > crest / 2) & (radii < crest)
            if rise > least and flank.any():
                shares = np.maximum((heights[around][flank] - foot) / rise, 1e-3)
                sharpness = np.mean(-np.log(shares) / radii[flank] ** 2)
                hills.append([*points[top], heights[top], rise, sharpness])
        rows = np.reshape(hills, (-1, 5))
        # A top from which no dip leads to a higher one nearby is only a shoulder of that.
        high, low = cKDTree(rows[:, :2]).query_pairs(2 * FOOT * side, output_type="ndarray").T
        between = relief(np.linspace(rows[low, :2], rows[high, :2], 12))
        rows = np.delete(rows, low[between.min(axis=0) > rows[low, 2] - least], axis=0)
        return cls(rows[:, :2], *rows[:, 2:].T)

    def at_most(self, room: Floats) -> Floats:
        """How high each could be, if its true top were up to `room` metres off the track."""
        exponents = np.minimum(SHARPER * self.sharpness * room**2, 50)
        return np.asarray(self.heights + self.rises * np.expm1(exponents))


def climb(model: FieldModel, track: Track, legs: Legs, sign: float) -> Floats | None:
    """The place with the most expected improvement per metre, round the best top or an open one.

    A hill is open while it could be higher than the best. It is None if no place promises enough.
    """
    ground, side = legs.ground, legs.ground.side
    points = model.visited(side / PIXELS)
    if not len(points := points[ground.area.surveyed(points)]):
        return None
    relief, noise = _relief(model, sign), np.sqrt(model.hyperparameters.reading_variance)
    heights = relief(points)
    hills, bar = Hills.along(points, relief, side, CLEAR * noise), heights.max() + noise
    if not len(hills.tops):
        return None

    ring = np.outer(RADII * side, np.exp(2j * np.pi * np.arange(BEARINGS) / BEARINGS)).ravel()
    finest = RADII[0] * side / 2
    places = hills.tops[:, None] + np.column_stack([ring.real, ring.imag])
    places = places.clip(*(ground.area.bounds + np.array([1, -1]) * finest / 2).T)
    radii, every = np.linalg.norm(places - hills.tops[:, None], axis=2), places.reshape(-1, 2)
    gaps = cKDTree(track.places(finest)).query(places)[0]
    new = (gaps > finest) & (ground.free(every) & track.promising(every)).reshape(gaps.shape)
    new &= ground.area.surveyed(every).reshape(gaps.shape)
    beside = new & (gaps > BESIDE * radii)
    is_open = hills.at_most((beside * radii).max(axis=1)) > bar + MARGIN * heights.std()
    beside &= (is_open & (is_open.cumsum() <= MOST))[:, None]
    weighed = np.vstack([new[0], beside[1:]]) & legs.usable(every).reshape(gaps.shape)
    if not len(goals := places[weighed]):
        return None

    mean, variance = model.predict(np.vstack([hills.tops[0], goals]), noise=False)
    # Whatever doubt is left on the track itself, more readings will not remove it.
    variance = np.maximum(variance - variance[0], variance / 100)
    gains = np.zeros(gaps.shape)
    gains[weighed] = improvement(sign * mean, variance, bar)[1:]
    likeliest = gains * beside / ((gains * beside).max(axis=1, keepdims=True) + 1e-300)
    gains = (gains + likeliest * SURPRISE * heights.std() / len(is_open) ** 2)[weighed]
    distances = ground.distances(legs.here[None], goals)[0]
    gains *= (gains > noise / 10) & (distances + legs.way_home(goals) <= legs.left)
    return goals[np.argmax(gains / (distances + STOP * side))] if gains.any() else None


class Records:
    """Anomalies that would beat the best place, if they were true. Each is gone back to once."""

    def __init__(self, model: FieldModel) -> None:
        self._model, self._spent = model, 0.0  # metres
        self._tried: Floats = np.empty((0, 2))
        self._ahead: Floats = np.empty((0, 2))  # the one that the robot is on its way to

    def goal(self, legs: Legs, sign: float, travelled: float) -> Floats | None:
        """The nearest, until they have taken the share of the distance that errands may take."""
        rows, ground = self._model.anomalies, legs.ground
        if (legs.usable(self._ahead) & ground.free(self._ahead)).any():
            return np.asarray(self._ahead[0])
        self._ahead = self._ahead[:0]
        if not len(rows) or self._spent > SHARE * travelled:
            return None
        best = best_place(self._model, sign, ground.area.surveyed)
        places = rows[sign * (rows[:, 2] - (best.value if best else np.nan)) > 0, :2]
        untried = cdist(places, self._tried).min(axis=1, initial=np.inf) > legs.shortest
        if not len(places := places[untried & legs.usable(places) & ground.free(places)]):
            return None
        places, distances = legs.offered(places)
        self._ahead, self._spent = places[[distances.argmin()]], self._spent + distances.min()
        self._tried = np.vstack([self._tried, self._ahead])
        return np.asarray(self._ahead[0])


def _relief(model: FieldModel, sign: float) -> Relief:
    """`sign` times the mean at (..., 2) points, by way of a grid, on which it is quick."""
    low, extent = model.bounds[:, 0], np.diff(model.bounds)[:, 0]
    counts = np.clip(extent / model.side * PIXELS, 2, 10 * PIXELS).astype(int)
    xs, ys = (np.linspace(a, b, n) for (a, b), n in zip(model.bounds, counts, strict=True))
    mean = model.predict_grid(xs, ys)[0]

    def relief(points: Floats) -> Floats:
        pixels = np.moveaxis((points - low) / extent * (counts - 1), -1, 0)
        return np.asarray(map_coordinates(sign * mean.T, pixels, mode="nearest"))

    return relief
