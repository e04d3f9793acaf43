"""A short curve to one of several poses: a Dubins path, or else a hybrid A* search."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.planning import routes
from ssp_explorer.planning.curves import WORDS, Curves, dubins
from ssp_explorer.planning.leeway import Leeway

ROUNDS, BATCH = 60, 24  # of the search, at most, and the poses that each takes further
TURNS = np.pi / 8 * np.array([0, 0, 1, -1, 2, -2, 4, -4, 8, -8])  # radians, of the moves
STRIDES = 1 / 40, 1 / 10  # sides, of the two moves that go straight
CELL, HEADINGS = 1 / 70, 16  # sides, and parts of a circle, within which poses count as one
GREED = 1.5  # the weight of the distance to go
POSTS = 200  # places along the way
SHOTS = 3  # Dubins paths that are tried to each end


@dataclass(frozen=True)
class Target:
    """(n, 3) poses at which a curve may end, and what each would cost after that.

    `penalty` adds a cost for (m, k, 3) curves, given which end each has.
    """

    ends: Floats
    onward: Floats
    penalty: Callable[[Floats, Ints], Floats | float] = lambda curves, which: 0.0


@dataclass(frozen=True, order=True)
class _Node:
    rank: float
    cost: float = field(compare=False)
    pose: Floats = field(compare=False)
    start: Floats = field(compare=False)
    pieces: Floats = field(compare=False)  # (p, 2) curvatures and lengths, from the start


class CurveSearch:
    """Searches from any of (n, 3) `starts`, along the (k, 2) corners of a `way`.

    A radian costs as much as `turning` metres.
    """

    def __init__(self, leeway: Leeway, starts: Floats, way: Floats, turning: float) -> None:
        self._leeway, self._way, self._turning = leeway, way, turning
        self._reached = [_Node(0.0, 0.0, pose, pose, np.empty((0, 2))) for pose in starts]
        self._queue, self._seen = list(self._reached), set[tuple[int, ...]]()

    def to(self, target: Callable[[Floats], Target]) -> tuple[Floats, int] | None:
        """The (k, 3) poses of a curve to the target, as seen from some poses, and which end."""
        for _ in range(ROUNDS):
            nodes = [heapq.heappop(self._queue) for _ in range(min(BATCH, len(self._queue)))]
            if not nodes:
                break
            if found := self._finish(nodes, target(np.array([node.pose for node in nodes]))):
                return found
            self._expand(nodes)
        return None

    def nearest(self, usable: Callable[[Floats], Bools]) -> Floats | None:
        """The curve to the reached pose nearest to the way's end, of those that are `usable`."""
        poses = np.array([node.pose for node in self._reached])
        order = np.argsort(self._to_go(poses) + [node.cost / 10 for node in self._reached])
        for rows in np.array_split(order, len(order) // (4 * BATCH) + 1):
            for node in (self._reached[row] for row in rows[usable(poses[rows])]):
                if node.cost and (curve := self._curve(node.start, node.pieces)) is not None:
                    return curve
        return None

    def _finish(self, nodes: list[_Node], target: Target) -> tuple[Floats, int] | None:
        """The best of the Dubins paths from the nodes to the target, if one is allowed."""
        leeway, poses = self._leeway, np.array([node.pose for node in nodes])
        ends = len(target.ends)
        shots = dubins(np.tile(poses, (ends, 1)), target.ends.repeat(len(nodes), 0), leeway.radius)
        costs = shots.costs(self._turning).reshape(ends, len(nodes), len(WORDS))
        costs += target.onward[:, None, None] + np.array([node.cost for node in nodes])[:, None]
        # A path that has to cross a wall looks cheap, so far nodes pay for the way round.
        straight = np.linalg.norm(poses[:, :2] - self._way[-1], axis=1)
        costs += GREED * (self._to_go(poses) - straight)[:, None]
        best = np.argsort(costs.reshape(ends, -1), axis=1)[:, :SHOTS]
        rows = (best + np.arange(ends)[:, None] * costs[0].size).ravel()
        rows = rows[np.argsort(costs.ravel()[rows])[: 2 * BATCH]]
        curves = leeway.poses(shots[rows])
        clear = leeway.clear(curves)
        rows, (which, origins, _) = rows[clear], np.unravel_index(rows[clear], costs.shape)
        for best in np.argsort(costs.ravel()[rows] + target.penalty(curves[clear], which))[:SHOTS]:
            node, end = nodes[origins[best]], int(which[best])
            pieces = np.vstack([node.pieces, _pieces(shots, rows[best])])
            if (curve := self._curve(node.start, pieces, target.ends[end])) is not None:
                return curve, end
        return None

    def _expand(self, nodes: list[_Node]) -> None:
        """Queue the poses that one move leads to, from each node."""
        radius, side = self._leeway.radius, self._leeway.ground.side
        arcs = radius * np.abs(TURNS)
        lines = (STRIDES[0] * side - arcs).clip(0)
        lines[1] = STRIDES[1] * side
        moves = Curves(
            np.array([node.pose for node in nodes]).repeat(len(TURNS), axis=0),
            np.tile(np.column_stack([np.sign(TURNS) / radius, 0 * TURNS]), (len(nodes), 1)),
            np.tile(np.column_stack([arcs, lines]), (len(nodes), 1)),
        )
        self._add([node for node in nodes for _ in TURNS], moves)
        if len(self._way) > 2:  # Its corners lead through gaps that the moves would miss.
            steps = np.diff(self._way, axis=0) @ np.array([1, 1j])
            steps = np.exp(1j * np.angle(steps))
            corners = np.column_stack([self._way[1:-1], np.angle(steps[1:] + steps[:-1])])
            shots = dubins(np.tile(nodes[0].pose, (len(corners), 1)), corners, radius)
            best = shots.costs(0.0).reshape(-1, len(WORDS)).argmin(axis=1)
            self._add([nodes[0]] * len(best), shots[best + len(WORDS) * np.arange(len(best))])

    def _add(self, parents: list[_Node], moves: Curves) -> None:
        curves = self._leeway.poses(moves)
        rows = np.flatnonzero(self._leeway.clear(curves))
        if not len(rows):
            return
        poses, costs = curves[rows, -1], moves.costs(self._turning)
        cells = np.round(poses / [*[CELL * self._leeway.ground.side] * 2, 2 * np.pi / HEADINGS])
        cells[:, 2] %= HEADINGS
        for row, pose, cell, to_go in zip(rows, poses, cells.tolist(), self._to_go(poses)):
            if tuple(cell) not in self._seen:
                self._seen.add(tuple(cell))
                parent = parents[row]
                cost = parent.cost + costs[row]
                pieces = np.vstack([parent.pieces, _pieces(moves, int(row))])
                self._reached.append(_Node(cost + GREED * to_go, cost, pose, parent.start, pieces))
                heapq.heappush(self._queue, self._reached[-1])

    def _to_go(self, poses: Floats) -> Floats:
        """How far each pose is from the way's end."""
        ground, points = self._leeway.ground, poses[:, :2]
        # Off the passable ground, only the way itself shows how to get on.
        posts = np.linspace(0, routes.length_of(self._way), POSTS)
        gaps, nearest = cKDTree(routes.points_at(self._way, posts)).query(points)
        distances, on = gaps + posts[-1] - posts[nearest], ground.passable(points)
        if on.any():
            distances[on] = ground.distances(self._way[-1:], points[on])[0]
        return np.asarray(distances)

    def _curve(self, start: Floats, pieces: Floats, end: Floats | None = None) -> Floats | None:
        """The poses along the pieces, if that is allowed. They end exactly at `end`, if given."""
        poses = self._leeway.poses(Curves(start[None], *pieces.T[:, None]))[0]
        poses[-1, :2] = poses[-1, :2] if end is None else end[:2]
        return poses if self._leeway.allows(poses) else None


def _pieces(curves: Curves, row: int) -> Floats:
    return np.column_stack([curves.curvatures[row], curves.lengths[row]])
