"""What a mission has spent and done, and the limits that end it."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ssp_explorer.mission.poses import Point
from ssp_explorer.planning.explorer import SPENT
from ssp_explorer.settings import Settings

LOW_FOR = 3.0  # seconds; a battery's charge seems to dip under load


@dataclass
class Progress:
    """All of a mission, apart from its map, that outlives the node."""

    home: Point | None = None
    travelled: float = 0.0  # metres since the first goal
    elapsed: float = 0.0  # seconds since the first goal, pauses aside
    goals_sent: int = 0
    goals_reached: int = 0
    goals_failed: int = 0


class Limits:
    """Distance, time and battery. The uncertainty target is the planner's to judge."""

    def __init__(self) -> None:
        self._low_since = math.inf

    def reached(
        self, settings: Settings, progress: Progress, battery: float | None, now: float
    ) -> str | None:
        """The limit that ends the mission now, in words."""
        low = battery is not None and battery < settings.min_battery
        self._low_since = min(self._low_since, now) if low else math.inf
        if 0 < settings.budget <= progress.travelled:
            return SPENT
        if 0 < settings.time_limit <= progress.elapsed:
            return "the time is up"
        if progress.goals_sent and now - self._low_since >= LOW_FOR:
            return "the battery is low"
        return None
