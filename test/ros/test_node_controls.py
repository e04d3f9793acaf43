"""The operator's services, and what is kept on disk. KILLS=100 makes the long version of a test."""

import os
import random
import re
import time
from pathlib import Path

import numpy as np
import pytest
from ros_rig import AREA, PATIENT, point_of

from ssp_explorer import FieldModel
from ssp_explorer.saved.log import log_path
from ssp_explorer.saved.run import read_run


def test_pause_resume_home_save_and_reset(rig, robot):
    robot.script = ["arrive"] * 3
    rig.start(area=AREA, autostart=False, max_leg=3, **PATIENT)
    rig.wait_to_hear("paused")
    assert not rig.call("return_home").success
    assert rig.call("resume").success
    rig.wait(lambda: len(robot.goals) == 4 and rig.figures["state"] == "driving")
    steps = np.diff([(1, 1), *map(point_of, robot.goals)], axis=0)
    assert np.linalg.norm(steps, axis=1).max() <= 3 + 1e-6
    rig.call("pause")
    rig.wait(lambda: robot.cancelled == 1 and rig.figures["state"] == "paused")

    robot.script = ["arrive"] * 20
    assert rig.call("return_home").success
    rig.wait_to_hear("finished: the robot was called home, and the robot is home")
    assert robot.position == pytest.approx((1, 1), abs=0.75)

    path = Path(rig.call("save").message)
    assert path.is_relative_to(rig.folder) and f"saving to {path}" in rig.log
    assert read_run(path).record["progress"]["home"] == [1, 1]
    assert np.loadtxt(log_path(path), delimiter=",", skiprows=1)[0, 1:5].tolist() == [1, 1, 20, 20]

    sent = rig.count("goals_sent")
    assert str(path) in rig.call("reset").message
    rig.wait_to_hear("paused: the mission was reset")
    assert rig.count("goals_sent") == 0 and rig.figures["state_file"] != str(path)
    assert read_run(path).record["progress"]["goals_sent"] == sent >= 4


@pytest.mark.timeout(3600)
def test_a_killed_mission_resumes_paused_with_its_map_budget_and_home(rig):
    path, rng = rig.folder / "state.npz", random.Random(0)
    rig.start(module="ssp_explorer.ros.simulator", speed=3.0, rate=20.0, start=[2.0, 3.0])
    settings = {"area": [0, 0, 40, 34], "state_file": str(path), **PATIENT}
    missing = []
    for _ in range(int(os.environ.get("KILLS", 1))):
        before = rig.count("travelled")
        process = rig.start(autostart=True, **settings)
        rig.wait(lambda: rig.count("travelled") > before + 8 and path.exists())  # noqa: B023
        moment = time.monotonic() + rng.uniform(0, 2.5)
        rig.wait(lambda: time.monotonic() > moment)  # noqa: B023
        rig.kill(process)
        killed, run = time.time(), read_run(path)
        missing.append(killed - run.state.backlog.time.max())
    print(f"{len(missing)} kills; seconds of readings missing: at most {max(missing):.2f}")
    assert "KILLS" not in os.environ or max(missing) < 2.5

    rig.start(**settings)
    rig.wait_to_hear("paused: resumed from the state file")
    assert rig.count("travelled") >= round(run.record["progress"]["travelled"], 2) > 0
    assert (rig.count("home_x"), rig.count("home_y")) == pytest.approx((2, 3), abs=0.01)
    rig.wait(lambda: rig.count("mapped_readings") > rig.count("readings"))
    assert np.ptp(rig.latest_map("mean")[2]) > 0


def test_a_damaged_state_file_stops_the_node_and_is_left_alone(rig):
    (path := rig.folder / "state.npz").write_text("my notes")
    assert rig.wait_for_exit(rig.start(area=AREA, state_file=str(path))) == 2
    assert re.search(r"state_file.*damaged", rig.log) and path.read_text() == "my notes"


def test_a_disk_that_cannot_be_written_does_not_stop_the_mission(rig, robot):
    (rig.folder / "ssp_explorer").write_text("in the way of the run's folder")
    rig.start(area=AREA, **PATIENT)
    rig.wait_to_hear("cannot save to")
    assert not rig.call("save").success and not rig.call("reset").success
    rig.wait(lambda: robot.goals)
    (rig.folder / "ssp_explorer").unlink()
    assert FieldModel.load(rig.call("save").message).readings > 0
