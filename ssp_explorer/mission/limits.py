"""The limits of distance, time and battery, each with the way home included."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ssp_explorer.arrays import Point
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.endurance import Gauge, Pace
from ssp_explorer.mission.progress import Progress
from ssp_explorer.planning.explorer import SPENT, TIME_UP
from ssp_explorer.settings import Settings

BATTERY_LOW = "the battery is low"

# On getting home, the larger of these two is meant to be left.
RESERVE = 0.05  # of the time or the usable charge
HOME_MARGIN = 0.15  # of what the way home is expected to take
GAUGE_STEP = 0.01  # the least reserve of charge, as most batteries report whole percents


class Limits:
    """Turns the time and the charge that are left into seconds, and those into metres."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.pace = Pace(progress.travelled, progress.elapsed)
        self.detour = 0.0  # metres by which the way home exceeds a straight line
        self._gauge = Gauge(progress.drain)

    def measure(self, metres: float, seconds: float, charge: float | None, driving: bool) -> None:
        """Take in one step of the mission. Waiting says nothing of what driving costs."""
        if driving:
            self.pace.add(metres, seconds)
        self._gauge.add(charge, seconds, driving=driving)
        self._progress.drain = self._gauge.drain

    def reached(
        self, settings: Settings, workspace: Workspace | None, position: Point | None
    ) -> str | None:
        """The limit that ends exploring now, for a robot that was last seen at `position`."""
        if 0 < settings.budget <= self._progress.travelled:
            return SPENT
        for limit, left, reserve in self._allowances(settings):
            seconds_home = self._seconds_home(settings, workspace, position)
            if left <= seconds_home + max(reserve, HOME_MARGIN * seconds_home):
                return limit
        return None

    def range(self, settings: Settings) -> tuple[float, str]:
        """The metres that time and battery still allow, and which of them runs out first."""
        spare = [(left - reserve, limit) for limit, left, reserve in self._allowances(settings)]
        seconds, limit = min(spare, default=(math.inf, TIME_UP))
        return max(seconds, 1e-9) * (self.pace.speed or math.inf), limit

    def named(self, finish_reason: str, settings: Settings) -> str:
        """The planner knows time and battery only as metres, so name what is really spent."""
        metres, limit = self.range(settings)
        left = (settings.budget or math.inf) - self._progress.travelled
        return limit if finish_reason == SPENT and metres < left else finish_reason

    def _seconds_home(
        self, settings: Settings, workspace: Workspace | None, position: Point | None
    ) -> float:
        home = self._progress.home if self._progress.goals_sent else None
        if not (settings.return_home and home and workspace and position):
            return 0.0
        metres = math.dist(position, home) + self.detour
        stops = 1 + metres / settings.longest_leg(workspace.area.side)
        return self.pace.seconds(metres, stops, np.subtract(home, position))

    def _allowances(self, settings: Settings) -> Iterator[tuple[str, float, float]]:
        """Each limit, the seconds of driving that it has left, and how many are its reserve."""
        progress, gauge = self._progress, self._gauge
        homing = settings.return_home and progress.goals_sent > 0
        if settings.time_limit:
            left = settings.time_limit - progress.elapsed
            yield TIME_UP, left, RESERVE * settings.time_limit * homing
        if settings.min_battery and gauge.level is not None:
            usable = gauge.level - settings.min_battery
            reserve = max(RESERVE * (gauge.full - settings.min_battery), GAUGE_STEP) * homing
            if usable < reserve:
                yield BATTERY_LOW, 0.0, 0.0
            elif gauge.drain:
                yield BATTERY_LOW, usable / gauge.drain, reserve / gauge.drain
