"""Publishers and subscriptions without rclpy's default handlers for incompatible peers.

The executor puts each handler in its wait set anew for every message, which is costly at sensor
rates. Use these where the quality of service matches every peer: a reliable, latched publisher or
a best-effort, volatile subscription, or where it was chosen to match the peer.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup, ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks


def advertise(node: Node, kind: Any, topic: str, qos: QoSProfile) -> Any:
    """Create a publisher."""
    events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(kind, topic, qos, event_callbacks=events)


def subscribe(
    node: Node,
    kind: Any,
    topic: str,
    callback: Callable[[Any], None],
    qos: QoSProfile,
    group: CallbackGroup | None = None,
) -> Any:
    """Create a subscription."""
    events = SubscriptionEventCallbacks(use_default_callbacks=False)
    return node.create_subscription(
        kind, topic, callback, qos, callback_group=group, event_callbacks=events
    )


class Mailbox(ReentrantCallbackGroup):
    """A subscription whose messages wait until they are collected, unless it is `prompt`.

    Waking the executor costs ten times what a message does, so fast topics should not wake it.
    During a callback, `age` is the seconds that the message waited, if the middleware tells.
    """

    def __init__(
        self, node: Node, kind: Any, topic: str, callback: Callable[[Any], None], qos: QoSProfile
    ) -> None:
        super().__init__()
        self.prompt = False
        self.age: float | None = None
        self._dated = False  # whether the middleware records when a message arrives
        self._callback, self._depth = callback, qos.depth
        self._subscription = subscribe(node, kind, topic, self._on_message, qos, self)

    def can_execute(self, entity: Any) -> bool:
        """The executor leaves out of its wait set what cannot be executed."""
        return self.prompt

    def collect(self) -> None:
        """Call back with each message that is waiting."""
        handle, kind = self._subscription.handle, self._subscription.msg_type
        now = time.time_ns()
        with handle:
            for _ in range(self._depth):
                if (taken := handle.take_message(kind, False)) is None:
                    break
                message, info = taken
                # Some middlewares give zero for this, and some the time at which it is taken.
                received = info["received_timestamp"]
                self._dated |= 0 < received < now
                self.age = max(time.time_ns() - received, 0) * 1e-9 if self._dated else None
                self._callback(message)

    def _on_message(self, message: Any) -> None:
        self.age = None
        self._callback(message)
        self.collect()
