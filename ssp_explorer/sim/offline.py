"""A whole mission without ROS, as fast as it can be computed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.backend import _configure
from ssp_explorer.planning import Explorer
from ssp_explorer.settings import SettingError, Settings
from ssp_explorer.sim.baselines import BASELINES
from ssp_explorer.sim.pilots import ExplorerPilot, Pilot, drive
from ssp_explorer.sim.record import Record
from ssp_explorer.sim.simulator import Simulator
from ssp_explorer.sim.world import World

_BUDGET_SIDES = 16
_SCORED_MAPS = 40

# The explorer's settings that matter on a simulated mission, and the help of those that
# `fit_to_world` gives another default.
MISSION_SETTINGS = (
    "area",
    "keep_out",
    "clearance",
    "objective",
    "curiosity",
    "minimize",
    "budget",
    "target_uncertainty",
    "return_home",
    "resolution",
    "encoder",
    "seed",
)
FIELD_DEFAULT_HELP = {
    "area": "Where to explore, in metres: x_min,y_min,x_max,y_max or a polygon's x,y pairs. "
    "By default, the whole field.",
    "budget": f"Metres to drive. By default, {_BUDGET_SIDES} times the square root of the area "
    "within reach.",
}


def fit_to_world(settings: Settings, world: World) -> Settings:
    """Give `settings` an area and a budget where it has none, and room for the robot's radius."""
    field = world.field
    whole = field.extent if world.obstacles is None else tuple(world.area.vertices.ravel())
    corners = settings.area or whole
    if not field.contains(np.transpose(Area.from_flat(corners).bounds)).all():
        expected = f"an area on the field, which spans {np.round(field.extent, 3).tolist()}"
        raise SettingError("area", expected, list(corners))
    settings = replace(settings, area=corners, clearance=max(settings.clearance, world.radius))
    budget = settings.budget or _BUDGET_SIDES * world.surveyed(settings).side
    return replace(settings, budget=budget)


def run_mission(
    simulator: Simulator,
    settings: Settings,
    on_map: Callable[[Record], None] | None = None,
    *,
    baseline: str | None = None,
) -> Record:
    """Let an `Explorer`, or one of `BASELINES`, drive the simulated robot to the mission's end.

    `on_map` is called with the record each time that a map has been scored.
    """
    world, robot = simulator.world, simulator.robot
    settings = fit_to_world(settings, world)
    area = Area.from_flat(settings.area)
    explorer = Explorer(
        area.bounds,
        resolution=settings.resolution or None,
        encoder=settings.encoder,
        seed=settings.seed,
        minimize=settings.minimize,
        return_home=settings.return_home,
    )
    _configure(explorer, settings, Workspace(area, settings.zones(), settings.clearance))
    pilot: Pilot
    if baseline is None:
        pilot = ExplorerPilot(explorer, world)
    else:
        pilot = BASELINES[baseline](explorer.model, world.surveyed(settings), settings.budget)
    record = Record(world, settings)

    def score_map() -> None:
        mean, variance = explorer.model.predict_grid(record.grid.xs, record.grid.ys, noise=False)
        record.add_map(robot.travelled, mean, variance)
        if on_map is not None:
            on_map(record)

    step = settings.budget / _SCORED_MAPS
    for corners in drive(simulator, pilot):
        record.route.extend((x, y) for x, y in corners.tolist())
        if not record.distances or robot.travelled - record.distances[-1] >= step:
            score_map()
    if robot.travelled > record.distances[-1]:
        score_map()
    if settings.objective != "map" or explorer.curiosity < 1:
        record.best = explorer.best()
    return record
