"""How far a mission has got, and how long the rest will take."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.mission.limits import BATTERY_LOW, Limits
from ssp_explorer.mission.progress import Progress
from ssp_explorer.planning import routes
from ssp_explorer.planning.explorer import TIME_UP
from ssp_explorer.settings import Settings

USUAL_SPEED = 0.5  # m/s; that of stock Nav2, for a robot that has not moved yet
_LEARNED_AFTER = 5  # goals, from which the measured rates count and not the given ones


@dataclass(frozen=True)
class Forecast:
    """`limit` names what will end the mission. Without one, nothing can be foretold."""

    limit: str | None = None
    done: float = 0.0  # from 0 to 1
    seconds: float = math.inf  # that remain, pauses aside
    route_metres: float = 0.0  # of the planned route that is still ahead
    route_seconds: float = 0.0
    guessed: bool = False  # the seconds are those at `USUAL_SPEED`


class _Costs(NamedTuple):
    """The seconds that are spent on a metre, on a radian and at a goal."""

    metre: float
    radian: float
    goal: float


def forecast(
    settings: Settings, progress: Progress, limits: Limits, ahead: Floats, stood: float = 0.0
) -> Forecast:
    """The forecast for a robot that has `stood` so many seconds at the first corner `ahead`.

    The planned route, (k, 2) corners or none, is costed corner by corner. What lies beyond it is
    taken to go at the pace of the whole mission up to there.
    """
    way = ahead if len(ahead) else np.zeros((1, 2))
    costs, guessed = _costs(settings, progress, limits)
    metres = routes.length_of(way)
    driving = costs.metre * metres + costs.radian * routes.turning_of(way, limits.heading)
    if progress.finish_reason:
        done = progress.elapsed / (progress.elapsed + driving) if driving else 1.0
        return Forecast("reached", done, driving, metres, driving, guessed)

    # A goal stands for many points of a curve.
    corners = routes.straightened(way, settings.turning_radius / 2)
    gaps = np.linalg.norm(corners[1:] - way[0], axis=1)
    goals = int(np.sum(gaps > settings.goal_tolerance * bool(stood))) + bool(stood)
    if settings.samples:
        goals = min(goals, max(settings.samples - progress.sampled, 0))
    seconds = driving + max(costs.goal * goals - min(stood, costs.goal), 0.0)

    def until(limit: float, spent: float, planned: float, least: float) -> tuple[float, float]:
        """The seconds to a limit in metres or samples, and the share of it that is spent."""
        left, done = max(limit - spent, 0.0), min(spent / limit, 1.0)
        if left <= planned:
            return seconds * left / (planned or 1.0), done
        pace = (progress.elapsed + seconds) / (spent + planned) if spent + planned else least
        return seconds + (left - planned) * pace, done

    ends: dict[str, tuple[float, float]] = {}
    if settings.samples:
        rest, done = until(settings.samples, progress.sampled, goals, math.inf)
        if settings.return_home and len(ahead):
            rest += costs.metre * math.dist(way[-1], progress.home or way[0])
        ends["samples"] = rest, done
    if settings.budget:
        ends["budget"] = until(settings.budget, progress.travelled, metres, costs.metre)
    if (spare := max(limits.timing(settings).left, 0.0)) < math.inf:
        name = "battery" if limits.named(TIME_UP, settings) == BATTERY_LOW else "time_limit"
        ends[name] = spare, progress.elapsed / (progress.elapsed + spare or 1.0)
    if not ends:
        return Forecast(None, 0.0, math.inf, metres, seconds, guessed)
    limit = min(ends, key=ends.__getitem__)
    rest, done = ends[limit]
    return Forecast(limit, done, rest, metres, seconds, guessed)


def _costs(settings: Settings, progress: Progress, limits: Limits) -> tuple[_Costs, bool]:
    """What driving costs, and whether the speed is only a guess."""
    pace, reached = limits.pace, progress.goals_reached
    learned = reached >= _LEARNED_AFTER and pace.speed < math.inf
    speed, turn_rate = (pace.speed, pace.turn_rate) if learned else limits.rates(settings)
    at_goal = max(pace.delay * progress.travelled / max(reached, 1), settings.dwell)
    guessed = speed == math.inf
    return _Costs(1 / (USUAL_SPEED if guessed else speed), 1 / turn_rate, at_goal), guessed
