"""The real state machine, planner and model on a robot that is simulated step by step."""

import math

import numpy as np
from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.mission.survey import Survey

from ssp_explorer.mission.navigator import GoalStatus
from ssp_explorer.mission.state_machine import Mission, State
from ssp_explorer.planning import Area
from ssp_explorer.sensing.synchronizer import Reading
from ssp_explorer.settings import Settings


class Trial:
    """The robot turns on the spot, drives straight, and stops 0.2 m short of each goal.

    `current` is added to its velocity, and `sensor(trial)` gives each reading.
    """

    drives, zones = True, ()

    def __init__(self, start, speed=1.0, turn_rate=1.0, current=(0, 0), step=0.25, **settings):
        self.settings = settings = Settings(**settings)
        self.area = Area.from_flat(settings.area)
        self.survey = Survey(settings, self.area, given=True)
        self.mission = Mission(settings, self, self)
        self.position, self.heading = np.array(start, float), 0.0
        self.speed, self.turn_rate, self.current, self.step = speed, turn_rate, current, step
        self.now = self.metres = self.last_valid = 0.0
        self.goal, self.readings, self.track = None, [], []
        self.battery = lambda trial: None
        self.sensor = lambda trial: np.sin(4 * trial.position / self.area.side).sum()

    def run(self, seconds):
        for _ in range(round(seconds / self.step)):
            self.now += self.step
            self._drive()
            self.readings.append(Reading(*self.position, value := self.sensor(self), self.now))
            self.track.append((*self.position, value))
            self.last_valid = self.last_valid if math.isnan(value) else self.now
            valid = self.now - self.last_valid <= self.settings.sensor_timeout
            here, charge = tuple(self.position.tolist()), self.battery(self)
            self.mission.step(
                RobotState(self.now, here, True, self.metres, battery=charge, sensor_valid=valid)
            )
            if self.mission.state is State.FINISHED:
                break
        return self

    def _drive(self):
        if self.goal is None:
            return
        way = self.goal.point - self.position
        distance, bearing = np.linalg.norm(way), math.atan2(way[1], way[0])
        turn = math.remainder(bearing - self.heading, math.tau)
        self.heading += np.clip(turn, -self.turn_rate * self.step, self.turn_rate * self.step)
        if abs(turn) <= self.turn_rate * self.step:
            speed = self.speed + way @ self.current / distance
            move = min(speed * self.step, left := distance - min(0.2, self.goal.tolerance))
            self.position, self.metres = self.position + way * move / distance, self.metres + move
            self.goal = None if move == left else self.goal

    def request(self, request):
        self.survey.observe(self.readings)
        self.readings, self.plan = [], self.survey.plan(request)

    def poll(self, position=None):
        if position is None:
            return self.plan
        return GoalStatus.ACTIVE if self.goal else GoalStatus.SUCCEEDED

    def send(self, goal):
        self.goal = goal

    def cancel(self, stop_at):
        self.goal = None

    def problem(self):
        return None

    taken_over = remaining = path = problem
