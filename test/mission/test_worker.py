import queue
import time
from unittest import mock

import numpy as np
import pytest
from ssp_explorer.mission.state import SavedState
from ssp_explorer.mission.survey import Survey
from ssp_explorer.mission.worker import Worker

from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.plans import Plan, PlanRequest
from ssp_explorer.planning import Area, Explorer
from ssp_explorer.sensing.synchronizer import Reading
from ssp_explorer.settings import Settings


class Harness:
    def __init__(self):
        self.wakes, self.errors = queue.Queue(), []
        self.worker = Worker(
            Settings(budget=50),
            SavedState({}),
            lambda: self.wakes.put(None),
            self.errors.append,
            mock.Mock(),
        )
        self.worker.observe([Reading(1.0, 1.0, 20.0, 0.0, 20.0)])
        self.move(Area.from_flat([0, 0, 10, 10]))

    def move(self, area):
        self.worker.configure(Settings(budget=50), area, ())

    def plan(self, travelled=0.0, radius=0.0):
        self.worker.request(PlanRequest((1.0, 1.0), travelled, ((5.0, 5.0),), radius))
        self.wakes.get(timeout=60)
        return self.worker.poll()


@pytest.fixture
def harness():
    harness = Harness()
    yield harness
    harness.worker.close(60)


def test_blocked_is_not_finished(harness):
    assert harness.plan(radius=99).obstacle
    assert harness.plan().waypoint
    assert harness.plan(travelled=50) == Plan(ending="the budget is spent")


def test_readings_from_before_the_area_are_kept(harness):
    harness.plan()
    harness.worker.close(60)
    assert harness.worker.maps.statistics["mapped_readings"] == 1


def test_the_area_can_move_during_a_mission(harness):
    harness.plan()
    harness.move(Area.from_flat([12, 0, 30, 10]))
    assert harness.plan().waypoint[0] > 12


def test_only_the_last_costmap_is_read_and_only_for_a_decision(harness):
    with mock.patch.object(Costmap, "obstacles", autospec=True, return_value=None) as read:
        for _ in range(3):
            harness.worker.costmap = Costmap(np.zeros((10, 10), np.int8), 1.0)
            harness.move(harness.worker.area)  # wakes the thread
            time.sleep(0.1)
        assert harness.plan().waypoint and harness.plan().waypoint
    read.assert_called_once_with(harness.worker.costmap)


def test_a_failure_in_the_model_is_reported_and_survived(harness):
    with mock.patch.object(Explorer, "next_waypoint", side_effect=ArithmeticError("singular")):
        assert "singular" in harness.plan().obstacle
    assert "singular" in harness.errors[0]
    assert harness.plan().waypoint


def test_a_resumed_mission_with_no_area_waits_for_the_costmap():
    survey = Survey(Settings(), Area.from_flat([0, 0, 10, 10]), given=False)
    resumed = Survey.restored(Settings(), survey.checkpoint())
    assert "costmap" in resumed.plan(PlanRequest((1.0, 1.0), 0.0, (), 0.0)).obstacle


def test_home_is_reached_in_a_large_area_too():
    survey = Survey(Settings(), Area.from_flat([0, 0, 2000, 2000]), given=True)
    request = PlanRequest((20.0, 1.0), 19.0, (), 0.0, home=(1.0, 1.0), ending="called home")
    assert survey.plan(request).waypoint == (1, 1)
