"""A NavigateToPose server for the simulated robot, which ends goals in the ways that Nav2 does."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.task import Future

from ssp_explorer.arrays import Floats
from ssp_explorer.sim import Simulator
from ssp_explorer.sim.nav2 import Nav2Model
from ssp_explorer.sim.world import Refusal

REFUSAL_CODES = {Refusal.OUTSIDE: 204, Refusal.NO_PATH: 208}  # those of Nav2's planner

_FEEDBACK_PERIOD = 0.1  # s


@dataclass
class _Goal:
    handle: Any
    started: float
    last_feedback: float = -np.inf
    ended: Any = field(default_factory=Future)


class SimulatedNav2:
    """Serves `navigate_to_pose`. Call `update` whenever the robot has moved.

    `locate` gives a goal's position and heading in the map frame, or None if its frame is unknown.
    """

    def __init__(
        self,
        node: Node,
        simulator: Simulator,
        locate: Callable[[PoseStamped], tuple[Floats, float] | None],
        recovery_time: float,
    ) -> None:
        self._node = node
        self._navigator = Nav2Model(simulator.world, simulator.robot, recovery_time)
        self._speed = simulator.robot.speed
        self._locate = locate
        self._active: _Goal | None = None
        self._awaiting_execution: dict[bytes, _Goal] = {}
        self._server = ActionServer(
            node,
            NavigateToPose,
            "navigate_to_pose",
            self._execute,
            handle_accepted_callback=self._accept,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def update(self, pose: PoseStamped) -> None:
        """Send feedback, and end the active goal if it is cancelled, reached or refused."""
        goal, now = self._active, self._now()
        if goal is None:
            return
        if goal.handle.is_cancel_requested:
            self._end(goal, goal.handle.canceled)
            return
        if now - goal.last_feedback >= _FEEDBACK_PERIOD:  # The first comes before the plan.
            goal.last_feedback = now
            remaining = self._navigator.remaining
            feedback = NavigateToPose.Feedback(
                current_pose=pose,
                navigation_time=Duration(seconds=now - goal.started).to_msg(),
                estimated_time_remaining=Duration(seconds=remaining / self._speed).to_msg(),
                number_of_recoveries=self._navigator.recoveries,
                distance_remaining=remaining,
            )
            goal.handle.publish_feedback(feedback)
        ending = self._navigator.update(now)
        if isinstance(ending, Refusal):
            self._end(goal, goal.handle.abort, REFUSAL_CODES[ending])
        elif ending:
            self._end(goal, goal.handle.succeed)

    def _accept(self, handle: Any) -> None:
        goal = self._awaiting_execution[bytes(handle.goal_id.uuid)] = _Goal(handle, self._now())
        handle.execute()
        if self._active and self._active.handle.is_cancel_requested:
            self._end(self._active, self._active.handle.canceled)
        previous, tree = self._active, handle.request.behavior_tree
        target = self._locate(handle.request.pose)
        if previous:
            possible = tree == previous.handle.request.behavior_tree
        else:
            possible = target is not None and (not tree or os.path.isfile(tree))
        if not possible:
            self._end(goal, handle.abort)
            return
        self._active = goal
        if previous:
            self._end(previous, previous.handle.abort)  # preempted: aborted, with no code
        if target is not None:  # Otherwise Nav2 drives on, and the new goal gets the old one's end.
            self._navigator.go(*target)

    async def _execute(self, handle: Any) -> Any:
        return await self._awaiting_execution.pop(bytes(handle.goal_id.uuid)).ended

    def _end(self, goal: _Goal, set_status: Callable[[], None], code: int = 0) -> None:
        if goal is self._active:
            self._active = None
            self._navigator.stop()
        result = NavigateToPose.Result()
        if hasattr(result, "error_code"):  # Humble's result is empty
            result.error_code = code  # Jazzy leaves the message empty
        set_status()
        goal.ended.set_result(result)

    def _now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds * 1e-9)
