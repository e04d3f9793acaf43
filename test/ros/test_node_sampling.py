"""Spot sampling, with a service and a sensor in another process."""

import numpy as np
import pytest
from ros_rig import AREA
from sensor_msgs.msg import Temperature
from std_srvs.srv import Trigger

from ssp_explorer import FieldModel
from ssp_explorer.saved import log


def test_a_silent_sensor_is_asked_at_each_site_and_its_late_reading_is_mapped_there(rig, robot):
    robot.reading, robot.script, sites = None, ["arrive"] * 50, []
    sensor = rig.node.create_publisher(Temperature, "measurement", 10)
    channel = rig.node.create_publisher(Temperature, "soil", 10)

    def sample(_, response):
        sites.append(robot.position)
        response.success, response.message = len(sites) > 1, "the pump is dry"
        if response.success:
            reading = Temperature(temperature=sum(robot.position))
            reading.header.stamp.sec = rig.node.get_clock().now().to_msg().sec - 600
            channel.publish(Temperature(temperature=robot.position[0]))
            sensor.publish(reading)
        return response

    state_file = rig.folder / "mission.npz"
    settings = {"samples": 3, "sample_service": "take", "max_speed": 0, "pose_timeout": 30}
    settings["channels"] = ["soil"]
    rig.start(area=AREA, state_file=str(state_file), sensor_timeout=0.5, **settings)
    rig.wait_to_hear(f"nothing serves {rig.namespace}/take")
    rig.wait(sensor.get_subscription_count)
    rig.wait(channel.get_subscription_count)
    rig.node.create_service(Trigger, "take", sample)
    rig.wait_to_hear("take failed (the pump is dry)")
    rig.wait_to_hear("finished: the samples are taken")
    assert rig.count("sampled") == rig.count("readings") == 3 == len(sites) - 1
    assert "silent" not in rig.status.message
    assert rig.call("save").success
    ((soil, _),) = log.read(log.log_path(state_file), channel=1)
    assert len(soil) == 3 and soil.value == pytest.approx(soil.position[:, 0], abs=0.05)
    places = FieldModel.load(state_file).visited(0.01)
    assert sorted(places.ravel()) == pytest.approx(sorted(np.ravel(sites[1:])), abs=0.05)
