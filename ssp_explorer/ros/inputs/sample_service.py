"""The std_srvs/Trigger service that makes a sensor take a spot sample."""

from __future__ import annotations

from concurrent.futures import Future
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger


class TriggerService:
    """A mission's `SampleService`."""

    def __init__(self, node: Node, name: str) -> None:
        self._client = node.create_client(Trigger, name)
        self.name: str = node.resolve_service_name(name)
        self._pending: Any = None

    def ready(self) -> bool:
        """Whether anything serves it."""
        return bool(self._client.service_is_ready())

    def call(self) -> Future[str | None]:
        """Ask for a sample, in place of any earlier request. The answer is why it failed, if so."""
        if self._pending is not None:
            self._client.remove_pending_request(self._pending)
        answer: Future[str | None] = Future()
        self._pending = self._client.call_async(Trigger.Request())
        self._pending.add_done_callback(lambda call: answer.set_result(self._failure(call)))
        return answer

    def _failure(self, call: Any) -> str | None:
        response = call.result()
        if response.success:
            return None
        return f"{self.name} failed" + (f" ({response.message})" if response.message else "")
