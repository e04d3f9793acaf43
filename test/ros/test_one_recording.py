"""One recording gives the same readings through the node, a bag and a table."""

import sys
from pathlib import Path

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from rclpy.time import Time
from sensor_msgs.msg import Temperature

from ssp_explorer.formats.bag import Topics, read_bag
from ssp_explorer.formats.table import Columns, read_table
from ssp_explorer.readings import Readings
from ssp_explorer.saved import log
from ssp_explorer.settings import Settings

pytest.importorskip("rosbags")
sys.path.append(str(Path(__file__).parents[1] / "formats"))
import bag_writer

SENSOR = {
    "sensor_delay": 0.23,
    "sensor_response": 0.5,
    "sensor_scale": 2.0,
    "valid_range": [0.0, 100.0],
    "pose_timeout": 30.0,  # so that a busy machine gives up no reading
}
ROWS, RATE, GLITCH = 300, 20, 150
NOT_A_NUMBER, OUT_OF_RANGE = [60, 61, 200], [90, 250]


def path(seconds):
    return np.column_stack([1 + 0.5 * seconds, 5 + np.sin(seconds / 4)])


def recording(start):
    """Rows of time, x, y and the number."""
    seconds = np.arange(ROWS) / RATE
    rows = np.column_stack([start + seconds, path(seconds), 20 + 5 * np.sin(seconds)])
    rows[NOT_A_NUMBER, 3], rows[OUT_OF_RANGE, 3] = np.nan, 999
    # A table loses the whole row with a glitch, where the others lose only its pose.
    rows[GLITCH, 2:] = 45, np.nan
    return rows


def collected(batches):
    readings = Readings.concatenate(batch for batch, _ in batches)
    readings = readings[readings.valid]
    return readings[np.argsort(readings.time)]


def through_the_node(rig, count):
    """Publish a recording that has just ended, and return it with the readings in the log."""
    state = rig.folder / "run.npz"
    poses = rig.node.create_publisher(Odometry, "odom", ROWS)
    sensor = rig.node.create_publisher(Temperature, "measurement", ROWS)
    rig.start(area=[0, 0, 10, 10], navigator="none", state_file=str(state), **SENSOR)
    rig.wait(lambda: rig.status and all(p.get_subscription_count() for p in (poses, sensor)))
    # Best effort may lose what is sent before the node, too, has matched the publishers.
    nowhere, nothing = Odometry(), Temperature(temperature=np.nan)
    nowhere.pose.pose.position.x, nothing.header.stamp.sec = np.nan, 1

    def received():
        poses.publish(nowhere)
        sensor.publish(nothing)
        return rig.count("dropped_poses") and rig.count("dropped_readings")

    rig.wait(received)
    rows = recording(rig.node.get_clock().now().seconds_nanoseconds()[0] - ROWS / RATE)
    for time, x, y, number in rows.tolist():
        odometry, reading = Odometry(), Temperature(temperature=number)
        odometry.header.frame_id = "map"
        odometry.header.stamp = reading.header.stamp = Time(seconds=time).to_msg()
        odometry.pose.pose.position.x, odometry.pose.pose.position.y = x, y
        poses.publish(odometry)
        sensor.publish(reading)
    rig.wait(lambda: rig.count("readings") >= count)
    assert rig.call("save").success and rig.count("pose_glitches") == 1
    return rows, collected(log.read(log.log_path(state)))


def through_a_bag(folder, rows):
    messages = []
    for time, x, y, number in rows.tolist():
        messages.append((time, "/odom", bag_writer.odometry(time, x, y, frame="map")))
        messages.append((time, "/measurement", bag_writer.temperature(time, number)))
    bag = bag_writer.write(folder / "bag", messages)
    return collected(read_bag(bag, Settings(**SENSOR), Topics()).batches)


def through_a_table(folder, rows):
    table = folder / "table.csv"
    np.savetxt(table, rows, "%.17g", ",", header="time,x,y,value", comments="")
    return collected(read_table(table, Columns(), Settings(**SENSOR)).batches)


@pytest.mark.slow
def test_the_node_a_bag_and_a_table_give_the_same_readings(rig, tmp_path):
    count = len(through_a_table(tmp_path, recording(bag_writer.EPOCH)))
    assert ROWS - 20 < count < ROWS - 6, "but for the invalid ones, and those before the first pose"
    rows, live = through_the_node(rig, count)
    np.testing.assert_allclose(live.position, path(live.time - rows[0, 0]), atol=1e-3)
    assert np.abs(live.value - 2 * live.raw).max() > 0.1, "the response was undone"
    for readings in (through_a_bag(tmp_path, rows), through_a_table(tmp_path, rows)):
        np.testing.assert_array_equal(readings.raw, live.raw)
        for name in ("time", "position", "value"):  # The log has four decimals.
            found, logged = getattr(readings, name), getattr(live, name)
            np.testing.assert_allclose(found, logged, rtol=0, atol=1e-4, err_msg=name)
