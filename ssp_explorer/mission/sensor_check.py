"""Tell ground on which the sensor is blind from a sensor that has failed."""

from __future__ import annotations

from ssp_explorer.arrays import Point

FIRST_TRUST, MOST_TRUST = 0.5, 2.0  # sides of the area


class SensorCheck:
    """While readings are invalid, the robot goes back now and then to ground that read well.

    If the sensor recovers there, the ground was to blame, and next time the robot drives twice as
    far before it checks. If it stays invalid there, the robot stops until it recovers.
    """

    def __init__(self) -> None:
        self.refuge: Point | None = None  # the place that read well, once it has been chosen
        self.retreating = False
        self.failed = False  # the robot is at the refuge, and the readings are still invalid
        self._blind = 0.0  # metres driven since the last valid reading
        self._trust = 0.0  # sides that may be driven blind

    def update(self, valid: bool, metres: float, side: float) -> bool:
        """Take in one step of the mission, and return whether a retreat begins or ends with it."""
        before = self.retreating
        if valid and before:
            self.drive_on()
        self._blind = 0.0 if valid else self._blind + metres
        self.retreating |= not valid and self._blind >= self._trust * side
        return self.retreating != before

    def drive_on(self) -> None:
        """Call the retreat off, and trust the sensor for longer."""
        self.refuge, self.retreating, self.failed, self._blind = None, False, False, 0.0
        self._trust = min(max(2 * self._trust, FIRST_TRUST), MOST_TRUST)
