"""A subscription to a topic of whatever type, and the time at which its messages arrive."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Collection
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from ssp_explorer.ros.endpoints import Mailbox
from ssp_explorer.sensing.messages import stamp_of

# Best effort matches every publisher. The depth rides out a busy moment at 1 kHz.
SENSOR_QOS = QoSProfile(depth=400, reliability=ReliabilityPolicy.BEST_EFFORT)
CLOCK_ADVICE = "check use_sim_time and clock synchronisation"


def seconds(node: Node) -> float:
    """The time on the node's clock."""
    return float(node.get_clock().now().nanoseconds * 1e-9)


def load_type(name: str) -> Any:
    """The class of an interface such as std_msgs/msg/Float64, or None if it is not installed."""
    module, _, attribute = name.replace("/", ".").rpartition(".")
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, ValueError):
        return None


class Topic:
    """Calls back with each message and the time of its arrival. `accepted` may limit the types."""

    def __init__(
        self,
        node: Node,
        name: str,
        clock: Callable[[], float],
        callback: Callable[[float, Any], None],
        accepted: Collection[str] = (),
    ) -> None:
        self.name: str = node.resolve_topic_name(name)
        self.type_name = ""
        self.error: str | None = None  # why the topic cannot be read at all
        self.last_received = -math.inf
        self._node, self._relative = node, name
        self._mailbox: Mailbox | None = None
        self._clock, self._callback, self._accepted = clock, callback, accepted

    def update(self) -> None:
        """Take in what has arrived, or subscribe if there is a publisher by now."""
        if self._mailbox:
            self._mailbox.collect()
            return
        self.error = None
        for publisher in self._node.get_publishers_info_by_topic(self.name):
            found = f"{self.name} has type {publisher.topic_type}"
            if self._accepted and publisher.topic_type not in self._accepted:
                self.error = f"{found}: expected one of {', '.join(self._accepted)}"
            elif (kind := load_type(publisher.topic_type)) is None:
                self.error = f"{found}, which is not installed: source its workspace"
            else:
                self.type_name, self.error = publisher.topic_type, None
                self._mailbox = Mailbox(
                    self._node, kind, self._relative, self._on_message, SENSOR_QOS
                )
                self._mailbox.prompt = self._simulated
                return

    def silence(self, now: float, timeout: float) -> str | None:
        """Say so if nothing has been received for `timeout` seconds."""
        if now - self.last_received <= timeout:
            return None
        unpublished = "" if self.type_name else ": it has no publisher"
        return self.error or f"{self.name} is silent{unpublished}"

    @property
    def _simulated(self) -> bool:
        return bool(self._node.get_clock().ros_time_is_active)

    def _on_message(self, message: Any) -> None:
        assert self._mailbox
        arrival = self.last_received = self._clock()
        # Without a stamp, only its arrival tells when a message is from. If the middleware does
        # not record that on the node's clock, then the executor must be woken to see it.
        unstamped, age = stamp_of(message) is None, self._mailbox.age
        self._mailbox.prompt = unstamped and (age is None or self._simulated)
        if unstamped and age and not self._mailbox.prompt:
            arrival -= age
        self._callback(arrival, message)
