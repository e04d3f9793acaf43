"""The limits of distance, samples, time and battery, each with the way home included."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ssp_explorer.arrays import Point
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.endurance import Gauge, Pace
from ssp_explorer.mission.plans import Timing
from ssp_explorer.mission.progress import Progress
from ssp_explorer.planning.explorer import SAMPLED, SPENT, TIME_UP
from ssp_explorer.settings import AUTO, Settings

BATTERY_LOW = "the battery is low"

# On getting home, the larger of these two is meant to be left.
RESERVE = 0.05  # of the time or the usable charge
HOME_MARGIN = 0.15  # of what the way home is expected to take
GAUGE_STEP = 0.01  # the least reserve of charge, as most batteries report whole percents


class Limits:
    """Turns the time and the charge that are left into seconds, and knows what takes how many."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self.pace = Pace(progress.travelled, progress.elapsed)
        self.detour = 0.0  # metres by which the way home exceeds a straight line
        self.heading: float | None = None  # the robot's, if it is known
        self._gauge = Gauge(progress.drain)

    def measure(
        self, metres: float, seconds: float, charge: float | None, *, busy: bool, standing: bool
    ) -> None:
        """Take in one step of the mission. Only a `busy` one, not waiting, shows what it costs."""
        if busy and standing:
            self.pace.stand(seconds)
        if busy:
            self.pace.add(metres, 0.0 if standing else seconds)
        self._gauge.add(charge, seconds, driving=busy)
        self._progress.drain = self._gauge.drain

    def rates(self, settings: Settings) -> tuple[float, float]:
        """The robot's speed and turn rate, as given or as measured. An unknown one is infinite."""
        return (
            self.pace.speed if settings.speed == AUTO else settings.speed,
            self.pace.turn_rate if settings.turn_rate == AUTO else settings.turn_rate,
        )

    def reached(
        self, settings: Settings, workspace: Workspace | None, position: Point | None
    ) -> str | None:
        """The limit that ends exploring now, for a robot that was last seen at `position`."""
        if 0 < settings.budget <= self._progress.travelled:
            return SPENT
        if 0 < settings.samples <= self._progress.sampled:
            return SAMPLED
        for limit, left, reserve in self._allowances(settings):
            seconds_home = self._seconds_home(settings, workspace, position)
            if left <= seconds_home + max(reserve, HOME_MARGIN * seconds_home):
                return limit
        return None

    def timing(self, settings: Settings) -> Timing:
        """What the planner needs to count in seconds. Its speed is net of the stops at goals."""
        speed, turn_rate = self.rates(settings)
        speed = speed if speed == math.inf else 1 / (1 / speed + self.pace.delay)
        return Timing(self._progress.elapsed, self._first(settings)[0], speed, turn_rate)

    def named(self, finish_reason: str, settings: Settings) -> str:
        """The planner knows the battery only as seconds, so name what is really spent."""
        return self._first(settings)[1] if finish_reason == TIME_UP else finish_reason

    def _first(self, settings: Settings) -> tuple[float, str]:
        """The seconds that time and battery still allow, and which of them runs out first."""
        spare = [(left - reserve, limit) for limit, left, reserve in self._allowances(settings)]
        return min(spare, default=(math.inf, TIME_UP))

    def _seconds_home(
        self, settings: Settings, workspace: Workspace | None, position: Point | None
    ) -> float:
        home = self._progress.home if self._progress.goals_sent else None
        if not (settings.return_home and home and workspace and position):
            return 0.0
        metres = math.dist(position, home) + self.detour
        stops = 1 + metres / settings.longest_leg(workspace.area.side)
        move, turn = np.subtract(home, position), math.pi
        if self.heading is not None and self.detour <= settings.goal_tolerance:  # a straight way
            turn = abs(math.remainder(math.atan2(move[1], move[0]) - self.heading, math.tau))
        return self.pace.seconds(metres, stops, move, turn)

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
