"""A whole mission without ROS, as fast as it can be computed."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.backend import Policy
from ssp_explorer.mission.plans import plan_with
from ssp_explorer.planning import routes
from ssp_explorer.settings import SPECS, SettingError, Settings
from ssp_explorer.sim.baselines import BASELINES
from ssp_explorer.sim.mission import SimulatedMission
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
    "threshold",
    "curiosity",
    "minimize",
    "budget",
    "time_limit",
    "samples",
    "dwell",
    "turning_radius",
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
    "within reach, or as far as the time limit allows if there is one. With samples, no limit.",
}


def fit_to_world(settings: Settings, world: World, speed: float = 0.0) -> Settings:
    """Give `settings` an area and a limit where it has none, and room for the robot's radius.

    `speed` is the robot's, in m/s, by which a time limit gives the budget.
    """
    field = world.field
    whole = field.extent if world.obstacles is None else tuple(world.area.vertices.ravel())
    corners = settings.area or whole
    if not field.contains(np.transpose(Area.from_flat(corners).bounds)).all():
        expected = f"an area on the field, which spans {np.round(field.extent, 3).tolist()}"
        raise SettingError("area", expected, list(corners))
    settings = replace(settings, area=corners, clearance=max(settings.clearance, world.radius))
    area = Area.from_flat(corners)
    # A mission waits while its robot is more than a leg from the area.
    if (outside := Workspace(area).trespass(world.start)[0]) > settings.longest_leg(area.side):
        settings = replace(settings, max_leg=outside)
    if settings.samples:
        return settings
    budget = settings.budget or speed * settings.time_limit
    return replace(settings, budget=budget or _BUDGET_SIDES * world.surveyed(settings).side)


def run_mission(
    simulator: Simulator,
    settings: Settings,
    on_map: Callable[[Record], None] | None = None,
    *,
    baseline: str | None = None,
) -> Record:
    """Run a mission on the simulated robot, planned by the explorer or by one of `BASELINES`.

    `on_map` is called with the record each time that a map has been scored. Raises
    `ValueError` if the robot is blocked for good.
    """
    world, robot = simulator.world, simulator.robot
    settings = fit_to_world(settings, world, robot.speed)
    # This robot stops exactly at its goals, so even in a small area it can get close to home.
    tolerance = max(Area.from_flat(settings.area).side / 10, SPECS["goal_tolerance"].minimum or 0)
    settings = replace(settings, goal_tolerance=min(settings.goal_tolerance, tolerance))
    policy = plan_with if baseline is None else _baseline(baseline, simulator, settings)
    mission, record = SimulatedMission(simulator, settings, policy), Record(world, settings)
    record.route = mission.navigator.track
    grid, progress = record.grid, mission.mission.progress
    step = (settings.samples or settings.budget) / _SCORED_MAPS
    scored = 0.0 if settings.samples else -math.inf  # A map without readings says nothing.

    def score_map() -> None:
        model, record.sampled = mission.explorer().model, progress.sampled
        record.add_map(robot.travelled, *model.predict_grid(grid.xs, grid.ys, noise=False))
        record.times.append(mission.now)
        if on_map is not None:
            on_map(record)

    for _ in mission.legs():
        if (done := progress.sampled if settings.samples else robot.travelled) >= scored + step:
            scored = done
            score_map()
    if record.times[-1:] != [mission.now]:
        score_map()
    record.seconds, record.outcome = mission.now, progress.outcome
    explorer = mission.explorer()
    if settings.objective != "threshold" and (
        settings.objective != "map" or explorer.curiosity < 1
    ):
        record.best = explorer.best()
    return record


def _baseline(name: str, simulator: Simulator, settings: Settings) -> Policy:
    robot, limit = simulator.robot, settings.time_limit or math.inf

    def in_time(route: Floats) -> bool:
        turning = routes.turning_of(route, robot.heading) / robot.turn_rate
        return routes.length_of(route) / robot.speed + turning <= limit

    budget = min(settings.budget or math.inf, robot.speed * limit)
    return BASELINES[name](simulator.world.surveyed(settings), budget, settings.samples, in_time)
