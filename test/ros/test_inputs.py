"""The inputs through real rclpy, and through real tf2_ros where it is installed."""

import math
import os
import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
import rclpy
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist
from inputs_bench import LATCHED, TF2_STAND_IN, Bench
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import BatteryState, NavSatFix
from std_msgs.msg import Float64

from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.ros.inputs.topics import Topic, seconds
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.settings import SettingError, Settings

BOX = [43.47, -80.54, 43.471, -80.539]
CORNER = Datum(43.47, -80.54)


@pytest.fixture
def start(ros_context, monkeypatch):
    if find_spec("tf2_ros") is None:
        monkeypatch.setitem(sys.modules, "tf2_ros", TF2_STAND_IN)
    benches = []

    def make(**settings):
        benches.append(Bench(ros_context, **settings))
        return benches[-1]

    yield make
    for bench in benches:
        bench.close()


def at(bench, x, y):
    return lambda: bench.state.position == pytest.approx((x, y), abs=0.01)


def read_at(bench, x, y):
    return lambda: bench.readings and math.dist(bench.readings.position[-1], (x, y)) < 0.01


def says(bench, words):
    return lambda: words in bench.problems


def fix(bench, latitude, longitude, status=0):
    message = bench.stamped(NavSatFix(latitude=latitude, longitude=longitude), "gps")
    message.status.status = status
    bench.send("odom", message)


def grid(bench, yaw=0.0):
    message = bench.stamped(OccupancyGrid(data=[0] * 12), "map")
    message.info.width, message.info.height, message.info.resolution = 4, 3, 1.0
    turn = message.info.origin.orientation
    turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
    bench.send("costmap", message, LATCHED)


def test_costmap_patches_are_applied_within_bounds(start):
    kind, bench = pytest.importorskip("map_msgs.msg").OccupancyGridUpdate, start()

    def patch(x, y, data, stamp=0.0):
        message = bench.stamped(kind(x=x, y=y, width=2, height=1, data=data), "map", stamp)
        bench.send("costmap_updates", message, LATCHED)

    grid(bench)
    patch(2, 1, [100, 99])
    bench.until(lambda: bench.count("costmap_patches"))
    before = bench.inputs.costmaps.latest
    patch(0, 0, [100, 100], stamp=5.0)  # from before the grid
    for x, y, data in [(3, 0, [100] * 2), (-1, 0, [100] * 2), (0, 3, [100] * 2), (0, 0, [100])]:
        patch(x, y, data)
    bench.until(lambda: bench.count("dropped_costmap_patches") == 5)
    assert "ignoring a patch" in bench.problems and bench.inputs.costmaps.latest == before
    patch(1, 1, [7, 7], stamp=bench.now)
    bench.until(lambda: bench.inputs.costmaps.latest != before)
    assert bench.inputs.costmaps.latest.cells.tolist() == [[0] * 4, [0, 7, 7, 99], [0] * 4]
    assert before.cells[1].tolist() == [0, 0, 100, 99]


def test_a_yawed_grid_is_honoured_with_a_warning(start):
    bench = start()
    grid(bench, yaw=0.5)
    bench.until(says(bench, "yaw in its origin"))
    assert bench.inputs.costmaps.latest.origin == pytest.approx((0, 0, 0.5))
    grid(bench)
    bench.until(lambda: "yaw" not in bench.problems)


def test_a_clock_mismatch_is_named(start):
    bench = start()
    bench.until(says(bench, "odom are more than 2 s"), lambda: bench.odometry(1, 1, stamp=1.8e9))
    assert "use_sim_time" in bench.problems
    bench.until(
        says(bench, "stamps on tf are far from this node's clock; check use_sim_time"),
        lambda: bench.odometry(1, 1, "odom"),
        lambda: bench.transform("map", "odom", 0, 0, stamp=1.8e9),
    )
    assert bench.state.position is None


def test_clock_jumps_clear_tf_and_queues(start):
    bench = start()
    bench.transform("base_link", "probe", 1, 0, "tf_static")
    for jumps, (now, shift) in enumerate([(1000.0, 0), (10.0, 50), (1e6, 100)]):
        bench.now = now
        bench.until(lambda: True)
        assert (bench.count("clock_jumps"), bench.count("pending_readings")) == (jumps, 0)
        assert bench.state.position is None and not bench.state.sensor_live
        assert bench.state.clock_jumped or not jumps
        bench.until(
            read_at(bench, shift + 2, 1),
            lambda: bench.odometry(1, 1, "odom"),
            lambda shift=shift: bench.transform("map", "odom", shift, 0),
            lambda: bench.reading(20, "probe"),
        )
        assert bench.state.sensor_live and bench.state.odometer == 0
        assert not bench.state.clock_jumped
        bench.until(lambda: bench.count("pending_readings"), lambda: bench.reading(1, stamp=2e6))


def test_the_namespace_s_tf_comes_before_the_shared_one(start):
    bench = start(robot_frame="base_link", sensor_frame="boom")
    acts = [lambda: bench.transform("map", "base_link", 9, 9, "/tf"), lambda: bench.reading(20)]
    bench.until(read_at(bench, 9, 9), *acts)
    assert "tf does not link it to the robot" in bench.problems
    bench.transform("base_link", "boom", 2, 0, "tf_static")
    acts.append(lambda: bench.transform("map", "base_link", 1, 1, facing_north=True))
    bench.until(read_at(bench, 1, 3), *acts)
    assert at(bench, 1, 1)() and not bench.problems


def test_best_effort_is_received_and_silence_is_named(start):
    bench = start()
    acts = [lambda: bench.odometry(1, 2), lambda: bench.reading(20, "unknown_to_tf")]
    bench.until(read_at(bench, 1, 2), *acts)
    bench.until(says(bench, f"{bench.namespace}/measurement is silent"), acts[0])
    bench.until(says(bench, f"{bench.namespace}/odom is silent"))
    bench.until(at(bench, 4, 4), lambda: bench.transform("map", "base_link", 4, 4))
    bench.until(at(bench, 1, 2), acts[0])


def test_poses_40_km_away_do_no_harm(start):
    bench = start(area=[0, 0, 10, 10])
    lost = [lambda: bench.odometry(40e3, 0), lambda: bench.reading(20)]
    bench.until(says(bench, "over 10 km from the area"), *lost)
    assert bench.state.position is None
    bench.until(read_at(bench, 1, 1), lambda: bench.odometry(1, 1), lost[1])
    bench.odometry(9, 9, stamp=bench.now + 0.05)
    bench.until(lambda: bench.count("pose_glitches"), lambda: bench.odometry(1, 1), lost[1])
    assert set(map(tuple, bench.readings.position.tolist())) == {(1, 1)}
    assert bench.state.odometer == 0


def test_zeros_from_from_ll_give_no_datum(start):
    kind = pytest.importorskip("robot_localization.srv").FromLL
    bench, truth, frame = start(area_latlon=BOX, saved=(1.0, 2.0, 0.0)), [], ["odom"]

    def convert(request, response):
        for datum in truth:
            place = (request.ll_point.latitude, request.ll_point.longitude)
            response.map_point.x, response.map_point.y = datum.to_metres([place])[0].tolist()
        return response

    def witness():
        bench.send("odometry/gps", bench.stamped(Odometry(), frame[-1]))

    bench.until(says(bench, "set parameter 'datum'"))
    bench.robot.create_service(kind, "fromLL", convert)
    bench.until(says(bench, "it works in frame 'odom'"), witness)
    frame.append("map")
    bench.until(says(bench, "degenerate"), witness)
    assert bench.state.datum is None
    truth.append(Datum(43.47, -80.54, math.pi / 2))
    bench.until(lambda: bench.state.datum)
    assert bench.state.datum == pytest.approx(truth[0], abs=1e-6)


def test_ohms_become_a_concentration(start):
    settings = {"sensor_scale": 1e4, "sensor_exponent": -1, "log_scale": True, "units": "ppm"}
    bench = start(valid_range=[1, 1e9], **settings)
    still = [lambda: bench.odometry(1, 1)]
    bench.until(says(bench, "out-of-range"), *still, lambda: bench.reading(0))
    bench.until(says(bench, "above log_floor"), *still, lambda: bench.reading(1e8))
    bench.until(lambda: bench.readings.raw[-1] == 50, *still, lambda: bench.reading(50))
    median, _ = Calibration(Settings(**settings)).real(bench.readings.value[-1], 0.0)
    assert median == pytest.approx(200) and not bench.problems


@pytest.mark.parametrize("kind", [PoseStamped, PoseWithCovarianceStamped])
def test_other_kinds_of_pose(start, kind):
    bench, message = start(), kind()
    getattr(message.pose, "pose", message.pose).position.x = 3.0
    bench.until(at(bench, 3, 0), lambda: bench.send("odom", bench.stamped(message, "map")))


def test_a_wrong_type_on_odom_is_an_error_and_the_battery_is_received(start):
    bench = start()
    bench.until(says(bench, "expected one of nav_msgs"), lambda: bench.send("odom", Twist()))
    assert bench.inputs.error and bench.state.battery is None
    charge = BatteryState(percentage=50.0)
    bench.until(lambda: bench.state.battery == 0.5, lambda: bench.send("battery_state", charge))


@pytest.mark.parametrize(
    ("settings", "position"),
    [
        ({"datum": CORNER}, (0, 111.10)),
        ({"navigator": "none"}, (0, 0)),
        ({"navigator": "none", "saved": CORNER}, (0, 111.10)),
        ({"navigator": "none", "area_latlon": BOX}, (-40.46, 55.55)),
    ],
)
def test_fixes_are_projected(start, settings, position):
    bench = start(**settings)
    bench.until(says(bench, "no fix"), lambda: fix(bench, 10.0, 10.0, status=-1))
    fix(bench, 43.8, -80.54)
    bench.until(at(bench, *position), lambda: fix(bench, 43.471, -80.54))
    assert bench.state.datum and bench.state.odometer == 0


def test_no_datum_is_guessed_for_a_robot_that_takes_goals(start):
    bench = start(saved=CORNER)
    bench.until(says(bench, "set parameter 'datum'"), lambda: fix(bench, 43.471, -80.54))
    assert bench.state.position is None


def test_a_datum_with_its_numbers_swapped_is_refused(start):
    with pytest.raises(SettingError, match="latitude comes first"):
        start(area_latlon=BOX, datum=[-80.54, 43.47])


def test_a_message_without_a_stamp_is_dated_by_its_arrival(ros_context):
    node = rclpy.create_node("unstamped", context=ros_context, namespace=f"/bare_{os.getpid()}")
    publisher, arrivals = node.create_publisher(Float64, "level", 10), []
    topic = Topic(node, "level", partial(seconds, node), lambda time, _: arrivals.append(time))
    executor = SingleThreadedExecutor(context=ros_context)
    executor.add_node(node)
    while not publisher.get_subscription_count():
        topic.update()
    for _ in range(2):  # The first shows whether the middleware records arrivals.
        sent, count = seconds(node), len(arrivals)
        publisher.publish(Float64())
        executor.spin_once(timeout_sec=0.2)
        collected = seconds(node)
        while len(arrivals) == count:
            topic.update()
    node.destroy_node()
    assert sent <= arrivals[-1] <= collected


def test_a_1_khz_sensor_builds_no_backlog(start):
    bench = start(sensor_response=0.5)
    moving = [lambda: bench.odometry(1, 1, "odom"), lambda: bench.transform("map", "odom", 1, 0)]
    bench.until(read_at(bench, 2, 1), *moving, lambda: bench.reading(0))
    pending = []

    def burst():
        pending.append(bench.count("pending_readings"))
        for stamp in bench.now - np.arange(100)[::-1] * 1e-3:
            bench.reading(1, stamp=stamp)
        for _ in range(18):
            bench.spin()

    bench.until(lambda: len(pending) == 30, *moving, burst)
    bench.until(lambda: bench.readings.raw.sum() == 3000, *moving)
    assert max(pending) <= 200
