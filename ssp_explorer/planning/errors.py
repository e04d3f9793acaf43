"""What the planner raises."""


class NoGoal(RuntimeError):
    """The robot is blocked for now. The mission is not over, so ask again later."""
