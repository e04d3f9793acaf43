"""A second survey, through a node in another process."""

import signal

import numpy as np
import pytest
from ros_rig import AREA, PATIENT
from sensor_msgs.msg import Temperature

from ssp_explorer import FieldModel
from ssp_explorer.cli import main
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.progress import Progress
from ssp_explorer.mission.record import describe
from ssp_explorer.planning import Area
from ssp_explorer.readings import Readings
from ssp_explorer.saved.run import SavedRun
from ssp_explorer.saved.snapshot import MapState, write_snapshot
from ssp_explorer.settings import Settings


def save_slope(path):
    """An earlier run, in which the field was 10 + x."""
    points = np.random.default_rng(0).uniform(0, 10, (300, 2))
    readings = Readings.of(np.arange(300.0), points, 10 + points[:, 0])
    settings, workspace = Settings(area=AREA, units="K"), Workspace(Area.from_flat(AREA))
    record = describe(SavedRun().record, settings, {}, Progress(), workspace, None)
    path.parent.mkdir()
    write_snapshot(path, record, MapState(None, readings), None)


def test_a_baseline_is_the_prior_outlives_a_restart_and_is_never_altered(rig, robot, capsys):
    earlier, today = rig.folder / "then", rig.folder / "today.npz"
    save_slope(earlier / "mission.npz")
    untouched = {path: path.read_bytes() for path in earlier.iterdir()}
    robot.reading = Temperature(temperature=14.0)  # where it was 11
    common = {"state_file": str(today), "autostart": False, **PATIENT}
    process = rig.start(area=AREA, baseline=str(earlier), **common)
    rig.wait(lambda: rig.count("mapped_readings") > 10)
    process.send_signal(signal.SIGINT)
    assert rig.wait_for_exit(process) == 0

    rig.figures, robot.reading = {}, None
    rig.heard["change"].clear()
    rig.start(**common)
    rig.wait(lambda: rig.count("changed_regions"))
    assert rig.latest_map("change")[2][10, 10] == pytest.approx(3, abs=0.2)
    mean = FieldModel.load(today).predict([(1, 1), (9, 1)])[0]
    assert mean == pytest.approx([14, 22], abs=0.3)
    assert main(["fit", str(today), "--out", str(rig.folder / "out"), "--grid-size", "100"]) == 0
    assert "rose: integral" in capsys.readouterr().out
    assert {path: path.read_bytes() for path in earlier.iterdir()} == untouched


def test_a_baseline_of_another_frame_is_refused_by_name(rig):
    save_slope(earlier := rig.folder / "then/mission.npz")
    assert rig.wait_for_exit(rig.start(area=AREA, baseline=str(earlier), global_frame="odom"))
    assert "it was saved with global_frame 'map', not 'odom'" in rig.log
