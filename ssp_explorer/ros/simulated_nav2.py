"""A NavigateToPose server for the simulated robot, which ends goals in the ways that Nav2 does."""

from __future__ import annotations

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
from ssp_explorer.sim.world import Refusal

# The error codes of Nav2's planner.
TF_ERROR = 202
REFUSAL_CODES = {Refusal.OUTSIDE: 204, Refusal.OCCUPIED: 206, Refusal.NO_PATH: 208}

_FEEDBACK_PERIOD = 0.1  # s


@dataclass
class _Goal:
    handle: Any
    started: float
    last_feedback: float = -np.inf
    ended: Any = field(default_factory=Future)


class SimulatedNav2:
    """Serves `navigate_to_pose`. Call `update` whenever the robot has moved.

    `locate` gives a goal's position in the map frame, or None if its frame is unknown.
    """

    def __init__(
        self,
        node: Node,
        simulator: Simulator,
        locate: Callable[[PoseStamped], Floats | None],
    ) -> None:
        self._node = node
        self._world, self._robot = simulator.world, simulator.robot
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
        """End the active goal if it is cancelled or reached, and otherwise send feedback."""
        goal = self._active
        if goal is None:
            return
        if goal.handle.is_cancel_requested:
            self._end(goal, goal.handle.canceled)
        elif not self._robot.remaining:
            self._end(goal, goal.handle.succeed)
        elif (now := self._now()) - goal.last_feedback >= _FEEDBACK_PERIOD:
            goal.last_feedback = now
            time_left = self._robot.remaining / self._robot.speed
            feedback = NavigateToPose.Feedback(
                current_pose=pose,
                navigation_time=Duration(seconds=now - goal.started).to_msg(),
                estimated_time_remaining=Duration(seconds=time_left).to_msg(),
                distance_remaining=self._robot.remaining,
            )
            goal.handle.publish_feedback(feedback)

    def _accept(self, handle: Any) -> None:
        goal = self._awaiting_execution[bytes(handle.goal_id.uuid)] = _Goal(handle, self._now())
        handle.execute()
        if (previous := self._active) is not None:
            if previous.handle.is_cancel_requested:
                self._end(previous, previous.handle.canceled)
            elif previous.handle.request.behavior_tree == handle.request.behavior_tree:
                self._end(previous, previous.handle.abort)  # preempted: aborted, with no code
            else:
                self._end(goal, handle.abort)  # Nav2 cannot change trees while it drives
                return

        target = self._locate(handle.request.pose)
        if target is None:
            frame = handle.request.pose.header.frame_id
            self._end(goal, handle.abort, TF_ERROR, f"no transform from '{frame}'")
        elif isinstance(way := self._world.way(self._robot.position, target), Refusal):
            self._end(goal, handle.abort, REFUSAL_CODES[way], way.value)
        else:
            self._active = goal
            self._robot.follow(way[1:])

    async def _execute(self, handle: Any) -> Any:
        return await self._awaiting_execution.pop(bytes(handle.goal_id.uuid)).ended

    def _end(
        self, goal: _Goal, set_status: Callable[[], None], code: int = 0, why: str = ""
    ) -> None:
        if goal is self._active:
            self._active = None
            self._robot.stop()
        result = NavigateToPose.Result()
        if hasattr(result, "error_code"):  # Humble's result is empty
            result.error_code, result.error_msg = code, why
        set_status()
        goal.ended.set_result(result)

    def _now(self) -> float:
        return float(self._node.get_clock().now().nanoseconds * 1e-9)
