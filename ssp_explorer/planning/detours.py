"""Ways between the exact polygons, for where the planning cells are too coarse or do not reach."""

import heapq
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree
from shapely.geometry import JOIN_STYLE, Polygon
from shapely.geometry.base import BaseGeometry
from shapely.ops import unary_union

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.geometry.area import Area, polygons
from ssp_explorer.geometry.workspace import Workspace

BERTHS = 1e-2, 1e-3, 1e-4, 1e-5  # sides by which a detour passes corners: the widest that fits
NEAREST, SPREAD = 48, 160  # of many possible ends, how many of each kind are tried


class Detours:
    """Every leg of a detour is one that the workspace allows. Obstacles are not known here."""

    def __init__(self, workspace: Workspace, clearance: float) -> None:
        self.workspace, self._clearance = workspace, clearance

    @cached_property
    def padded(self) -> "Detours":
        """The same with each zone widened by the clearance."""
        if not (self._clearance and self.workspace.zones):
            return self
        wider = (Polygon(zone.vertices).buffer(self._clearance, 4) for zone in self.workspace.zones)
        zones = [Area(np.array(polygons(zone)[0].exterior.coords)) for zone in wider]
        return Detours(Workspace(self.workspace.area, zones), 0.0)

    @cached_property
    def permitted(self) -> BaseGeometry:
        """The area less its zones."""
        return Polygon(self.workspace.area.vertices).difference(self._zones)

    def roomy(self, starts: Floats, ends: Floats) -> Bools:
        """Which straight legs are allowed, and keep the clearance from the zones too."""
        allowed = self.workspace.allows(starts, ends)
        if self.padded is not self:
            allowed &= self.padded.workspace.allows(starts, ends)
        return allowed

    def way(self, start: Floats, ends: Floats) -> Floats | None:
        """The corners of a way to one of the (n, 2) ends, or None. It is straight if it can be."""
        ends = ends[np.argsort(np.linalg.norm(ends - start, axis=1))]
        ends = np.vstack([ends[:NEAREST], ends[NEAREST :: len(ends) // SPREAD + 1]])
        for check in (self.roomy, self.workspace.allows):
            for end in ends:
                if check(start, end)[0]:
                    return np.array([start, end])
        side = self.workspace.area.side
        berths = [self._clearance + BERTHS[0] * side, *(berth * side for berth in BERTHS[1:])]
        ways = (self._search(start, self._corners(berth), ends) for berth in berths)
        return next((way for way in ways if way is not None), None)

    def mended(self, way: Floats) -> Floats | None:
        """The way with a detour in place of each leg that is not allowed, or None."""
        parts = list(way[:, None])
        for leg in np.flatnonzero(~self.workspace.allows(way[:-1], way[1:])):
            if (detour := self.way(way[leg], way[leg + 1][None])) is None:
                return None
            parts[leg] = detour[:-1]
        return np.vstack(parts)

    @cached_property
    def _zones(self) -> BaseGeometry:
        return unary_union([Polygon(zone.vertices) for zone in self.workspace.zones])

    def _corners(self, berth: float) -> Floats:
        """The places at which a way may turn: `berth` metres off the corners of the polygons."""
        area = Polygon(self.workspace.area.vertices)
        offsets = (area, -berth), (area, berth), (self._zones, berth), (self.permitted, -berth)
        outlines = (
            shape.buffer(by, join_style=JOIN_STYLE.mitre, mitre_limit=2).simplify(berth / 2)
            for shape, by in offsets
        )
        parts = [part for outline in outlines for part in polygons(outline)]
        rings = [np.array(r.coords) for part in parts for r in (part.exterior, *part.interiors)]
        return np.unique(np.vstack(rings), axis=0)

    def _search(self, start: Floats, corners: Floats, ends: Floats) -> Floats | None:
        """A* on the visibility graph. A leg is checked only when it is the next to be taken."""
        nodes = np.vstack([start, corners, ends])
        to_go = cKDTree(ends).query(nodes)[0]
        ways: dict[int, list[int]] = {}
        queue = [(0.0, 0.0, 0, 0)]
        while queue:
            _, length, node, before = heapq.heappop(queue)
            if node in ways or not self.workspace.allows(nodes[before], nodes[node])[0]:
                continue
            ways[node] = [*ways.get(before, []), node]
            if node > len(corners):
                return np.asarray(nodes[ways[node]])
            lengths = length + np.linalg.norm(nodes - nodes[node], axis=1)
            for other, (whole, part) in enumerate(zip(lengths + to_go, lengths, strict=True)):
                if other not in ways:
                    heapq.heappush(queue, (whole, part, other, node))
        return None
