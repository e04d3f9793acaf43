"""The offline simulator steps the mission that robots run."""

import math
from dataclasses import replace

import numpy as np
import pytest

from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.plans import Plan
from ssp_explorer.planning import Area, Explorer, routes
from ssp_explorer.settings import Settings
from ssp_explorer.sim import Field, SimSettings, Simulator, World, run_mission
from ssp_explorer.sim.baselines import BASELINES, lawnmower
from ssp_explorer.sim.mission import SimulatedMission
from ssp_explorer.sim.offline import fit_to_world


def simulator(cell_size=0.5, blind=np.s_[:0], **settings):
    """On a field of 40 x 20 cells, of which those in `blind` have no value."""
    y, x = np.indices((20, 40))
    values = np.sin(x / 7) + np.cos(y / 5)
    values[blind] = np.nan
    return Simulator(SimSettings(**settings), world=World(Field(values, cell_size)))


def run(policy, robot=None, **settings):
    robot = robot or simulator(speed=1)
    mission = SimulatedMission(robot, fit_to_world(Settings(**settings), robot.world), policy)
    list(mission.legs())
    return mission


def visiting(*goals):
    ahead = iter(goals)
    return lambda explorer, settings, request: Plan(next(ahead, None))


def test_every_reading_reaches_the_model_with_its_time(monkeypatch):
    seen = []
    monkeypatch.setattr(
        Explorer, "observe", lambda _, *batch: seen.append(np.column_stack(batch[:3]))
    )
    mission = run(visiting((4.0, 0.0), (4.0, 3.0)), dwell=2)
    x, y, _, time = np.vstack(seen).T
    np.testing.assert_allclose(time, np.arange(len(time)) / 20, atol=1e-9)
    assert time[-1] == mission.now == pytest.approx(4 + 2 + 3 + 2, abs=0.5)
    np.testing.assert_allclose(x, time.clip(0, 4), atol=1e-9)
    assert y[-1] == 3 and mission.navigator.track == [(0, 0), (4, 0), (4, 3)]


def test_a_goal_that_is_refused_is_avoided_and_the_mission_goes_on():
    avoided, goals = [], visiting((-3.0, -3.0), (2.0, 2.0))

    def policy(explorer, settings, request):
        avoided.append(request.avoid)
        return goals(explorer, settings, request)

    mission = run(policy, area=(1, 1, 9, 9))
    progress = mission.mission.progress
    assert (progress.goals_failed, progress.goals_reached) == (1, 1)
    assert avoided[1] == ((-3, -3),)


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (Plan(blocked_reason="there is no way out"), "there is no way out"),
        (Plan((-3.0, -3.0)), "the goal was unreachable"),
        (Plan((0.0, 0.0)), "its goals lead nowhere"),
    ],
)
def test_a_mission_that_is_blocked_for_good_ends_with_the_cause(plan, cause):
    with pytest.raises(ValueError, match=rf"stuck at \[0.0, 0.0\]: {cause}"):
        run(lambda *_: plan, area=(1, 1, 9, 9))


def test_a_time_limit_stops_the_robot_in_the_middle_of_a_leg():
    mission = run(visiting((18.0, 0.0)), time_limit=10)
    assert mission.mission.progress.outcome == "the time is up"
    assert mission.navigator.track[-1] == pytest.approx((10, 0), abs=0.2)


@pytest.mark.slow
def test_the_robot_is_home_within_the_time_limit():
    record = run_mission(simulator(speed=2), Settings(time_limit=40, return_home=True))
    assert record.outcome == "the time is up, and the robot is home"
    assert 30 < record.seconds <= 40
    assert math.dist(record.route[-1], record.route[0]) <= 0.75


def test_the_lawnmower_finishes_its_pattern_in_the_time_that_its_turns_leave():
    robot = simulator(speed=1, turn_rate=0.5)
    record = run_mission(robot, Settings(time_limit=120), baseline="lawnmower")
    route = np.array(record.route)
    seconds = routes.length_of(route) + routes.turning_of(route, 0.0) / 0.5
    assert record.seconds == pytest.approx(seconds, abs=1) and 90 < seconds <= 120
    assert route[:, 0].max() > 17 and route[:, 1].max() > 8


@pytest.mark.parametrize("baseline", [None, *BASELINES])
def test_every_planner_takes_the_spot_samples_and_no_other_reading(baseline, monkeypatch):
    seen, observe = [], Explorer.observe
    monkeypatch.setattr(Explorer, "observe", lambda *a: (seen.extend(a[1]), observe(*a)))
    record = run_mission(simulator(), Settings(samples=8, dwell=2), baseline=baseline)
    assert record.outcome == "the samples are taken" and len(seen) == 8
    if baseline == "lawnmower":
        assert sorted(map(tuple, seen)) == [
            (x, y) for x in (2.5, 7.5, 12.5, 17.5) for y in (2.5, 7.5)
        ]


def test_with_a_turning_radius_the_robot_drives_no_tighter_bend():
    record = run_mission(simulator(speed=1), Settings(budget=60, turning_radius=0.7))
    steps = np.diff(record.route, axis=0) @ [1, 1j]
    lengths = (np.abs(steps[1:]) + np.abs(steps[:-1])) / 2
    assert (np.abs(np.angle(steps[1:] / steps[:-1])) <= 1.05 * lengths / 0.7).all()
    assert record.distances[-1] > 50


def test_a_time_limit_gives_the_budget_where_there_is_none():
    settings, world = Settings(time_limit=900), simulator().world
    assert fit_to_world(settings, world, 2.0).budget == 1800
    assert fit_to_world(replace(settings, budget=50), world, 2.0).budget == 50


def test_the_robot_drives_to_an_area_that_is_far_from_its_start():
    area = (60, 20, 70, 30)
    record = run_mission(simulator(cell_size=2), Settings(area=area, budget=75))
    assert Area.from_flat(area).contains(record.route[-1]).all()


def test_a_field_of_centimetres_is_not_taken_for_degrees():
    record = run_mission(simulator(cell_size=0.002), Settings(budget=0.1))
    assert record.distances[-1] == pytest.approx(0.1, rel=0.1)


def test_the_lawnmower_drives_its_pattern_over_blind_ground_and_does_not_return():
    robot = simulator(blind=np.s_[:, 10:30], speed=1)
    record = run_mission(robot, Settings(budget=65, return_home=True), baseline="lawnmower")
    np.testing.assert_allclose(record.route, lawnmower([(0, 20), (0, 10)], 65, (0, 0)))


@pytest.mark.parametrize("baseline", BASELINES)
@pytest.mark.slow
def test_a_baseline_goes_round_a_zone(baseline):
    settings = Settings(budget=40, keep_out="8, -1, 12, 7")
    route = np.array(run_mission(simulator(), settings, baseline=baseline).route)
    workspace = Workspace(Area.from_flat((0, 0, 20, 10)), settings.zones())
    assert workspace.allows(route[:-1], route[1:]).all()
    assert 20 < routes.length_of(route) <= 40.001
