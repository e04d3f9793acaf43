"""What a mission has spent and done, and what it has been told."""

from __future__ import annotations

from dataclasses import dataclass

from ssp_explorer.arrays import Point
from ssp_explorer.saved.journal import Record


@dataclass
class Progress:
    """All of a mission, apart from its map and its settings, that outlives the node."""

    home: Point | None = None
    travelled: float = 0.0  # metres since the first goal
    elapsed: float = 0.0  # seconds since the first goal, pauses aside
    goals_sent: int = 0
    goals_reached: int = 0
    goals_failed: int = 0
    sampled: int = 0  # valid spot samples
    site: Point | None = None  # at which a sample is being taken
    drain: float = 0.0  # the fraction of the battery that a second of driving takes
    paused: str | None = None  # why an operator has paused the mission
    called_home: bool = False  # an operator has called the robot home
    finish_reason: str | None = None  # why exploring has stopped; the way home may remain
    outcome: str | None = None  # how the mission ended

    @classmethod
    def from_record(cls, record: Record) -> Progress:
        """The progress in a run's record, or that of a new mission if it has none."""
        progress = cls(**record.get("progress", {}))
        progress.home, progress.site = (
            None if point is None else (float(point[0]), float(point[1]))
            for point in (progress.home, progress.site)
        )
        return progress

    @property
    def orders(self) -> tuple[object, ...]:
        """What must reach the disk without delay: each sample, and what stops the exploring."""
        return self.sampled, self.paused, self.called_home, self.finish_reason, self.outcome
