"""Areas and zones that are clicked in a viewer, on `~/area_point` and `~/zone_point`."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile

from ssp_explorer.geometry.area import Area
from ssp_explorer.mission.sketch import Sketch
from ssp_explorer.ros.endpoints import Mailbox
from ssp_explorer.ros.inputs.frames import TfFrames
from ssp_explorer.sensing.messages import frame_of

_QOS = QoSProfile(depth=100)  # reliable, as a lost click would make another shape
_TRANSFORM_WITHIN = 3.0  # seconds; the first click in another frame is what starts tf
_SHOWN_FOR = 15.0  # seconds for which a refusal stays on show


class Drawing:
    """Gives each closed shape to `on_area` or `on_zone`, which refuse it with a `ValueError`."""

    def __init__(
        self,
        node: Node,
        frames: TfFrames,
        on_area: Callable[[Area], None],
        on_zone: Callable[[Area], None],
    ) -> None:
        self._takers = {"area": on_area, "zone": on_zone}
        self.sketches = {kind: Sketch() for kind in self._takers}
        self._frames, self._logger = frames, node.get_logger()
        self._clicks: deque[tuple[str, PointStamped, float]] = deque()  # with their arrivals
        self._refusal, self._refused_at = "", 0.0
        self._mailboxes = [
            Mailbox(node, PointStamped, f"~/{kind}_point", partial(self._on_click, kind), _QOS)
            for kind in self._takers
        ]

    @property
    def refusal(self) -> str:
        """Why a click or a shape has just been refused, if one has."""
        return self._refusal if time.monotonic() - self._refused_at < _SHOWN_FOR else ""

    def update(self) -> None:
        """Take in the clicks, in their order. Their stamps may be of another clock."""
        for mailbox in self._mailboxes:
            mailbox.collect()
        while self._clicks:
            kind, click, arrived = self._clicks[0]
            transform = self._frames.lookup(frame := frame_of(click), None)
            if transform is None and time.monotonic() - arrived < _TRANSFORM_WITHIN:
                return
            self._clicks.popleft()
            if transform is None:
                self._refuse(self._frames.explain(frame, "clicks"))
                continue
            try:
                place = transform.apply((click.point.x, click.point.y, click.point.z))
                if shape := self.sketches[kind].click(place):
                    self._takers[kind](shape)
                    self._logger.info(f"the drawn {kind} is {shape.vertices.ravel().tolist()}")
                    self._refusal = ""
            except ValueError as error:
                self._refuse(f"the drawn {kind} is refused: {error}")

    def discard(self) -> str:
        """Abandon the shapes that are not closed yet, and say what was dropped."""
        count = sum(len(sketch.corners) for sketch in self.sketches.values())
        self.sketches, self._refusal = {kind: Sketch() for kind in self._takers}, ""
        self._clicks.clear()
        return f"corners dropped: {count}"

    def _on_click(self, kind: str, click: PointStamped) -> None:
        self._clicks.append((kind, click, time.monotonic()))

    def _refuse(self, reason: str) -> None:
        self._refusal, self._refused_at = reason, time.monotonic()
        self._logger.warning(reason)
