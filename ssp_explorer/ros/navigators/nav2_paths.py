"""The path that Nav2's planner has published for our goal."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable

import numpy as np
from nav_msgs.msg import Path
from rclpy.node import Node

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.transforms import Frames
from ssp_explorer.mission.navigator import Route

_DEPTH = 5  # Like the planner's publisher, it is reliable and volatile: some trees plan only once.
_PLANNER_TOLERANCE = 0.5  # metres from the goal at which a path may end, with stock parameters


def decode_path(serialised: bytes) -> tuple[str, Floats]:
    """The frame and the (k, 3) positions of a `nav_msgs/Path` in CDR.

    rclpy would build seven objects for each pose, and a path has a pose for each costmap cell.
    """
    order = "<" if serialised[1] & 1 else ">"
    count, position = struct.Struct(f"{order}I").unpack_from, struct.Struct(f"{order}3d")
    data = serialised[4:]  # Each number is aligned to its own size, counted from here.

    def after_header(start: int, alignment: int) -> int:
        end: int = start + 12 + count(data, start + 8)[0]  # a stamp, and a string with its length
        return end + -end % alignment

    frame = data[12 : 12 + count(data, 8)[0]].rstrip(b"\0").decode()
    offset = after_header(0, 4)
    poses, offset, positions = count(data, offset)[0], offset + 4, []
    for _ in range(poses):
        offset = after_header(offset, 8)
        positions.append(position.unpack_from(data, offset))
        offset += 7 * 8  # the position and the orientation
    return frame, np.array(positions, dtype=float).reshape(-1, 3)


class PlannedPath:
    """Listens to `topic`, and calls `wake` when a path has come while one is expected.

    A path does not name its goal, and an earlier goal's may still be on its way. Anyone may also
    ask the planner for one. So ours is told by when it arrives and where it ends.
    """

    def __init__(self, node: Node, topic: str, frames: Frames, wake: Callable[[], None]) -> None:
        self._frames, self._wake = frames, wake
        self._route: Route | None = None
        self._earlier: Route | None = None
        self._unplaced: tuple[str, Floats] | None = None  # waits for its frame's transform
        self._path: Floats | None = None
        node.create_subscription(Path, topic, self._on_path, _DEPTH, raw=True)

    def expect(self, route: Route | None) -> None:
        """Forget the path, and take those to `goal` from now on."""
        self._earlier, self._route = self._route or self._earlier, route
        self._unplaced = self._path = None

    def latest(self) -> Floats | None:
        """The newest (k, 2) path to the goal, in the global frame."""
        self._place()
        return self._path

    def _on_path(self, serialised: bytes) -> None:
        if self._route:
            frame, positions = decode_path(serialised)
            if len(positions := positions[np.isfinite(positions).all(axis=1)]):
                self._unplaced = frame, positions
                self._place()
                self._wake()

    def _place(self) -> None:
        if not (self._route and self._unplaced):
            return
        frame, positions = self._unplaced
        if transform := self._frames.lookup(frame, None):
            self._unplaced = None
            path = np.array([transform.apply(position) for position in positions.tolist()])
            if self._leads_to(self._route, path):
                self._path = path

    def _leads_to(self, route: Route, path: Floats) -> bool:
        """A planner with a wide tolerance may end well short, so most of the way is enough."""
        miss = math.dist(path[-1], route.goal)
        if miss <= max(route.tolerance, _PLANNER_TOLERANCE):
            return True
        stale = self._earlier is not None and math.dist(path[-1], self._earlier.goal) < miss
        return not stale and miss <= math.dist(path[0], route.goal) / 2
