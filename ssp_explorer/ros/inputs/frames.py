"""Transforms between frames. tf2_ros is loaded only once one is needed."""

from __future__ import annotations

import math
from collections import deque
from functools import partial
from itertools import chain, takewhile
from typing import Any

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.transforms import IDENTITY, Transform
from ssp_explorer.ros.endpoints import Mailbox
from ssp_explorer.ros.inputs.topics import CLOCK_ADVICE, SENSOR_QOS, seconds
from ssp_explorer.sensing.clock import jumped
from ssp_explorer.sensing.messages import frame_of, stamp_of

_STATIC = "tf_static"
_QOS = {
    "tf": SENSOR_QOS,
    _STATIC: QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL),
}
_REMEMBERED = 400  # stamps of each frame
_OTHER_CLOCK = 30.0  # seconds between a transform's stamp and its arrival


class TfFrames:
    """Looks up transforms without waiting for them.

    tf2_ros's own listener takes only /tf. This takes the namespace's tf, and /tf until that speaks.
    """

    def __init__(self, node: Node, global_frame: str, history: float) -> None:
        self.global_frame = global_frame.lstrip("/")
        self._node = node
        self._history = history
        self._tf2: Any = None
        self._buffer: Any = None
        self._import_error: ImportError | None = None
        self._own: set[str] = set()  # the topics that have been received in the namespace
        self._static: dict[str, Any] = {}
        self._parents: dict[str, str] = {}
        self._stamps: dict[str, deque[float]] = {}  # of each moving frame, rising
        self._other_clock = False
        self._mailboxes: list[Mailbox] = []

    def lookup(self, frame: str, stamp: float | None, into: str = "") -> Transform | None:
        """The transform from `frame` at `stamp` (None: the newest), or None if it is unknown.

        It leads into the global frame, unless `into` names another.
        """
        frame, into = frame.lstrip("/"), into.lstrip("/") or self.global_frame
        if frame in (into, ""):
            return IDENTITY
        if not self._listen():
            return None
        time = Time(nanoseconds=round(max(stamp or 0.0, 0.0) * 1e9))  # Zero asks for the newest.
        try:
            message = self._buffer.lookup_transform(into, frame, time)
        except self._tf2.TransformException:
            return None
        t, q = message.transform.translation, message.transform.rotation
        if not math.isfinite(t.x + t.y + t.z + q.x + q.y + q.z + q.w):
            return None
        return Transform((t.x, t.y, t.z), (q.x, q.y, q.z, q.w), stamp_of(message))

    def stamps(self, frame: str, after: float) -> Floats:
        """The times after `after`, rising, of the transforms between `frame` and the global one."""
        links = self._ancestry(frame.lstrip("/")) ^ self._ancestry(self.global_frame)
        newer = (
            takewhile(lambda stamp: stamp > after, reversed(self._stamps.get(link, ())))
            for link in links
        )
        return np.array(sorted(set(chain.from_iterable(newer))), dtype=float)

    def at(self, frame: str, times: Floats) -> tuple[Floats, Floats]:
        """The (n, 3) translations and (n, 4) quaternions into the global frame; NaN if unknown."""
        translations, rotations = np.full((len(times), 3), np.nan), np.full((len(times), 4), np.nan)
        newest = self.lookup(frame, None)
        for row, time in enumerate(times.tolist()):
            # In seconds, the newest stamp may have been rounded to just beyond the buffer's end.
            if found := newest if newest and newest.stamp == time else self.lookup(frame, time):
                translations[row], rotations[row] = found.translation, found.rotation
        return translations, rotations

    def update(self) -> None:
        """Take in the transforms that have arrived."""
        for mailbox in self._mailboxes:
            mailbox.collect()

    def clear(self) -> None:
        """Forget all but the static transforms, which nobody would send again."""
        self._stamps.clear()
        if self._tf2 is not None:
            self._buffer = self._tf2.Buffer(Duration(seconds=math.ceil(self._history)))
            for transform in self._static.values():
                self._buffer.set_transform_static(transform, _STATIC)

    def explain(self, frame: str, what: str = "poses") -> str:
        """Why `what` in `frame` are of no use, and what to do about it."""
        return (
            f"{what} are in frame '{frame}' and global_frame is '{self.global_frame}', but "
            f"{self.cause()}, or set global_frame to '{frame}'"
        )

    def cause(self) -> str:
        """Why a transform between two frames is missing."""
        if self._import_error:
            return f"tf2_ros cannot be imported ({self._import_error}); install it"
        if self._other_clock:
            return f"stamps on tf are far from this node's clock; {CLOCK_ADVICE}"
        return "tf has no recent transform between them; start localisation"

    def _ancestry(self, frame: str) -> set[str]:
        frames = set()
        while frame not in frames:
            frames.add(frame)
            frame = self._parents.get(frame, frame)
        return frames

    def _listen(self) -> bool:
        if self._tf2 is None and self._import_error is None:
            try:
                import tf2_ros
                from tf2_msgs.msg import TFMessage
            except ImportError as error:
                self._import_error = error
                return False
            self._tf2, node = tf2_ros, self._node
            self.clear()
            for topic, qos in _QOS.items():
                topics = {topic: partial(self._on_own, topic)}
                own, shared = (node.resolve_topic_name(name) for name in (topic, f"/{topic}"))
                if own != shared and not node.count_publishers(own):
                    topics[f"/{topic}"] = partial(self._on_shared, topic)
                self._mailboxes += [Mailbox(node, TFMessage, *item, qos) for item in topics.items()]
        return self._tf2 is not None

    def _on_own(self, topic: str, message: Any) -> None:
        if topic not in self._own:
            # What came from outside the namespace may be another robot's, under the same names.
            self._own.add(topic)
            if topic == _STATIC:
                self._static.clear()
            self.clear()
        self._take(topic, message)

    def _on_shared(self, topic: str, message: Any) -> None:
        if topic not in self._own:
            self._take(topic, message)

    def _take(self, topic: str, message: Any) -> None:
        now = seconds(self._node)
        for transform in message.transforms:
            child = transform.child_frame_id.lstrip("/")
            self._parents[child] = frame_of(transform)
            if topic == _STATIC:
                self._static[child] = transform
                self._buffer.set_transform_static(transform, topic)
                continue
            stamp = stamp_of(transform) or 0.0
            self._other_clock = abs(stamp - now) > _OTHER_CLOCK
            stamps = self._stamps.get(child)
            if stamps and jumped(stamp - stamps[-1]):
                self.clear()
            if child not in self._stamps:
                self._stamps[child] = deque([stamp], maxlen=_REMEMBERED)
            elif stamps and stamp > stamps[-1]:
                stamps.append(stamp)
            self._buffer.set_transform(transform, topic)
