"""The asynchronous NavigateToPose client."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionClient
from rclpy.node import Node

from ssp_explorer.mission.ports import Goal, Status
from ssp_explorer.mission.poses import Point
from ssp_explorer.ros.outputs import WaypointTopic
from ssp_explorer.ros.poses import pose_message

_ACTION = "navigate_to_pose"

# Nav2 gives these from Jazzy on. Humble's result has no error code.
_ERROR_CODES = {
    102: Status.FAULT,  # FollowPath.TF_ERROR
    105: Status.UNREACHABLE,  # FollowPath.FAILED_TO_MAKE_PROGRESS
    202: Status.FAULT,  # ComputePathToPose.TF_ERROR
    203: Status.FAULT,  # ComputePathToPose.START_OUTSIDE_MAP
    204: Status.UNREACHABLE,  # ComputePathToPose.GOAL_OUTSIDE_MAP
    205: Status.FAULT,  # ComputePathToPose.START_OCCUPIED
    206: Status.UNREACHABLE,  # ComputePathToPose.GOAL_OCCUPIED
    208: Status.UNREACHABLE,  # ComputePathToPose.NO_VALID_PATH
    9002: Status.FAULT,  # NavigateToPose.TF_ERROR
}
_ENDINGS = {
    GoalStatus.STATUS_SUCCEEDED: Status.SUCCEEDED,
    GoalStatus.STATUS_CANCELED: Status.CANCELED,
}


class _Attempt:
    """One goal's life. Each has its own status, so a late answer cannot touch a newer goal."""

    def __init__(self, response: Any, wake: Callable[[], None]) -> None:
        self.status = Status.PENDING
        self._wake = wake
        self._handle: Any = None
        self._withdrawn = False
        self._cancellation: Any = None
        response.add_done_callback(self._on_response)

    @property
    def settled(self) -> bool:
        """Whether the goal has ended, or the server has answered its cancellation."""
        ended = self.status not in (Status.PENDING, Status.ACTIVE)
        return ended or (self._cancellation is not None and self._cancellation.done())

    def cancel(self) -> None:
        """Cancel the goal now, or as soon as the server accepts it."""
        self._withdrawn = True
        if self.status is Status.ACTIVE and self._cancellation is None:
            self._cancellation = self._handle.cancel_goal_async()

    def _on_response(self, future: Any) -> None:
        self._handle = future.result()
        if self._handle.accepted:
            self.status = Status.ACTIVE
            self._handle.get_result_async().add_done_callback(self._on_result)
            if self._withdrawn:
                self.cancel()
        else:
            self.status = Status.REJECTED
            self._wake()

    def _on_result(self, future: Any) -> None:
        answer = future.result()
        if answer.status == GoalStatus.STATUS_ABORTED:
            self.status = _ERROR_CODES.get(getattr(answer.result, "error_code", 0), Status.ABORTED)
        else:
            self.status = _ENDINGS.get(answer.status, Status.FAULT)
        self._wake()


class Nav2Navigator:
    """Sends goals to Nav2, and shows them on the waypoint topic."""

    drives = True

    def __init__(
        self, node: Node, frame: str, waypoint: WaypointTopic, wake: Callable[[], None]
    ) -> None:
        # Resolving the name here lets a plain remapping of it work on every distro.
        self._name = node.resolve_topic_name(_ACTION)
        self._client = ActionClient(node, NavigateToPose, self._name)
        self._frame = frame
        self._waypoint = waypoint
        self._wake = wake
        self._attempt: _Attempt | None = None

    def problem(self) -> str | None:
        """A goal needs a server."""
        return None if self._client.server_is_ready() else f"no action server at {self._name}"

    def taken_over(self) -> bool:
        """Whether the server pursues someone else's goal."""
        return False

    def remaining(self) -> float | None:
        """Metres of path to the last goal."""
        return None

    def send(self, goal: Goal) -> None:
        """Send `goal` without waiting for the answer."""
        self._waypoint.publish(goal.point, goal.heading)
        request = NavigateToPose.Goal(pose=pose_message(self._frame, goal.point, goal.heading))
        self._attempt = _Attempt(self._client.send_goal_async(request), self._wake)

    def poll(self, position: Point) -> Status:
        """What the server last said of the last goal."""
        return self._attempt.status if self._attempt else Status.PENDING

    def cancel(self, stop_at: Point | None) -> None:
        """Ask the server to cancel the last goal."""
        if self._attempt:
            self._attempt.cancel()

    def settled(self) -> bool:
        """Whether the server no longer pursues the last goal."""
        return self._attempt is None or self._attempt.settled
