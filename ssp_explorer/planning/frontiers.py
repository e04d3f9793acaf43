"""The edges of a map that is still growing, behind which there may be more floor."""

import numpy as np
from scipy.spatial.distance import cdist

from ssp_explorer.arrays import Floats
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.legs import Legs
from ssp_explorer.planning.obstacles import LETHAL, Obstacles
from ssp_explorer.planning.rasters import grown, look_up, pooled
from ssp_explorer.planning.surroundings import Surroundings

# These are in metres, since doors and lidars do not scale with the site.
CELL = 0.1  # a finer grid is pooled down to about this
SPECK = 0.2  # unknown space is a gap between rays, unless it holds a disc of this radius
NEAR = 0.6  # from unknown space, at most, for a place on a frontier
APART = 0.4  # between such places
SIGHT, RAYS = 4.0, 32  # how far a place is taken to see into the unknown; in how many directions
LEAST = 8.0  # square metres of it, for a frontier to be worth a visit
SHUT = 3.0  # round a frontier that a visit did not move, in which no other is tried
STOP = 2.0  # of driving, that a stop is worth
MOST = 1500  # places that are weighed


class Frontiers:
    """Chooses the frontier that is worth going to, before the known ground is mapped finely."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self.places: Floats | None = None  # (n, 2) frontiers that are left
        self._goal: Floats = np.empty((0, 2))  # the last, if it was a frontier
        self._shut: Floats = np.empty((0, 2))

    def goal(self, legs: Legs) -> Floats | None:
        """(k, 2) places to go to next, or None if the known ground comes first."""
        last, self._goal, self.places = self._goal, self._goal[:0], None
        if (grid := self._surroundings.growing) is None:
            return None
        places, views = _views(grid, legs.ground)
        reached = np.hypot(*(last - legs.here).T) <= max(legs.shortest, legs.tolerance, APART)
        stayed = (cdist(last, places) < APART).any(axis=1)
        self._shut = np.vstack([self._shut, last[reached & stayed]])
        kept = cdist(places, self._shut).min(axis=1, initial=np.inf) > SHUT
        places, views = places[kept], views[kept]
        self.places = _one_each(places, views)
        if not (usable := legs.usable(places)).any():
            return None
        places, views = places[usable], views[usable]
        distances = legs.ground.distances(legs.here[None], places)[0]
        # A wide view counts for less than its size, since coming back for a narrow one is dear.
        worth = np.sqrt(views) / (distances + STOP)
        worth *= distances + legs.way_home(places) <= legs.left
        if not worth.any():
            return None
        self._goal = np.asarray(places[[worth.argmax()]])
        return self._goal


def _views(grid: Obstacles, ground: Ground) -> tuple[Floats, Floats]:
    """Places within reach on the frontiers, and the unknown square metres that each would see."""
    step = max(round(CELL / grid.resolution), 1)
    size, rim = step * grid.resolution, int(2 * SPECK / CELL) + 2
    walls = np.pad(pooled(grid.cells == LETHAL, step), rim)
    known = np.pad(pooled(grid.cells >= 0, step), rim)  # A map may grow beyond its grid, too.
    unknown = grown(~grown(known, SPECK / size), SPECK / size)

    places = ground.places(int(min(ground.side / APART, 500) ** 2) + 1)
    places = places[look_up(grown(unknown, NEAR / size), grid.layout.to_cells(places) / step + rim)]
    places = places[:: len(places) // MOST + 1]
    ranges = np.arange(0.7 * size, max(SIGHT, size), 0.7 * size)
    turns = np.outer(np.exp(2j * np.pi * np.arange(RAYS) / RAYS), ranges)
    points = (places[:, None, None] + np.stack([turns.real, turns.imag], axis=-1)).reshape(-1, 2)
    cells, shape = grid.layout.to_cells(points) / step + rim, (len(places), *turns.shape)
    hidden = np.logical_or.accumulate(look_up(grown(walls, 0.5), cells).reshape(shape), axis=2)
    seen = look_up(unknown, cells) & ~hidden.ravel()
    # Unknown space outside the area is no use, unless the area is only what is known so far.
    if ground.area != grid.area() and seen.any():
        seen[seen] = ground.area.contains(points[seen])
    views = seen.reshape(shape).sum(axis=1) @ ranges * ranges[0] * 2 * np.pi / RAYS
    return places[views > LEAST], views[views > LEAST]


def _one_each(places: Floats, views: Floats) -> Floats:
    """The places whose view is the widest within sight of them."""
    places = places[np.argsort(-views, kind="stable")]
    return np.asarray(places[~np.tril(cdist(places, places) < SIGHT / 2, -1).any(axis=1)])
