"""Drives the simulated robot wherever a pilot sends it: the explorer, or a baseline."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import Explorer, NoGoal
from ssp_explorer.sim.simulator import Simulator
from ssp_explorer.sim.world import Refusal, World

_MAX_BATCH = 10_000  # readings, so that a slow robot with a fast sensor needs little memory
_MOST_IDLE = 20  # ways in a row that lead nowhere


class Pilot(Protocol):
    """Takes readings into its model, and says where to drive."""

    model: FieldModel

    def observe(self, points: Floats, values: Floats) -> None:
        """Take in readings."""

    def next_way(self, position: Floats, travelled: float) -> Floats | None:
        """The (k, 2) corners to drive next, `position` first, or None at the end."""


class ExplorerPilot:
    """An `Explorer` that knows the world's walls, and a navigator that drives to its goals."""

    def __init__(self, explorer: Explorer, world: World) -> None:
        self.explorer, self.model, self._world = explorer, explorer.model, world
        explorer.set_obstacles(world.obstacles)

    def observe(self, points: Floats, values: Floats) -> None:
        self.explorer.observe(points, values)

    def next_goal(self, position: Floats, travelled: float) -> Floats | None:
        """The explorer's decision."""
        try:
            return self.explorer.next_waypoint(position, travelled)
        except NoGoal as error:
            raise ValueError(f"the explorer has nowhere to go: {error}") from None

    def next_way(self, position: Floats, travelled: float) -> Floats | None:
        goal = self.next_goal(position, travelled)
        if goal is None:
            return None
        way = self._world.way(position, goal)
        if isinstance(way, Refusal):
            raise ValueError(f"the robot cannot drive to {goal.round(3).tolist()}: {way.value}")
        return way


def drive(simulator: Simulator, pilot: Pilot) -> Iterator[Floats]:
    """Run the mission. Yields the start, as (1, 2), and then the corners of each way driven."""
    robot, idle = simulator.robot, 0
    pilot.observe(*simulator.advance(np.zeros(1)))
    yield robot.position[None]
    while (way := pilot.next_way(robot.position, robot.travelled)) is not None:
        robot.follow(way[1:])
        idle = 0 if robot.remaining else idle + 1
        if idle > _MOST_IDLE:
            raise ValueError(f"the robot is stuck at {robot.position.round(3).tolist()}")
        while robot.remaining:
            readings = min(math.floor(robot.remaining / robot.speed * simulator.rate), _MAX_BATCH)
            pilot.observe(*simulator.advance(np.arange(1, readings + 2) / simulator.rate))
        yield way[1:]
