"""Whether the pilot has given the vehicle to the node, and at which height."""

from __future__ import annotations

import math

from ssp_explorer.ros.inputs.autopilot import Autopilot

GUIDED, OFFBOARD = "GUIDED", "OFFBOARD"  # ArduPilot's mode and PX4's

# An ArduCopter takes off in GUIDED, and a setpoint would end its climb.
_STEADY_WITHIN, _STEADY_FOR = 0.5, 2.0  # metres and seconds
_MOVED = 1.0  # metres of height that are more than sag


class Control:
    """`height` is the local z to hold while the node is in control, and None at other times."""

    def __init__(self, autopilot: Autopilot) -> None:
        self.height: float | None = None
        self._autopilot = autopilot
        self._ever_given = False
        self._level, self._level_since = math.inf, math.inf

    @property
    def taken_over(self) -> bool:
        """Whether a vehicle that the node has had is now in another mode, or disarmed."""
        return self._ever_given and self._autopilot.mode is not None and not self._offered

    def update(self, now: float, *, idle: bool) -> None:
        """Follow the autopilot's news. While `idle`, a ground station may command ArduPilot."""
        autopilot = self._autopilot
        pose, able = autopilot.pose, autopilot.armed and not autopilot.grounded
        if not (pose and able):
            self._level, self._level_since = math.inf, math.inf
        elif abs(pose.z - self._level) > _STEADY_WITHIN:
            self._level, self._level_since = pose.z, now
        if not (self._offered and able):
            self.height = None
        elif pose and self.height is None:
            if autopilot.mode == OFFBOARD or now - self._level_since >= _STEADY_FOR:
                self.height, self._ever_given = pose.z, True
        elif pose and self.height is not None and idle and abs(pose.z - self.height) > _MOVED:
            self.height = None

    def problem(self) -> str | None:
        """Why the node may not move the vehicle."""
        autopilot = self._autopilot
        if problem := autopilot.problem():
            return problem
        if autopilot.mode not in (GUIDED, OFFBOARD):
            return f"the autopilot is in {autopilot.mode}: switch to {GUIDED} or {OFFBOARD}"
        if not autopilot.armed:
            return "the vehicle is not armed"
        if autopilot.grounded:
            return "the vehicle has not taken off"
        return "the vehicle's height has not settled" if self.height is None else None

    @property
    def _offered(self) -> bool:
        return self._autopilot.mode in (GUIDED, OFFBOARD) and self._autopilot.armed
