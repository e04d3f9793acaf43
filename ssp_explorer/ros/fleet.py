"""The fleet's link: one topic that every robot of it publishes on and subscribes to."""

from __future__ import annotations

from array import array

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import UInt8MultiArray

from ssp_explorer.ros.endpoints import Mailbox, advertise

# The protocol repairs losses itself, and a reliable publisher could block on a peer out of range.
QOS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)


def topic_of(fleet: str) -> str:
    """It is absolute, so that robots in different namespaces meet there."""
    return f"/ssp_explorer/fleet/{fleet}"


class TopicLink:
    """A `Link` for the fleet of that name."""

    def __init__(self, node: Node, fleet: str) -> None:
        self.name: str = node.get_fully_qualified_name()
        self._received: list[bytes] = []
        self._publisher = advertise(node, UInt8MultiArray, topic_of(fleet), QOS)
        self._mailbox = Mailbox(node, UInt8MultiArray, topic_of(fleet), self._on_message, QOS)

    def send(self, data: bytes) -> None:
        """Publish one message."""
        self._publisher.publish(UInt8MultiArray(data=array("B", data)))

    def receive(self) -> list[bytes]:
        """The messages that have come since the last call."""
        self._mailbox.collect()
        received, self._received = self._received, []
        return received

    def _on_message(self, message: UInt8MultiArray) -> None:
        self._received.append(bytes(message.data))
