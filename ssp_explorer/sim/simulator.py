"""The simulated robot and its sensor, shared by the offline run and the ROS node."""

from __future__ import annotations

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.sim.robot import Robot
from ssp_explorer.sim.settings import SimSettings
from ssp_explorer.sim.world import World


class Simulator:
    """A robot in a world, carrying a sensor with Gaussian noise. Its caller keeps the clock.

    The world is the one that `settings` describe, unless `world` is given.
    """

    def __init__(self, settings: SimSettings, *, seed: int = 0, world: World | None = None) -> None:
        self.world = world or World.load(settings)
        self.field = self.world.field
        self.rate = settings.rate  # Hz
        self.noise = settings.noise * self.field.spread  # in the field's units
        speed = settings.speed_on(self.world.ground.side)
        self.robot = Robot(self.world.start, speed, settings.turn_rate or np.inf)
        self._random = np.random.default_rng(seed)

    def advance(self, seconds: Floats) -> tuple[Floats, Floats]:
        """Let time pass, with a reading after each of the rising `seconds` (n,) from now.

        Returns where the readings were taken (n, 2) and their values (n,).
        """
        points = self.robot.drive(seconds)
        noise = self._random.normal(0.0, self.noise, len(points))
        return points, self.field.sample(points) + noise
