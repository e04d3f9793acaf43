"""slam_toolbox's pose graph, whose nodes have places but no times."""

from __future__ import annotations

from collections import deque

import numpy as np

from ssp_explorer.arrays import Floats, Ints
from ssp_explorer.sensing.trajectory import Poses

_SAME = 1e-3  # metres between a pose and the node that it was published for
_MOST_WAITING = 2000  # poses


class PoseGraph:
    """Dates the nodes by the pose that is published, with its scan's stamp, as each is added.

    A pose lies exactly on its node until the graph is next optimised. That is done only as a
    node is added, so the newest has not moved, and the others are counted back from it.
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
        top, (x, y) = int(ids.max()), points[ids.argmax()]
        if top < max(self._stamps, default=-1):  # SLAM has begun a new graph.
            self._stamps = {}
        dated = max(self._stamps, default=-1)
        new, waiting = top - dated, list(self._waiting)
        # How many of the waiting poses the graph holds. Later ones came after it was drawn.
        counts = [n for n, (_, at) in enumerate(waiting, 1) if abs(at - complex(x, y)) < _SAME]
        count = new if new in counts or (not counts and new == len(waiting)) else max([0, *counts])
        if new and count:
            stamps = [self._waiting.popleft()[0] for _ in range(count)][::-1]
            # If a pose was lost, the count is wrong, and the other nodes are better left undated.
            whole = count == new or dated < 0
            self._stamps.update(zip(range(top, dated, -1), stamps if whole else stamps[:1]))
