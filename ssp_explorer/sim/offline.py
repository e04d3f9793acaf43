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

DEFAULT_BUDGET_SIDES = 16
_SCORED_MAPS = 40
_MAX_BATCH = 10_000  # readings, so that a slow robot with a fast sensor needs little memory


def fit_to_field(settings: Settings, field: Field) -> Settings:
    """Give `settings` an area and a budget that suit `field`, where it has none."""
    corners = settings.area or field.extent
    area = Area.from_flat(corners)
    if not field.contains(np.transpose(area.bounds)).all():
        expected = f"an area on the field, which spans {list(field.extent)}"
        raise SettingError("area", expected, list(corners))
    budget = settings.budget or DEFAULT_BUDGET_SIDES * area.side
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
    record = _start_record(simulator.field, area, settings.grid_size)
    robot = simulator.robot

    def score_map() -> None:
        record.add_map(robot.travelled, *explorer.model.predict_grid(record.xs, record.ys))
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


def _start_record(field: Field, area: Area, grid_size: int) -> Record:
    longer_side = float(np.ptp(area.bounds, axis=1).max())
    axes = []
    for low, high in area.bounds:
        cells = max(2, round(grid_size * (high - low) / longer_side))
        axes.append(low + (np.arange(cells) + 0.5) * (high - low) / cells)
    return Record(field, area, *axes)
