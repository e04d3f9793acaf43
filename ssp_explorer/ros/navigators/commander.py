"""Sends goals through nav2_simple_commander's BasicNavigator, in a thread of its own.

BasicNavigator blocks and spins rclpy's global executor, so that thread is the only user of both.
It is asked only to `goToPose`: `waitUntilNav2Active` would publish `initialpose`, `cancelTask` can
wait for ever, and `getResult` cannot tell a failure from an operator's goal.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import rclpy
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose
from nav2_simple_commander.robot_navigator import BasicNavigator  # type: ignore
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.task import Future

from ssp_explorer.ros.navigators.nav2_link import goal_id_message

_SLICE = 0.1  # seconds that the thread waits before it looks whether it still should


class _AbandonedError(Exception):
    """Nobody waits for the answer any more."""


class _Unconfigured(Node):
    """Ignores the command line, whose `__node:=` would give both nodes one name.

    It has no use for a clock, and as it is seldom spun, it offers no parameter services.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        options.update(use_global_arguments=False, start_parameter_services=False)
        super().__init__(*arguments, **options)


class _Navigator(BasicNavigator, _Unconfigured):
    """The order of the bases passes options to Node that BasicNavigator does not take."""


class _Client(ActionClient):
    """Gives each goal our identity, and puts an end to `goToPose`'s two endless waits."""

    def __init__(self, node: Node, action: str) -> None:
        super().__init__(node, NavigateToPose, action)
        self.goal = b""
        self.abandoned = threading.Event()
        self._owner = node

    def wait_for_server(self, timeout_sec: float | None = None) -> bool:
        self._go_on()
        while not self.server_is_ready():
            self.abandoned.wait(_SLICE)
            self._go_on()
        return True

    def send_goal_async(self, goal: Any, *_: Any, **__: Any) -> Any:
        future = super().send_goal_async(goal, goal_uuid=goal_id_message(self.goal))
        try:
            while not future.done():
                self._go_on()
                rclpy.spin_until_future_complete(self._owner, future, timeout_sec=_SLICE)
        except _AbandonedError:
            future.cancel()
            raise
        # Our own node asks for the result. This one is not spun then, and would never hear it.
        future.result().get_result_async = Future
        return future

    def _go_on(self) -> None:
        if self.abandoned.is_set() or not (rclpy.ok() and threading.main_thread().is_alive()):
            raise _AbandonedError


class CommanderSender:
    """A `Sender` for `Nav2Navigator`. It adds a node named after ours, with `_commander`."""

    def __init__(self, node: Node, action: str) -> None:
        self._node = node
        name = f"{node.get_name()}_commander"
        self._navigator = _Navigator(node_name=name, namespace=node.get_namespace())
        self._navigator.nav_to_pose_client.destroy()
        self._client = self._navigator.nav_to_pose_client = _Client(self._navigator, action)
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="commander")
        self._abandoned = threading.Event()

    def ready(self) -> bool:
        """Whether BasicNavigator has discovered the server."""
        return bool(self._client.server_is_ready())

    def send(self, goal: bytes, pose: PoseStamped, on_answer: Callable[[bool], None]) -> None:
        """Have the thread send a goal."""
        self._abandoned.set()
        self._abandoned = threading.Event()
        self._thread.submit(self._go, goal, pose, on_answer, self._abandoned)

    def _go(
        self,
        goal: bytes,
        pose: PoseStamped,
        on_answer: Callable[[bool], None],
        abandoned: threading.Event,
    ) -> None:
        self._client.goal, self._client.abandoned = goal, abandoned
        try:
            # A bool up to Jazzy; from Kilted on, a RunningTask or None.
            accepted = bool(self._navigator.goToPose(pose))
        except _AbandonedError:
            return
        except Exception as error:  # Kilted raises AttributeError as it reports a rejection.
            if not rclpy.ok():
                return
            self._node.get_logger().warning(f"BasicNavigator.goToPose failed: {error!r}")
            accepted = False
        if executor := self._node.executor:
            executor.create_task(on_answer, accepted)
