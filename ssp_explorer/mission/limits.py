"""The limits of distance, time and battery, each with the way home included."""

from __future__ import annotations

import math

from ssp_explorer.mission.endurance import Gauge, Pace
from ssp_explorer.mission.progress import Progress
from ssp_explorer.planning.explorer import SPENT
from ssp_explorer.settings import Settings

TIME_UP, BATTERY_LOW = "the time is up", "the battery is low"

RESERVE = 0.05  # of the time or the usable charge, which is still left on getting home
GAUGE_STEP = 0.01  # most batteries report whole percents
HOME_MARGIN = 1.1  # on the seconds that the way home is expected to take


class Limits:
    """Turns the time and the charge that are left into seconds, and those into metres."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.pace = Pace(progress.travelled, progress.elapsed)
        self._gauge = Gauge(progress.drain)

    def measure(self, metres: float, seconds: float, charge: float | None, driving: bool) -> None:
        """Take in one step of the mission. Waiting says nothing of what driving costs."""
        if driving:
            self.pace.add(metres, seconds)
        self._gauge.add(charge, seconds, driving=driving)
        self._progress.drain = self._gauge.drain

    def reached(self, settings: Settings, seconds_home: float) -> str | None:
        """The limit that ends exploring now, given how long the way home would take."""
        if 0 < settings.budget <= self._progress.travelled:
            return SPENT
        seconds, limit = self._seconds_left(settings)
        return limit if seconds <= HOME_MARGIN * seconds_home else None

    def range(self, settings: Settings) -> tuple[float, str]:
        """The metres that time and battery still allow, and which of them runs out first."""
        seconds, limit = self._seconds_left(settings)
        return max(seconds, 1e-9) * (self.pace.speed or math.inf), limit

    def _seconds_left(self, settings: Settings) -> tuple[float, str]:
        progress, gauge = self._progress, self._gauge
        homing = settings.return_home and progress.goals_sent > 0
        time = battery = math.inf
        if settings.time_limit:
            time = settings.time_limit * (1 - RESERVE * homing) - progress.elapsed
        if settings.min_battery and gauge.level is not None:
            reserve = max(RESERVE * (gauge.full - settings.min_battery), GAUGE_STEP) * homing
            usable = gauge.level - settings.min_battery - reserve
            battery = 0.0 if usable < 0 else usable / gauge.drain if gauge.drain else math.inf
        return min((time, TIME_UP), (battery, BATTERY_LOW))
