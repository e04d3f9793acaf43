"""Several sensors on one node."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import RelativeHumidity
from std_msgs.msg import Float64
from waypoint_follower import SETTINGS, Follower, check_the_hill_is_mapped

from ssp_explorer.ros.grids import decode_grid
from ssp_explorer.ros.outputs.publishers import LATCHED

CHANNELS = {
    "channels": ["humidity", "gas"],
    "humidity.units": "percent",
    "humidity.sensor_scale": 100,
    "gas.log_scale": True,
    "gas.sensor_timeout": 0.5,
    "wind.units": "m/s",
}


def humidity(x, y):
    return 0.5 + 0.2 * np.sin(x / 2) * np.cos(y / 2)


def test_channels_are_mapped_in_their_own_units_outlive_a_silent_one_and_are_resumed(rig):
    Follower(rig.node)
    damp = rig.node.create_publisher(RelativeHumidity, "humidity", 100)
    gas = rig.node.create_publisher(Float64, "gas", 100)

    def read(odometry):
        place = odometry.pose.pose.position
        value = float(humidity(place.x, place.y))
        damp.publish(RelativeHumidity(header=odometry.header, relative_humidity=value))
        if not rig.count("gas.readings"):
            gas.publish(Float64(data=400.0))

    rig.node.create_subscription(Odometry, "odom", read, 100)
    heard = {}
    for name, kind in (("mean", OccupancyGrid), ("scale", DiagnosticArray)):
        topic = f"ssp_explorer/humidity/{name}"
        rig.node.create_subscription(kind, topic, lambda m, n=name: heard.update({n: m}), LATCHED)

    def humidity_is_mapped():
        if len(heard) < 2 or heard["mean"].header != heard["scale"].header:
            return False
        xs, ys, mean = decode_grid(heard["mean"], heard["scale"], "mean")
        truth = 100 * humidity(xs, ys[:, None])
        return np.sqrt(np.mean((mean - truth) ** 2)) < 0.2 * truth.std()

    state_file = str(rig.folder / "mission.npz")
    node = rig.start(state_file=state_file, **SETTINGS, **CHANNELS)
    check_the_hill_is_mapped(rig)
    rig.wait_to_hear(f"channel gas: {rig.namespace}/gas is silent")
    assert "wind is not in 'channels'" in rig.log
    assert not rig.set(**{"humidity.sensor_scale": 1.0}).successful
    assert rig.call("save").success
    read_of_gas = rig.count("gas.readings")
    rig.kill(node)

    heard.clear()
    rig.figures = {}
    rig.start(state_file=state_file, **SETTINGS)
    rig.wait(humidity_is_mapped)
    rig.wait(lambda: rig.count("gas.mapped_readings") >= read_of_gas > 0)
    assert abs(rig.count("gas.mean_max") - 400) < 4
