import math

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from ros_rig import AREA
from sensor_msgs import msg as sensors
from std_msgs import msg as plain

from ssp_explorer.sensing.messages import make_reader


def test_no_goal_until_there_is_an_area_a_pose_and_a_sensor(rig, robot):
    reading, robot.reading, robot.position = robot.reading, None, None
    rig.start(without=["tf2_ros", "tf2_msgs"], sensor_timeout=2)
    for topic in ("odom", "measurement"):
        rig.wait(lambda topic=topic: f"{rig.namespace}/{topic} is silent" in rig.log)
    rig.wait_to_hear("'area' is not set")
    assert rig.status.level != rig.status.OK

    assert "expected x_min" in rig.set(area=[1, 2, 3]).reason
    assert rig.set(area=AREA).successful
    assert not rig.set(area="").successful
    rig.call("resume")
    rig.wait_to_hear("no fresh pose")
    robot.position = (1.0, 1.0)
    rig.wait_to_hear("no live sensor")
    assert robot.goals == [] and rig.heard["waypoint"] == []

    robot.reading = reading
    rig.wait(lambda: robot.goals)
    assert robot.goals[0].header.frame_id == "map"
    assert robot.goals[0].header.stamp.sec == 0


def test_bad_values_are_counted_and_stop_the_robot(rig, robot):
    rig.start(area=AREA, pose_timeout=1, sensor_timeout=1)
    rig.wait(lambda: robot.goals and rig.count("readings") > 10)
    assert (rig.count("dropped_readings"), rig.count("dropped_poses")) == (0, 0)

    robot.reading.temperature = math.nan
    rig.wait_to_hear("measurement carries only NaN")
    rig.wait(lambda: robot.cancelled)
    robot.position = (math.inf, 1.0)
    rig.wait_to_hear("odom carries only NaN")
    assert min(rig.count("dropped_readings"), rig.count("dropped_poses")) > 0

    sent = len(robot.goals)
    robot.position, robot.reading.temperature = (1.0, 1.0), 20.0
    rig.wait(lambda: len(robot.goals) > sent)
    assert rig.latest_map("mean")[2] == pytest.approx(20.0, abs=0.01)


def test_any_message_type_is_read_through_a_path(rig, robot):
    robot.reading, robot.topic = Twist(), "wind"
    robot.reading.angular.y = -3e-5
    rig.start("-r", "measurement:=wind", area=AREA, measurement_field="angular.w")
    rig.wait_to_hear("parameter 'measurement_field': expected a numeric field")
    assert rig.status.level == rig.status.ERROR and "angular.y" in rig.status.message
    assert robot.goals == []
    assert rig.set(measurement_field="angular.y").successful
    rig.wait(lambda: rig.count("mean_max") == pytest.approx(-3e-5, rel=0.01))


def test_another_frame_without_tf2_is_explained(rig, robot):
    robot.frame = "odom"
    rig.start(area=AREA, without=["tf2_ros"])
    rig.wait(lambda: rig.count("unplaced_readings"))
    rig.wait_to_hear("tf2_ros cannot be imported")
    assert "set global_frame to 'odom'" in rig.status.message
    assert (robot.goals, rig.count("readings")) == ([], 0)


def test_a_clock_mismatch_is_named(rig, robot):
    rig.start(area=AREA, use_sim_time=True)
    rig.wait_to_hear("check use_sim_time")
    assert robot.goals == []


def test_standard_messages_need_no_field():
    magnetic = sensors.MagneticField()
    magnetic.magnetic_field.z = -2.0
    for message in [
        magnetic,
        sensors.Temperature(temperature=2.0),
        sensors.Illuminance(illuminance=2.0),
        sensors.FluidPressure(fluid_pressure=2.0),
        sensors.RelativeHumidity(relative_humidity=2.0),
        sensors.Range(range=2.0, max_range=5.0),
        plain.Float32(data=2.0),
        plain.Float64(data=2.0),
        plain.Int16(data=2),
        plain.Float32MultiArray(data=[2.0]),
    ]:
        name = f"{type(message).__module__.split('.')[0]}/msg/{type(message).__name__}"
        assert make_reader(name, message)(message) == 2.0, name


def test_a_parked_robot_with_noisy_poses_spends_no_budget(rig, robot):
    random = np.random.default_rng(0)

    def shaken_until(condition, x):
        def shake():
            robot.position = tuple(random.normal((x, 1.0), 0.1).tolist())
            return condition()

        rig.wait(shake)

    rig.start(area=AREA, budget=220.0)
    shaken_until(lambda: robot.goals and rig.count("readings") > 80, x=1.0)
    assert rig.count("travelled") < 1
    shaken_until(lambda: rig.count("travelled") > 1, x=2.5)
