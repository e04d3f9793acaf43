"""What a mission has spent and done, and what it has been told."""

from __future__ import annotations

from dataclasses import dataclass

from ssp_explorer.mission.poses import Point


@dataclass
class Progress:
    """All of a mission, apart from its map and its settings, that outlives the node."""

    home: Point | None = None
    travelled: float = 0.0  # metres since the first goal
    elapsed: float = 0.0  # seconds since the first goal, pauses aside
    goals_sent: int = 0
    goals_reached: int = 0
    goals_failed: int = 0
    drain: float = 0.0  # the fraction of the battery that a second of driving takes
    paused: str | None = None  # why an operator has paused the mission
    recalled: bool = False  # an operator has called the robot home
    ending: str | None = None  # why exploring has stopped; the way home may remain
    finished: str | None = None  # how the mission ended

    @property
    def orders(self) -> tuple[object, ...]:
        """What keeps the robot from exploring, which must reach the disk without delay."""
        return self.paused, self.recalled, self.ending, self.finished
