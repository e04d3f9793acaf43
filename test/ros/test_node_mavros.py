"""The node with navigator:=mavros, against stand-ins for an ArduPilot boat and a PX4 copter."""

import json
import signal

import numpy as np
import pytest

pytest.importorskip("mavros_msgs", reason="needs mavros_msgs")

from scripted_mavros import RATE, Boat, Multicopter, degrees, temperature

WIDTH, HEIGHT = 60, 40
SETTINGS = {"navigator": "mavros", "goal_tolerance": 2.5, "grid_size": 16, "resume_after": 0.1}


@pytest.fixture
def area_file(tmp_path):
    corners = [0j, WIDTH, complex(WIDTH, HEIGHT), HEIGHT * 1j, 0j]
    ring = [degrees(corner)[::-1] for corner in corners]
    path = tmp_path / "area.geojson"
    path.write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    return str(path)


def let_pass(rig, vehicle, seconds):
    end = vehicle.steps + seconds * RATE
    rig.wait(lambda: vehicle.steps >= end)


def check_the_fence(vehicle):
    track = np.array(vehicle.track) - complex(WIDTH, HEIGHT) / 2
    assert np.abs(track.real).max() <= WIDTH / 2
    assert np.abs(track.imag).max() <= HEIGHT / 2


def test_a_boat_outlasts_its_pilot_a_lost_link_and_a_killed_node_and_finishes(rig, area_file):
    boat = Boat(rig.node, 15 + 20j)
    settings = {**SETTINGS, "area_file": area_file, "turning_radius": 4.0, "budget": 70}
    settings["state_file"] = str(rig.folder / "boat.npz")
    node = rig.start(**settings)
    rig.wait_to_hear("the autopilot is in MANUAL")
    boat.mode = "GUIDED"
    rig.wait(lambda: abs(boat.position - (15 + 20j)) > 10)

    boat.mode = "HOLD"
    rig.wait_to_hear("an operator has taken over")
    count = len(boat.setpoints)
    let_pass(rig, boat, 0.5)
    assert len(boat.setpoints) <= count + 1  # One may have been on its way.
    boat.mode = "GUIDED"
    rig.wait(lambda: boat.speed > 4)

    def check_it_stops_within_the_lookahead():
        left_at = boat.position
        rig.wait(lambda: boat.speed == 0)
        assert abs(boat.position - left_at) <= 2 * settings["turning_radius"] + 1

    boat.linked = False
    check_it_stops_within_the_lookahead()
    rig.wait(lambda: "no heartbeat" in str(rig.status))
    boat.linked = True
    rig.wait(lambda: boat.speed > 4)
    rig.kill(node)
    check_it_stops_within_the_lookahead()

    # The new origin moves neither the map nor the area.
    boat.restart(origin=300 + 100j)
    rig.start(**settings, autostart=True)
    rig.wait_to_hear("finished: the budget is spent")
    check_the_fence(boat)
    assert rig.count("goals_failed") == 0
    xs, ys, mean = rig.latest_map("mean")
    assert mean.max() - mean.min() > 1
    west, south = (axis[0] - (axis[1] - axis[0]) / 2 for axis in (xs, ys))
    for point in boat.track[-100::20]:
        cell = np.abs(ys - south - point.imag).argmin(), np.abs(xs - west - point.real).argmin()
        assert mean[cell] == pytest.approx(temperature(point), abs=0.8)


def test_a_multicopter_holds_its_height_and_its_place_and_finishes(rig, area_file):
    copter = Multicopter(rig.node, 10 + 10j)
    copter.flying = False
    node = rig.start(**SETTINGS, area_file=area_file, budget=50, sensor_timeout=1, min_battery=0.3)
    rig.wait(lambda: copter.accepts_offboard)
    copter.mode = "OFFBOARD"
    rig.wait_to_hear("the vehicle has not taken off")
    copter.mode, copter.flying, copter.z = "POSCTL", True, 12.0
    rig.wait(lambda: copter.setpoints[-1][2] == 12.0)
    copter.mode = "OFFBOARD"
    rig.wait(lambda: abs(copter.velocity) > 3)
    height = copter.setpoints[-1][2]
    assert height == pytest.approx(12.0, abs=2 * copter.SAG)

    def check_it_holds():
        rig.wait(lambda: abs(copter.velocity) < 0.5)
        let_pass(rig, copter, 0.5)
        assert copter.mode == "OFFBOARD" and copter.setpoints[-1][2] == height
        assert abs(copter.setpoints[-1][1] - copter.setpoints[-4][1]) < 0.05

    assert rig.call("pause").success
    check_it_holds()
    assert rig.call("resume").success
    rig.wait(lambda: abs(copter.velocity) > 3)
    copter.sensing = False
    rig.wait_to_hear("no live sensor")
    check_it_holds()
    copter.sensing = True
    rig.wait(lambda: abs(copter.velocity) > 3)

    # The node must not wait for MAVROS's own timeout, nor take the vehicle out of its failsafe.
    copter.linked = False
    rig.wait(lambda: "no heartbeat" in str(rig.status))
    assert copter.mode == "AUTO.LOITER"
    copter.linked, copter.z = True, 20.0
    rig.wait_to_hear("an operator has taken over")
    rig.wait(lambda: copter.accepts_offboard)
    assert abs(copter.setpoints[-1][1] - copter.position) < 0.1
    copter.mode = "OFFBOARD"
    rig.wait_to_hear("finished: the budget is spent")
    assert copter.z == pytest.approx(20.0, abs=3 * copter.SAG)
    check_the_fence(copter)

    copter.charge = 0.1
    let_pass(rig, copter, 1.2)
    assert rig.set(budget=500.0).successful and rig.call("resume").success
    rig.wait_to_hear("battery")
    copter.charge = 0.9
    rig.wait(lambda: abs(copter.velocity) > 3)
    node.send_signal(signal.SIGINT)
    assert rig.wait_for_exit(node) == 0 and "not confirmed" not in rig.log
    assert abs(copter.setpoints[-1][1] - copter.setpoints[-4][1]) < 0.05
