import queue
from unittest import mock

import pytest

from ssp_explorer.mission.locator import Reading
from ssp_explorer.mission.ports import Plan, PlanRequest
from ssp_explorer.planning import Area, Explorer
from ssp_explorer.ros.worker import Worker
from ssp_explorer.settings import Settings


class Harness:
    def __init__(self):
        self.wakes, self.errors = queue.Queue(), []
        self.worker = Worker(Settings(budget=50), lambda: self.wakes.put(None), self.errors.append)
        self.worker.observe([Reading(1.0, 1.0, 20.0, 0.0)])
        self.worker.set_area(Area.from_flat([0, 0, 10, 10]))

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
    assert harness.plan(travelled=50) == Plan()


def test_readings_from_before_the_area_are_kept(harness):
    harness.plan()
    harness.worker.close(60)
    assert harness.worker.maps.statistics["mapped_readings"] == 1


def test_the_area_can_move_during_a_mission(harness):
    harness.plan()
    harness.worker.set_area(Area.from_flat([12, 0, 30, 10]))
    assert harness.plan().waypoint[0] > 12


def test_a_failure_in_the_model_is_reported_and_survived(harness):
    with mock.patch.object(Explorer, "next_waypoint", side_effect=ArithmeticError("singular")):
        assert "singular" in harness.plan().obstacle
    assert "singular" in harness.errors[0]
    assert harness.plan().waypoint
