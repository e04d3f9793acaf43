"""A whole mission without ROS, as fast as it can be computed."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ssp_explorer.planning import Area, Explorer
from ssp_explorer.settings import SettingError, Settings
from ssp_explorer.sim.field import Field
from ssp_explorer.sim.record import Record
from ssp_explorer.sim.simulator import Simulator

_BUDGET_SIDES = 16
_SCORED_MAPS = 40
_MAX_BATCH = 10_000  # readings, so that a slow robot with a fast sensor needs little memory

# The explorer's settings that matter on a simulated mission, and the help of those that
# `fit_to_field` gives another default.
MISSION_SETTINGS = ("area", "objective", "budget", "resolution", "encoder", "seed")
FIELD_DEFAULT_HELP = {
    "area": "Where to explore, in metres: x_min,y_min,x_max,y_max or a polygon's x,y pairs. "
    "By default, the whole field.",
    "budget": f"Metres to drive. By default, {_BUDGET_SIDES} times the square root of the area.",
}


def fit_to_field(settings: Settings, field: Field) -> Settings:
    """Give `settings` an area and a budget that suit `field`, where it has none."""
    corners = settings.area or field.extent
    area = Area.from_flat(corners)
    if not field.contains(np.transpose(area.bounds)).all():
        expected = f"an area on the field, which spans {list(field.extent)}"
        raise SettingError("area", expected, list(corners))
    budget = settings.budget or _BUDGET_SIDES * area.side
    return replace(settings, area=corners, budget=budget)


def run_mission(
    simulator: Simulator, settings: Settings, on_map: Callable[[Record], None] | None = None
) -> Record:
    """Let an `Explorer` drive the simulated robot until its budget is spent.

    `on_map` is called with the record each time that a map has been scored.
    """
    settings = fit_to_field(settings, simulator.field)
    area = Area.from_flat(settings.area)
    explorer = Explorer(area.bounds, area=area, **settings.explorer_options())
    record = Record(simulator.field, area, settings.grid_size)
    robot = simulator.robot

    def score_map() -> None:
        mean, variance = explorer.model.predict_grid(record.grid.xs, record.grid.ys, noise=False)
        record.add_map(robot.travelled, mean, variance)
        if on_map is not None:
            on_map(record)

    explorer.observe(*simulator.advance(np.zeros(1)))
    record.route.append((robot.position[0], robot.position[1]))
    score_map()
    while (goal := explorer.next_waypoint(robot.position, robot.travelled)) is not None:
        robot.goal = goal
        while robot.goal is not None:
            readings = min(math.floor(robot.remaining / robot.speed * simulator.rate), _MAX_BATCH)
            explorer.observe(*simulator.advance(np.arange(1, readings + 2) / simulator.rate))
        record.route.append((robot.position[0], robot.position[1]))
        if robot.travelled - record.distances[-1] >= settings.budget / _SCORED_MAPS:
            score_map()
    if robot.travelled > record.distances[-1]:
        score_map()
    return record
