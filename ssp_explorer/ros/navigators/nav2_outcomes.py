"""What the end of a NavigateToPose goal means for the mission."""

from __future__ import annotations

from action_msgs.msg import GoalStatus as ActionStatus

from ssp_explorer.mission.navigator import GoalStatus

# Nav2 gives codes from Jazzy on. Any other, such as a planner's timeout, may have either cause.
_ERROR_CODES = {
    1: GoalStatus.FAULT,  # GOAL_REJECTED, by one of Nav2's own servers
    2: GoalStatus.FAULT,  # SEND_GOAL_FAILURE
    101: GoalStatus.FAULT,  # FollowPath.INVALID_CONTROLLER
    102: GoalStatus.FAULT,  # FollowPath.TF_ERROR
    105: GoalStatus.UNREACHABLE,  # FollowPath.FAILED_TO_MAKE_PROGRESS
    107: GoalStatus.FAULT,  # FollowPath.CONTROLLER_TIMED_OUT
    108: GoalStatus.FAULT,  # FollowPath.TIMEOUT
    201: GoalStatus.FAULT,  # ComputePathToPose.INVALID_PLANNER
    202: GoalStatus.FAULT,  # ComputePathToPose.TF_ERROR
    203: GoalStatus.FAULT,  # ComputePathToPose.START_OUTSIDE_MAP
    204: GoalStatus.UNREACHABLE,  # ComputePathToPose.GOAL_OUTSIDE_MAP
    205: GoalStatus.FAULT,  # ComputePathToPose.START_OCCUPIED
    206: GoalStatus.UNREACHABLE,  # ComputePathToPose.GOAL_OCCUPIED
    208: GoalStatus.UNREACHABLE,  # ComputePathToPose.NO_VALID_PATH
    702: GoalStatus.FAULT,  # Spin.TF_ERROR
    712: GoalStatus.FAULT,  # BackUp.TF_ERROR
    9001: GoalStatus.FAULT,  # NavigateToPose.FAILED_TO_LOAD_BEHAVIOR_TREE
    9002: GoalStatus.FAULT,  # NavigateToPose.TF_ERROR
    9003: GoalStatus.FAULT,  # NavigateToPose.TIMEOUT
}
_ENDINGS = {
    ActionStatus.STATUS_SUCCEEDED: GoalStatus.SUCCEEDED,
    ActionStatus.STATUS_CANCELED: GoalStatus.CANCELED,
}


def error_code(result: object) -> int:
    """Nav2's code for a failure, or 0 if it gave none, as Humble never does."""
    return int(getattr(result, "error_code", 0))


def outcome(status: int, result: object) -> GoalStatus:
    """The meaning of a goal's last status and its result."""
    if status == ActionStatus.STATUS_ABORTED:
        return _ERROR_CODES.get(error_code(result), GoalStatus.ABORTED)
    return _ENDINGS.get(status, GoalStatus.FAULT)
