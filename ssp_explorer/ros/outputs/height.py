"""The height that waypoints carry."""

from __future__ import annotations

import math

# In metres. Noise and sag stay within these, and sag is downwards only.
_RISE, _SAG = 0.5, 1.0
_LASTING = 1.0  # seconds, which tell a new height from a gust or a bad pose


class HeldHeight:
    """The robot's height at its first waypoint, until someone else gives it another.

    Copying each measured height into the next waypoint would add up every error, and a robot that
    flies a little below its setpoint would sink to the ground.
    """

    def __init__(self) -> None:
        self.metres = 0.0
        self._floor, self._ceiling = math.inf, -math.inf  # of the heights that change nothing
        self._left = math.inf  # when the robot left that band
        self._in_control = False

    def update(self, now: float, measured: float) -> bool:
        """Take a measurement while in control, and return whether the height has changed."""
        if not math.isfinite(measured):
            return False
        moved = not self._floor <= measured <= self._ceiling
        self._left = min(self._left, now) if moved else math.inf
        changed = moved and (not self._in_control or now - self._left >= _LASTING)
        if changed:
            self.metres, self._left = measured, math.inf
        self._floor, self._ceiling = self.metres - _SAG, self.metres + _RISE
        self._in_control = True
        return changed

    def release(self, measured: float) -> None:
        """Give up control. A height that the robot is then moved to is taken at once."""
        if self._in_control:
            self._in_control = False
            self._floor = max(self._floor, min(self.metres, measured) - _RISE)
