"""The simulator on a map, and the baselines on it and on open ground."""

import numpy as np
import pytest
from rooms import save_map, save_rooms

from ssp_explorer.planning import Area, routes
from ssp_explorer.planning.terrain import Terrain
from ssp_explorer.settings import SettingError, Settings
from ssp_explorer.sim import Field, SimSettings, Simulator, World, run_mission
from ssp_explorer.sim.baselines import BASELINES, lawnmower
from ssp_explorer.sim.world import Refusal


@pytest.fixture
def rooms(tmp_path):
    return World.load(SimSettings(map=str(save_rooms(tmp_path))))


def keeps_off_the_walls(world, route):
    return world.obstacles.known_free(routes.resampled(np.array(route), 0.02)).all()


def test_a_field_is_stretched_over_other_bounds():
    field = Field(np.arange(200.0).reshape(10, 20), 1).stretched(np.array([[-5.0, 0], [10, 40]]))
    assert field.extent == pytest.approx((-5, 10, 0, 40), abs=0.05)
    assert field.sample([[-2.5, 25], [-4.9, 10.1]]) == pytest.approx([99.5, 0], abs=0.2)


def test_the_robot_starts_in_the_largest_room_even_if_the_corner_is_in_another(tmp_path):
    world = World.load(SimSettings(map=str(save_rooms(tmp_path, origin=[0, 0, np.pi]))))
    assert world.start == pytest.approx((-9.1, -5.6), abs=0.3)
    assert world.field.contains(world.area.vertices).all()


def test_the_way_goes_through_the_door(rooms):
    way = rooms.way(np.array([3.0, 1]), np.array([7.0, 1]))
    assert keeps_off_the_walls(rooms, way)
    assert way[-1] == pytest.approx((7, 1))
    assert 8 < routes.length_of(way) < 10


def test_a_goal_beside_a_wall_is_approached_and_others_are_refused(rooms):
    assert 4.4 < rooms.way(rooms.start, np.array([4.85, 1]))[-1, 0] < 4.71
    for goal, why in [
        ((13, 1), Refusal.OUTSIDE),
        ((np.nan, 1), Refusal.OUTSIDE),
        ((11, 3), Refusal.NO_PATH),
    ]:
        assert rooms.way(rooms.start, np.array(goal, dtype=float)) is why


def test_a_map_or_a_start_without_room_is_refused(tmp_path):
    path = str(save_rooms(tmp_path))
    with pytest.raises(SettingError, match="'start': expected a free place"):
        World.load(SimSettings(map=path, start=(5, 1)))
    with pytest.raises(ValueError, match="no free space for a robot of radius 9 m"):
        World.load(SimSettings(map=path, radius=9))
    with pytest.raises(ValueError, match="no free space: check"):
        World.load(SimSettings(map=str(save_map(tmp_path, np.zeros((9, 9), dtype=np.uint8)))))


@pytest.mark.parametrize("baseline", [None, *BASELINES])
@pytest.mark.slow
def test_every_policy_keeps_off_the_walls_and_within_the_budget(rooms, baseline):
    simulator = Simulator(SimSettings(speed=2), world=rooms)
    record = run_mission(simulator, Settings(budget=25, grid_size=24), baseline=baseline)
    assert keeps_off_the_walls(rooms, record.route)
    assert routes.length_of(np.array(record.route)) == pytest.approx(record.distances[-1])
    assert 12 < record.distances[-1] < 25.5
    assert np.isnan(record.truth[:, record.grid.xs > 9.5]).all()


def test_the_lawnmower_is_the_densest_that_fits():
    bounds = [(0, 12), (0, 8)]
    route = lawnmower(bounds, 52, (0, 0))
    lanes = [(0.5, 1), (11.5, 1), (11.5, 3), (0.5, 3), (0.5, 5), (11.5, 5), (11.5, 7), (0.5, 7)]
    np.testing.assert_allclose(route, [(0, 0), *lanes])
    np.testing.assert_allclose(
        lawnmower(bounds, 52, (0, 0), Terrain(Area.from_bounds(bounds)).around(np.zeros(2))), route
    )
