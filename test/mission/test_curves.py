"""A boat or a car is given goals that it can steer for."""

import math

import numpy as np
import pytest
from field_trial import Trial

from ssp_explorer.mission.curves import goal_on
from ssp_explorer.mission.goal_monitor import GoalMonitor
from ssp_explorer.mission.navigator import Route
from ssp_explorer.planning import Area, Workspace

OPEN = Workspace(Area.from_flat([-50, -50, 50, 50]))


def curve(*parts):
    """From the origin eastwards. A part is a straight's metres, or a bend's degrees in a list."""
    points, heading = [0j], 0.0
    for part in parts:
        if isinstance(part, list):
            turn = math.radians(math.copysign(10, part[0]))
            for _ in range(abs(part[0]) // 10):
                points.append(
                    points[-1] + 4 * abs(math.sin(turn / 2)) * np.exp(1j * (heading + turn / 2))
                )
                heading += turn
        else:
            points.append(points[-1] + part * np.exp(1j * heading))
    return np.column_stack([np.real(points), np.imag(points)])


@pytest.mark.parametrize(
    ("parts", "goal", "degrees"),
    [
        (([90], 10, [-90], 5), (2, 12), 90),
        ((10, [90], 5), (10, 0), 0),
        (([90], 3, 3, 4), (2, 12), 90),
        (([60],), (math.sqrt(3), 1), 60),
    ],
)
def test_the_goal_ends_the_first_bend_and_its_straight(parts, goal, degrees):
    index, heading = goal_on(way := curve(*parts), 2.0, 20.0, OPEN)
    assert way[index] == pytest.approx(goal, abs=1e-6)
    assert math.degrees(heading) == pytest.approx(degrees, abs=5.01)


@pytest.mark.parametrize(("parts", "most"), [(([330], 1), 19), (([60], [-120], 9), 9)])
def test_a_loop_or_a_double_bend_takes_more_than_one_goal(parts, most):
    assert 6 <= goal_on(curve(*parts), 2.0, 20.0, OPEN)[0] <= most


def test_a_navigator_that_cuts_the_bend_stays_out_of_a_zone():
    workspace = Workspace(OPEN.area, [Area.from_flat([-1, 2, 1.5, 3])])
    way = curve([90], 10)
    index = goal_on(way, 2.0, 20.0, workspace)[0]
    assert 1 < index < len(way) - 1 and workspace.allows(way[0], way[index])[0]


class Boat(Trial):
    """It steers for its goal as hard as it can, and stops when it is within the tolerance."""

    def _drive(self):
        if self.route:
            x, y = self.route.goal - self.position
            move = self.speed * self.step
            most = move / self.settings.turning_radius
            turn = math.remainder(math.atan2(y, x) - self.heading, math.tau)
            self.heading += np.clip(turn, -most, most)
            self.position = self.position + move * np.array(
                [np.cos(self.heading), np.sin(self.heading)]
            )
            self.metres += move
            self.route = None if self.route.reached_from(self.position) else self.route


def test_a_boat_that_steers_for_its_goals_keeps_to_the_workspace_and_is_home_in_time():
    settings = {"area": [0, 0, 40, 40], "keep_out": "15, 15, 25, 22", "time_limit": 300}
    boat = Boat((6, 6), step=0.2, turning_radius=2, return_home=True, **settings).run(400)
    assert boat.machine.reason == "the time is up, and the robot is home" and 250 < boat.now <= 300
    trespass = [boat.mission.workspace.trespass(row[:2]) for row in boat.track]
    assert np.max(trespass) <= boat.settings.goal_tolerance


def test_every_leg_of_a_curve_is_checked_and_again_when_the_zones_change():
    points = tuple(map(tuple, curve([180])[1:]))
    route = Route(points, math.pi, 0.5, len(points) - 1)
    on_the_bend = Workspace(OPEN.area, [Area.from_flat([1.5, 1.5, 3, 2.5])])
    assert route.allowed_in(OPEN, (0, 0)) and not route.allowed_in(on_the_bend, (0, 0))
    monitor = GoalMonitor(0.0, (0, 0), route, 0.5)
    assert not monitor.allowed_in(on_the_bend, points[2])
    assert monitor.allowed_in(on_the_bend, points[-4])
