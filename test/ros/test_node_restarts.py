"""What outlives a restart, and what never starts the robot by surprise."""

import json
import signal

import pytest
from ros_rig import AREA, PATIENT, point_of
from sensor_msgs.msg import BatteryState, MagneticField, Temperature
from shapely.geometry import LineString, box

from ssp_explorer.saved.run import read_run


@pytest.fixture
def start(rig):
    def start(**settings):
        rig.status, rig.figures = None, {}
        return rig.start(state_file=str(rig.folder / "state.npz"), **PATIENT, **settings)

    return start


def saved(rig):
    return read_run(rig.folder / "state.npz").record


def stop(rig, process):
    process.send_signal(signal.SIGINT)
    assert rig.wait_for_exit(process) == 0


def assert_stays(rig, robot, text):
    """The node says `text` while it maps for a second, and sends no goal."""
    goals = len(robot.goals)
    rig.wait(lambda: rig.count("readings") > 20 and text in rig.status.message)
    readings = rig.count("readings")
    rig.wait(lambda: rig.count("readings") > readings + 20)
    assert text in rig.status.message and len(robot.goals) == goals


def test_a_pause_a_recall_and_the_end_outlive_a_kill_even_with_autostart(rig, robot, start):
    robot.script = ["arrive"] * 2
    process = start(area=AREA, max_leg=3)
    rig.wait(lambda: len(robot.goals) == 3)
    rig.call("pause")
    rig.wait(lambda: saved(rig)["progress"]["paused"])
    rig.kill(process)
    process = start(autostart=True)
    assert_stays(rig, robot, "paused: an operator asked for it")

    rig.call("return_home")
    rig.wait(lambda: saved(rig)["progress"]["called_home"] and len(robot.goals) == 4)
    rig.kill(process)
    robot.script = ["arrive"] * 20
    process = start(autostart=True)
    rig.wait_to_hear("finished: the robot was called home, and the robot is home")
    stop(rig, process)

    start(autostart=True)
    assert_stays(rig, robot, "finished: the robot was called home")
    robot.script, goals = [], len(robot.goals)
    rig.call("resume")
    rig.wait(lambda: len(robot.goals) > goals)


def test_a_resumed_mission_keeps_its_settings_unless_new_ones_are_given(rig, robot, start):
    launch = {"area": AREA, "keep_out": "8, 0, 10, 10", "budget": 40, "objective": "seek"}
    process = start(**launch, return_home=True, time_limit=900, minimize=True, units="ppm")
    rig.wait(lambda: robot.goals)
    assert rig.set(keep_out="4, 0, 10, 10").successful
    stop(rig, process)
    before = saved(rig)["settings"]

    stop_at = len(robot.goals) + 8
    robot.script, legs = ["arrive"] * 8, [robot.position]
    process = start(autostart=True, keep_out=launch["keep_out"], budget=500)
    rig.wait(lambda: len(robot.goals) > stop_at)
    legs += map(point_of, robot.goals[-9:])
    assert not LineString(legs).intersects(box(4, 0, 10, 10))
    stop(rig, process)
    assert saved(rig)["settings"] == {**before, "budget": 500}


def test_the_holes_of_an_area_file_are_kept_too(rig, robot, start):
    def ring(size):
        return [[11 + size * x, 48 + size * y] for x, y in [(-1, -1), (1, -1), (1, 1), (-1, 1)]]

    site = rig.folder / "site.geojson"
    site.write_text(json.dumps({"type": "Polygon", "coordinates": [ring(2e-4), ring(5e-5)]}))
    process = start(area_file=str(site), datum=[48, 11], autostart=False)
    rig.wait(lambda: rig.markers("keep_out"))
    stop(rig, process)
    start()
    rig.wait_to_hear("resumed from the state file")
    rig.heard["markers"].clear()
    assert len(rig.wait(lambda: rig.markers("keep_out"))) == 1


def test_setting_an_area_does_not_start_a_paused_robot(rig, robot, start):
    start()
    rig.wait_to_hear("paused")
    assert rig.set(area=[0.0, 0.0, 10.0, 10.0]).successful
    assert_stays(rig, robot, "paused")
    rig.call("resume")
    rig.wait(lambda: robot.goals)


def test_an_area_in_degrees_waits_and_says_so(rig, robot, start):
    start(area=[1.47, 1.54, 1.471, 1.541])
    assert_stays(rig, robot, "looks like degrees")
    assert rig.set(area=[0.0, 0.0, 10.0, 10.0]).successful
    rig.wait(lambda: robot.goals)


def test_no_goal_is_sent_on_a_low_battery(rig, robot, start):
    battery = rig.node.create_publisher(BatteryState, "battery_state", 10)
    packs = [BatteryState(percentage=p, location=f"id{p}") for p in (0.1, 0.9)]
    rig.node.create_timer(1.0, lambda: [battery.publish(pack) for pack in packs])
    start(area=AREA, return_home=True)
    rig.wait_to_hear("finished: the battery is low")
    assert not robot.goals


def test_the_robot_drives_on_from_blind_ground_and_stops_where_it_read_well(rig, robot):
    robot.reading = Temperature(temperature=float("nan"))
    rig.start(area=AREA, pose_timeout=30, sensor_timeout=3)
    rig.wait(lambda: robot.goals)
    robot.reading = Temperature(temperature=20.0)
    rig.wait(lambda: rig.count("mapped_readings") > 5)
    robot.reading, robot.script = Temperature(temperature=float("nan")), ["arrive"] * 50
    rig.call("pause"), rig.call("resume")
    rig.wait_to_hear("waiting: the sensor stays invalid on ground that read well before")
    assert robot.position == pytest.approx((1, 1), abs=0.75)


def test_two_quantities_never_share_a_map(rig, robot, start):
    robot.reading = MagneticField()
    process = start(area=AREA, measurement_field="wrong", units="T", autostart=False)
    rig.wait_to_hear("measurement_field")
    assert rig.set(measurement_field="magnetic_field.x").successful
    rig.wait(lambda: rig.count("readings"))
    assert "another field" in rig.set(measurement_field="magnetic_field.y").reason
    stop(rig, process)
    before = (rig.folder / "state.npz").read_bytes()
    for other in ({"units": "ppm"}, {"measurement_field": "magnetic_field.y"}):
        rig.kill(process)
        assert rig.wait_for_exit(process := start(**other)) == 2
        assert f"it was saved with {next(iter(other))}" in rig.log
    assert (rig.folder / "state.npz").read_bytes() == before


def test_a_run_in_the_default_folder_is_locked(rig, robot):
    rig.start(area=AREA, **PATIENT)
    path = rig.wait(lambda: rig.figures.get("state_file"))
    assert rig.wait_for_exit(rig.start("-r", "__node:=second", state_file=path)) == 2
    assert "another node is using it" in rig.log


def test_a_failed_last_save_gives_a_non_zero_exit(rig, robot):
    (rig.folder / "ssp_explorer").write_text("in the way of the run's folder")
    process = rig.start(area=AREA, **PATIENT)
    rig.wait_to_hear("cannot save to")
    process.send_signal(signal.SIGINT)
    assert rig.wait_for_exit(process) == 1
