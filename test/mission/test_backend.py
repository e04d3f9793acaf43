import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

from ssp_explorer.geometry.workspace import AreaSource
from ssp_explorer.mission.backend import Backend
from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.plans import Plan, PlanRequest
from ssp_explorer.planning import Area, Explorer, Workspace
from ssp_explorer.readings import Readings
from ssp_explorer.settings import Settings

SETTINGS, SQUARE = Settings(budget=50), Workspace(Area.from_flat([0, 0, 10, 10]))


@pytest.fixture
def logger():
    return mock.Mock()


@pytest.fixture
def backend(logger):
    backend = Backend(ThreadPoolExecutor(1), logger)
    backend.observe(Readings.of(0.0, (1.0, 1.0), 20.0))
    yield backend
    backend.close()


def plan(backend, workspace=SQUARE, travelled=0.0, **request):
    return backend.plan(SETTINGS, workspace, PlanRequest((1.0, 1.0), travelled, **request))


def test_blocked_is_not_finished(backend):
    assert plan(backend, avoid=((5.0, 5.0),), radius=99).result().blocked_reason
    assert plan(backend).result().waypoint
    assert plan(backend, travelled=50).result() == Plan(finish_reason="the budget is spent")


def test_readings_from_before_the_area_are_saved_and_then_mapped(backend):
    assert len(backend.state().result().backlog) == 1
    backend.refresh_maps(SETTINGS, SQUARE, None)
    state = backend.state().result()
    assert (len(state.backlog), state.model["readings"]) == (0, 1)
    assert backend.maps.statistics["mapped_readings"] == 1


def test_the_area_can_move_during_a_mission(backend):
    plan(backend).result()
    assert plan(backend, Workspace(Area.from_flat([12, 0, 30, 10]))).result().waypoint[0] > 12


def test_a_superseded_plan_is_never_made_and_a_costmap_is_read_once(backend):
    grids, free = [Costmap(np.zeros((10, 10), np.int8), 1.0) for _ in range(2)], threading.Event()
    backend.free_space(mock.Mock(obstacles=lambda: free.wait() and mock.Mock()))
    with mock.patch.object(Costmap, "obstacles", autospec=True, return_value=None) as read:
        old, new = (plan(backend, costmap=grid) for grid in grids)
        free.set()
        assert new.result().waypoint and plan(backend, costmap=grids[1]).result().waypoint
    assert old.cancelled()
    read.assert_called_once_with(grids[1])


def test_a_failure_in_the_model_is_reported_and_survived(backend, logger):
    with mock.patch.object(Explorer, "next_route", side_effect=ArithmeticError("singular")):
        assert plan(backend).exception()
    assert plan(backend).result().waypoint
    assert "singular" in backend.error and "Traceback" in logger.error.call_args[0][0]


def test_an_observed_area_waits_for_the_costmap(backend):
    observed = Workspace(SQUARE.area, source=AreaSource.OBSERVED)
    assert "costmap" in plan(backend, observed).result().blocked_reason


def test_home_is_reached_in_a_large_area_too(backend):
    large = Workspace(Area.from_flat([0, 0, 2000, 2000]))
    home = plan(backend, large, 19.0, home=(20.0, 1.0), finish_reason="called home")
    assert home.result().waypoint == (20, 1)
