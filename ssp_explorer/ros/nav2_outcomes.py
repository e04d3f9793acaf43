"""What the end of a NavigateToPose goal means for the mission."""

from __future__ import annotations

from action_msgs.msg import GoalStatus

from ssp_explorer.mission.ports import Status

# Nav2 gives codes from Jazzy on. Any other, such as a planner's timeout, may have either cause.
_ERROR_CODES = {
    1: Status.FAULT,  # GOAL_REJECTED, by one of Nav2's own servers
    2: Status.FAULT,  # SEND_GOAL_FAILURE
    101: Status.FAULT,  # FollowPath.INVALID_CONTROLLER
    102: Status.FAULT,  # FollowPath.TF_ERROR
    105: Status.UNREACHABLE,  # FollowPath.FAILED_TO_MAKE_PROGRESS
    107: Status.FAULT,  # FollowPath.CONTROLLER_TIMED_OUT
    108: Status.FAULT,  # FollowPath.TIMEOUT
    201: Status.FAULT,  # ComputePathToPose.INVALID_PLANNER
    202: Status.FAULT,  # ComputePathToPose.TF_ERROR
    203: Status.FAULT,  # ComputePathToPose.START_OUTSIDE_MAP
    204: Status.UNREACHABLE,  # ComputePathToPose.GOAL_OUTSIDE_MAP
    205: Status.FAULT,  # ComputePathToPose.START_OCCUPIED
    206: Status.UNREACHABLE,  # ComputePathToPose.GOAL_OCCUPIED
    208: Status.UNREACHABLE,  # ComputePathToPose.NO_VALID_PATH
    702: Status.FAULT,  # Spin.TF_ERROR
    712: Status.FAULT,  # BackUp.TF_ERROR
    9001: Status.FAULT,  # NavigateToPose.FAILED_TO_LOAD_BEHAVIOR_TREE
    9002: Status.FAULT,  # NavigateToPose.TF_ERROR
    9003: Status.FAULT,  # NavigateToPose.TIMEOUT
}
_ENDINGS = {
    GoalStatus.STATUS_SUCCEEDED: Status.SUCCEEDED,
    GoalStatus.STATUS_CANCELED: Status.CANCELED,
}


def error_code(result: object) -> int:
    """Nav2's code for a failure, or 0 if it gave none, as Humble never does."""
    return int(getattr(result, "error_code", 0))


def outcome(status: int, result: object) -> Status:
    """The meaning of a goal's last status and its result."""
    if status == GoalStatus.STATUS_ABORTED:
        return _ERROR_CODES.get(error_code(result), Status.ABORTED)
    return _ENDINGS.get(status, Status.FAULT)
