"""Transforms into the global frame. tf2_ros is loaded only once an input is in another frame."""

from __future__ import annotations

import math
from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from ssp_explorer.mission.fields import stamp_of
from ssp_explorer.mission.locator import Transform

_IDENTITY = Transform()


class TfFrames:
    """Looks up transforms without waiting for them."""

    def __init__(self, node: Node, global_frame: str) -> None:
        self._node = node
        self._global_frame = global_frame.lstrip("/")
        self._tf2: Any = None
        self._buffer: Any = None
        self._listener: Any = None
        self._import_error: ImportError | None = None

    def lookup(self, frame: str, stamp: float | None) -> Transform | None:
        """The transform from `frame` at `stamp` (None: the newest), or None if it is unknown."""
        frame = frame.lstrip("/")
        if frame in (self._global_frame, ""):
            return _IDENTITY
        if not self._listen():
            return None
        time = Time(nanoseconds=round(max(stamp or 0.0, 0.0) * 1e9))  # Zero asks for the newest.
        try:
            message = self._buffer.lookup_transform(self._global_frame, frame, time)
        except self._tf2.TransformException:
            return None
        t, q = message.transform.translation, message.transform.rotation
        if not math.isfinite(t.x + t.y + t.z + q.x + q.y + q.z + q.w):
            return None
        return Transform((t.x, t.y, t.z), (q.x, q.y, q.z, q.w), stamp_of(message))

    def explain(self, frame: str, what: str = "poses") -> str:
        """Why `what` in `frame` are of no use, and what to do about it."""
        cause = (
            f"tf2_ros cannot be imported ({self._import_error}); install it"
            if self._import_error
            else "tf has no recent transform between them; start localisation"
        )
        return (
            f"{what} are in frame '{frame}' and global_frame is '{self._global_frame}', but "
            f"{cause}, or set global_frame to '{frame}'"
        )

    def _listen(self) -> bool:
        if self._buffer is None and self._import_error is None:
            try:
                import tf2_ros
            except ImportError as error:
                self._import_error = error
            else:
                self._tf2, self._buffer = tf2_ros, tf2_ros.Buffer()
                self._listener = tf2_ros.TransformListener(self._buffer, self._node)
        return self._buffer is not None
