"""slam_toolbox's pose graph, whose nodes have places but no times."""

from __future__ import annotations

from collections import deque

import numpy as np

from ssp_explorer.arrays import Floats, Ints
from ssp_explorer.closure.track import as_complex
from ssp_explorer.sensing.trajectory import Poses

_SAME = 1e-3  # metres between a pose and the node that it was published for
_MOST_WAITING = 2000  # poses


class PoseGraph:
    """Dates the nodes by the pose that is published, with its scan's stamp, as each is added.

    A pose lies exactly on its node until the graph is next optimised. Nodes are numbered in
    order, so those that have moved since are counted back from one that has not.
    """

    def __init__(self) -> None:
        self._waiting: deque[tuple[float, complex]] = deque(maxlen=_MOST_WAITING)
        self._stamps: dict[int, float] = {}

    def add_pose(self, stamp: float, x: float, y: float) -> None:
        """Take the pose of the newest node."""
        self._waiting.append((stamp, complex(x, y)))

    def trajectory(self, ids: Ints, points: Floats) -> Poses:
        """Those of the graph's nodes, at (n, 2) points, whose times are known."""
        self._date(ids, points)
        stamps = np.array([self._stamps.get(node, np.nan) for node in ids.tolist()], dtype=float)
        dated = np.isfinite(stamps)
        self._stamps = dict(zip(ids[dated].tolist(), stamps[dated].tolist()))
        return Poses.level(stamps[dated], points[dated])

    def _date(self, ids: Ints, points: Floats) -> None:
        places, moved = as_complex(points), list[float]()
        newest = max(self._stamps, default=-1)
        for stamp, place in list(self._waiting):
            moved.append(stamp)
            matches = ids[np.abs(places - place) < _SAME]
            if (matches > newest).any():
                node = int(matches[matches > newest].min())
            elif len(matches) and ids.max() < newest:  # SLAM has begun a new graph.
                self._stamps, newest, node = {}, -1, int(matches.min())
            else:
                continue
            # If a pose was lost, the count is wrong, and those nodes are better left undated.
            whole = newest < 0 or node - newest == len(moved)
            self._stamps.update(zip(range(node, newest, -1), moved[::-1] if whole else [stamp]))
            for _ in moved:
                self._waiting.popleft()
            newest, moved = node, []
