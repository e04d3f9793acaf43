"""Publishers and subscriptions without rclpy's default handlers for incompatible peers.

The executor puts each handler in its wait set anew for every message, which is costly at sensor
rates. Use these where the quality of service matches every peer: a reliable, latched publisher or
a best-effort, volatile subscription, or where it was chosen to match the peer.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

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
    node: Node, kind: Any, topic: str, callback: Callable[[Any], None], qos: QoSProfile
) -> None:
    """Create a subscription."""
    events = SubscriptionEventCallbacks(use_default_callbacks=False)
    node.create_subscription(kind, topic, callback, qos, event_callbacks=events)
