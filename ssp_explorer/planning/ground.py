"""The ground that the robot can reach: where goals may lie, and how far apart they are."""

from functools import cached_property, lru_cache

import numpy as np
from scipy.spatial.distance import cdist
from shapely.geometry import Polygon

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.geometry.area import polygons
from ssp_explorer.planning.detours import Detours
from ssp_explorer.planning.obstacles import Layout
from ssp_explorer.planning.passages import way_onto
from ssp_explorer.planning.rasters import grown, in_sight, look_up, nearest_set
from ssp_explorer.planning.roadmap import Roadmap
from ssp_explorer.planning.routes import length_of, resampled

ENTRIES = 200  # places round an open area at which a way in may end


class Ground:
    """A convex area with nothing in it."""

    open = True
    mapped = False  # there is a grid of obstacles, which only the cells know of

    def __init__(self, detours: Detours) -> None:
        self.detours, self.workspace = detours, detours.workspace
        self.area = self.workspace.area
        self.side = float(np.sqrt(self.area.ground.area))  # of the surveyed ground within reach
        self._parted = bool(self.area.parts)

    def places(self, count: int) -> Floats:
        """About `count` evenly spread places within reach, on the parts if the area has any."""
        spacing = self.side / np.sqrt(count)
        while not len(places := self._wanted(self._lattice(spacing))):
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
        way = self.way_in(point)
        return self.area.just_inside(point) if way is None else np.asarray(way[-1])

    def way_in(self, point: Floats) -> Floats | None:
        """The corners of an allowed way from the point to where goals may lie, or None."""
        if self.workspace.contains(point):
            return point[None]
        inner = Polygon(self.area.vertices).buffer(-self.area.margin)
        outline = np.array(polygons(inner)[0].exterior.coords)
        entries = resampled(outline, length_of(outline) / ENTRIES)
        return self.detours.way(point, np.vstack([self.area.just_inside(point), entries]))

    def clear(self, starts: Floats, ends: Floats) -> Bools:
        """Which straight legs can be driven."""
        return np.ones(len(starts), dtype=bool)

    def distances(self, starts: Floats, ends: Floats) -> Floats:
        """The travel distance from each start to each end."""
        return np.asarray(cdist(starts, ends))

    def driven(self, start: Floats, end: Floats) -> float:
        """The metres that a robot is taken to have driven from one place to another."""
        among_obstacles = self.mapped and self.workspace.contains(end)
        if not among_obstacles and self.workspace.allows(start, end)[0]:
            return float(np.linalg.norm(end - start))
        return float(self.distances(start[None], end[None])[0, 0])

    def path(self, start: Floats, end: Floats) -> Floats:
        """The corners of a short way, both ends included."""
        return np.array([start, end])

    def way(self, start: Floats, end: Floats) -> Floats | None:
        """Like `path` but slower, with only legs that the workspace allows. None if it has none."""
        if self.detours.roomy(start, end)[0]:
            return np.array([start, end])
        way = self.way_in(start)
        return None if way is None else self.detours.mended(np.vstack([way, end]))

    def _lattice(self, spacing: float) -> Floats:
        return self.area.lattice(spacing)

    def _wanted(self, places: Floats) -> Floats:
        return places[self.area.surveyed(places)] if self._parted else places


class ClutteredGround(Ground):
    """One connected mask of cells. Those of `necks` lie only in part on permitted ground."""

    open = False

    def __init__(
        self, detours: Detours, layout: Layout, mask: Bools, necks: Bools, *, mapped: bool
    ) -> None:
        super().__init__(detours)
        self._layout, self._mask, self._necks, self.mapped = layout, mask, necks, mapped
        self.side = float(np.sqrt(np.count_nonzero(mask)) * layout.size)
        self._way_onto = lru_cache(16)(self._find_way_onto)  # the robot's and home's recur
        mask = mask & ~necks
        inner = ~grown(~mask, 0.5)  # a goal on the very edge would be lost to the next costmap
        self._goals = inner if 2 * np.count_nonzero(inner) > np.count_nonzero(mask) else mask
        if self._parted:  # Where obstacles keep the robot from every part, it has only the rest.
            cells = layout.to_world(np.argwhere(self._goals)[:, ::-1].astype(float) + 0.5)
            share = float(self.area.surveyed(cells).mean())
            self.side, self._parted = self.side * (share or 1.0) ** 0.5, share > 0

    @cached_property
    def _roadmap(self) -> Roadmap:
        return Roadmap(self._mask)

    def free(self, points: Floats) -> Bools:
        return look_up(self._goals, self._layout.to_cells(points))

    def passable(self, points: Floats) -> Bools:
        return look_up(self._mask, self._layout.to_cells(points))

    def nearest_free(self, point: Floats) -> Floats:
        if (way := self.way_in(point)) is not None:
            return np.asarray(way[-1])
        return self._layout.to_world(nearest_set(self._goals, self._layout.to_cells(point)))

    def way_in(self, point: Floats) -> Floats | None:
        return point[None] if self.free(point[None])[0] else self._way_onto(*point, goals=True)

    def clear(self, starts: Floats, ends: Floats) -> Bools:
        return in_sight(self._mask, self._layout.to_cells(starts), self._layout.to_cells(ends))

    def distances(self, starts: Floats, ends: Floats) -> Floats:
        (first, before), (last, after) = self._on_mask(starts), self._on_mask(ends)
        detours = self._roadmap.distances(first, last) - cdist(first, last)
        return np.asarray(
            cdist(starts, ends) + detours * self._layout.size + before[:, None] + after
        )

    def path(self, start: Floats, end: Floats) -> Floats:
        first, last = self._approach(start), self._approach(end)[::-1]
        cells = self._roadmap.path(*self._layout.to_cells(np.array([first[-1], last[0]])))
        return np.vstack([first, self._layout.to_world(cells[1:-1]), last])

    def way(self, start: Floats, end: Floats) -> Floats | None:
        way = self.path(start, end)
        kept = ~look_up(self._necks, self._layout.to_cells(way))
        kept[[0, -1]] = True
        return self.detours.mended(way[kept])

    def _approach(self, point: Floats) -> Floats:
        """The way from the point onto the mask, or just the point if it is on it or has none."""
        way = None if self.passable(point[None])[0] else self._way_onto(*point, goals=False)
        return point[None] if way is None else way

    def _on_mask(self, points: Floats) -> tuple[Floats, Floats]:
        """Where each point's approach ends, in cells, and by how many metres it is not straight."""
        ends, extra = points.copy(), np.zeros(len(points))
        for row in np.flatnonzero(~self.passable(points)):
            way = self._approach(points[row])
            ends[row], extra[row] = way[-1], length_of(way) - length_of(way[[0, -1]])
        return self._layout.to_cells(ends), extra

    def _find_way_onto(self, *point: float, goals: bool) -> Floats | None:
        mask = self._goals if goals else self._mask & ~self._necks
        return way_onto(mask, self._layout, self.detours, np.array(point))

    def _lattice(self, spacing: float) -> Floats:
        step = spacing / self._layout.size
        ys, xs = (np.arange(step / 2, size, step) for size in self._goals.shape)
        rows, columns = np.nonzero(self._goals[ys.astype(int)][:, xs.astype(int)])
        places = self._layout.to_world(np.column_stack([xs[columns], ys[rows]]))
        return np.asarray(places[self.free(places)])
