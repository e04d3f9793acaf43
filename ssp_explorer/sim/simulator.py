"""The simulated world, shared by the offline run and the ROS node."""

from __future__ import annotations

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.settings import SettingError
from ssp_explorer.sim.field import Field
from ssp_explorer.sim.robot import Robot
from ssp_explorer.sim.settings import READINGS_PER_SIDE, SimSettings


class Simulator:
    """A robot on a field, carrying a sensor with Gaussian noise. Its caller keeps the clock."""

    def __init__(self, settings: SimSettings, *, seed: int = 0) -> None:
        self.field = Field.load(settings.field)
        self.rate = settings.rate  # Hz
        self.noise = settings.noise * self.field.spread  # in the field's units
        if not self.field.contains(settings.start):
            expected = f"a point on the field, which spans {list(self.field.extent)}"
            raise SettingError("start", expected, list(settings.start))
        speed = settings.speed or self.rate * self.field.side / READINGS_PER_SIDE
        self.robot = Robot(settings.start, speed)
        self._random = np.random.default_rng(seed)

    def advance(self, seconds: Floats) -> tuple[Floats, Floats]:
        """Let time pass, with a reading after each of the rising `seconds` (n,) from now.

        Returns where the readings were taken (n, 2) and their values (n,).
        """
        points = self.robot.drive(seconds)
        noise = self._random.normal(0.0, self.noise, len(points))
        return points, self.field.sample(points) + noise
