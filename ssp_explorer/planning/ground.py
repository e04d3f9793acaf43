"""The ground that the robot can reach: where goals may lie, and how far apart they are."""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from shapely.geometry import LineString
from shapely.geometry.base import BaseGeometry
from shapely.prepared import prep

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.planning.area import Area
from ssp_explorer.planning.obstacles import Layout
from ssp_explorer.planning.rasters import grown, in_sight, look_up, nearest_set
from ssp_explorer.planning.roadmap import Roadmap


class Ground:
    """A convex area with nothing in it."""

    open = True

    def __init__(self, area: Area) -> None:
        self.area = area
        self.side = area.side  # the square root of the area within reach

    def places(self, count: int) -> Floats:
        """About `count` evenly spread places within reach."""
        spacing = self.side / np.sqrt(count)
        while not len(places := self._lattice(spacing)):
            spacing /= 2
        return places

    def free(self, points: Floats) -> Bools:
        """Which of the (n, 2) points may be goals."""
        return self.area.contains(points)

    def passable(self, points: Floats) -> Bools:
        """Which of the (n, 2) points may be driven over. Every free one may."""
        return self.free(points)

    def nearest_free(self, point: Floats) -> Floats:
        """The point if it may be a goal, or else one close to it that may."""
        return point if self.free(point[None])[0] else self.area.just_inside(point)

    def clear(self, starts: Floats, ends: Floats) -> Bools:
        """Which straight legs can be driven."""
        return np.ones(len(starts), dtype=bool)

    def allows(self, starts: Floats, ends: Floats) -> Bools:
        """Which straight legs stay in the area and out of keep-out zones, obstacles aside."""
        return np.ones(len(starts), dtype=bool)

    def distances(self, starts: Floats, ends: Floats) -> Floats:
        """The travel distance from each start to each end."""
        return np.asarray(cdist(starts, ends))

    def path(self, start: Floats, end: Floats) -> Floats:
        """The corners of a short way, both ends included."""
        return np.array([start, end])

    def _lattice(self, spacing: float) -> Floats:
        return self.area.lattice(spacing)


class ClutteredGround(Ground):
    """One connected mask of cells. `permitted` is the area less its keep-out zones."""

    open = False

    def __init__(self, area: Area, permitted: BaseGeometry, layout: Layout, mask: Bools) -> None:
        self.area, self._layout, self._mask = area, layout, mask
        self.side = float(np.sqrt(np.count_nonzero(mask)) * layout.size)
        self._permitted = prep(permitted.buffer(layout.size / 2))
        inner = ~grown(~mask, 0.5)  # a goal on the very edge would be lost to the next costmap
        self._goals = inner if 2 * np.count_nonzero(inner) > np.count_nonzero(mask) else mask

    @cached_property
    def _roadmap(self) -> Roadmap:
        return Roadmap(self._mask)

    def free(self, points: Floats) -> Bools:
        return look_up(self._goals, self._layout.to_cells(points))

    def passable(self, points: Floats) -> Bools:
        return look_up(self._mask, self._layout.to_cells(points))

    def nearest_free(self, point: Floats) -> Floats:
        if self.free(point[None])[0]:
            return point
        return self._layout.to_world(nearest_set(self._goals, self._layout.to_cells(point)))

    def clear(self, starts: Floats, ends: Floats) -> Bools:
        return in_sight(self._mask, self._layout.to_cells(starts), self._layout.to_cells(ends))

    def allows(self, starts: Floats, ends: Floats) -> Bools:
        legs = (LineString(leg) for leg in zip(starts, ends, strict=True))
        return np.array([self._permitted.covers(leg) for leg in legs], dtype=bool)

    def distances(self, starts: Floats, ends: Floats) -> Floats:
        layout = self._layout
        return self._roadmap.distances(layout.to_cells(starts), layout.to_cells(ends)) * layout.size

    def path(self, start: Floats, end: Floats) -> Floats:
        way = self._layout.to_world(
            self._roadmap.path(*self._layout.to_cells(np.array([start, end])))
        )
        way[0], way[-1] = start, end
        return way

    def _lattice(self, spacing: float) -> Floats:
        step = spacing / self._layout.size
        ys, xs = (np.arange(step / 2, size, step) for size in self._goals.shape)
        rows, columns = np.nonzero(self._goals[ys.astype(int)][:, xs.astype(int)])
        places = self._layout.to_world(np.column_stack([xs[columns], ys[rows]]))
        return np.asarray(places[self.free(places)])
