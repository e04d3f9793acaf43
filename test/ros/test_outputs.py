"""The cloud, the markers and the mask's topics."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from nav_msgs.msg import OccupancyGrid
from ros_rig import AREA, PATIENT, point_of
from sensor_msgs.msg import PointCloud2, Temperature
from shapely.geometry import MultiPolygon, box
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.map_snapshot import Answer, MapSnapshot
from ssp_explorer.planning import Area, Best
from ssp_explorer.planning.excursion import Excursion
from ssp_explorer.ros.clouds import POINT, encode_cloud
from ssp_explorer.ros.grids import grid_message
from ssp_explorer.ros.outputs.markers import map_markers
from ssp_explorer.ros.outputs.publishers import LATCHED, MapTopics

FAR = 5e6


def maps(size=8):
    area = Area.from_flat([FAR, FAR, FAR + 1, FAR + 1])
    grid = MapGrid.covering(area, size)
    mean = 101325 + 1e-3 * np.add.outer(10 * (grid.ys - FAR), grid.xs - FAR)
    mean[0, 1] = np.nan
    layers = {"mean": mean, "variance": np.full_like(mean, 4.0), "acquisition": mean}
    best = Best(np.array([FAR, FAR]), 3.0, 0.5)
    home, anomalies = (FAR, FAR + 0.5), np.array([[FAR + 0.25, FAR + 0.5, 90], [FAR, FAR + 1, -7]])
    return MapSnapshot(Workspace(area, [area]), grid, layers, {}, best, home, anomalies)


@pytest.mark.parametrize(("size", "count"), [(8, 63), (1000, 250**2)])
def test_the_cloud_is_exact_far_from_the_origin_and_of_bounded_size(size, count):
    cloud = encode_cloud(Header(), maps(size))
    points = np.frombuffer(cloud.data, POINT)
    assert len(points) == cloud.width == count
    assert {item.name: item.offset for item in cloud.fields} == {
        name: POINT.fields[name][1] for name in POINT.names
    }
    expected = 1e-3 * (10 * (points["exact_y"] - FAR) + points["exact_x"] - FAR)
    np.testing.assert_allclose(points["mean"] - 101325, expected, atol=1e-9)
    assert (points["std"] == 2).all()


def test_markers_have_units_and_replace_all_earlier_ones():
    ranges = {"mean": (1.0, 2.0), "variance": (3.0, 4.0)}
    route = [(FAR + 0.1, FAR), (FAR + 0.2, FAR + 0.3)]
    clear, *markers = map_markers(Header(), maps(), ranges, "ppm", route, "done").markers
    assert clear.action == Marker.DELETEALL
    groups = {"area", "keep_out", "legend", "route", "home", "best", "anomalies", "finish_reason"}
    assert {marker.ns for marker in markers} == groups
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    assert {"mean[ppm]=2\nvariance[(ppm)^2]=4", "best[ppm]=3\nstd=0.5"} <= {m.text for m in markers}
    cubes, *labels = (marker for marker in markers if marker.ns == "anomalies")
    assert [(p.x, p.y + cubes.pose.position.y - FAR) for p in cubes.points] == [(0.25, 0.5), (0, 1)]
    assert [label.text for label in labels] == ["anomaly[ppm]=90", "anomaly[ppm]=-7"]
    assert all(abs(point.x) + abs(point.y) <= 2 for m in markers for point in m.points)
    assert map_markers(Header(), None, ranges, "", (), None).markers == [clear]


def test_markers_show_the_contour_its_area_and_the_radius_of_the_best_place():
    patch = box(FAR, FAR, FAR + 1, FAR + 1)
    contour = MultiPolygon([patch.difference(patch.buffer(-0.25))])
    answer = Answer(7.5, True, Excursion(0.7512, (0.7, 0.8123), 1.0, contour))
    shown = replace(maps(), answer=answer, best=Best(np.array([FAR, FAR]), 3.0, 0.5, 0.4))
    markers = map_markers(Header(), shown, {"exceedance": (0, 1)}, "ppm", (), None).markers
    texts = {marker.text for marker in markers if marker.ns == "legend"}
    assert {"exceedance=1", "below[ppm]=7.5\narea[m^2]=0.75\n95%=0.70..0.81"} <= texts
    rings = [marker.points for marker in markers if marker.ns == "contour"]
    assert [max(point.x for point in ring) for ring in rings] == [1, 0.5]
    assert all(ring[0] == ring[-1] for ring in rings)
    (circle,) = (m for m in markers if m.ns == "best" and m.type == Marker.LINE_STRIP)
    assert [np.hypot(p.x, p.y) for p in circle.points] == pytest.approx([0.4] * len(circle.points))


def test_a_threshold_is_answered_live_and_unseen_floor_is_told_at_the_end(rig, robot):
    cells = np.zeros((10, 10), np.int8)
    cells[5:] = -1
    costmap = grid_message(Header(frame_id="map"), MapGrid((0.0, 0.0), 1.0, 10, 10), cells)
    rig.node.create_publisher(OccupancyGrid, "costmap", LATCHED).publish(costmap)
    rig.start(area=[0, 0, 10, 10], units="K", **PATIENT)
    rig.wait(lambda: rig.count("mapped_readings") and rig.count("floor_area"))
    assert "best_radius" in rig.figures and not rig.heard["exceedance"]

    rig.set(threshold=-1000.0)
    assert (
        rig.latest_map("exceedance")[2] == pytest.approx(1)
        and 98 in rig.heard["exceedance"][0].data
    )
    rig.wait(lambda: rig.count("threshold_area") and rig.markers("contour"))
    for key in ("threshold_area_low", "threshold_area", "threshold_area_high", "floor_area"):
        assert rig.count(key) == pytest.approx(50, abs=0.1)

    rig.set(threshold="auto")
    rig.wait(lambda: set(rig.heard["exceedance"][-1].data) == {-1} and not rig.markers("contour"))
    rig.wait(lambda: "threshold_area" not in rig.figures)
    rig.set(budget=0.01)
    robot.position = (1.2, 1.0)
    rig.wait(lambda: "of 50 m^2 of known floor" in rig.status.message)
    assert rig.figures["state"] == "finished"


def test_the_filter_info_names_the_mask(rig):
    kind = pytest.importorskip("nav2_msgs.msg").CostmapFilterInfo
    heard = []
    MapTopics(rig.node, "map", "")
    rig.node.create_subscription(kind, "~/keepout_filter_info", heard.append, LATCHED)
    info = rig.wait(lambda: heard)[0]
    assert (info.type, info.base, info.multiplier) == (0, 0, 1)
    assert info.filter_mask_topic == f"{rig.namespace}/rig/keepout_mask"


def test_suggestions_never_fail_and_late_listeners_get_the_maps(rig, robot):
    rig.start(area=AREA, navigator="none", progress_timeout=0.1, units="K", **PATIENT)
    rig.wait(lambda: rig.count("mapped_readings") and rig.heard["waypoint"])

    volatile, clouds, masks = [], [], []
    rig.node.create_subscription(OccupancyGrid, "ssp_explorer/mean", volatile.append, 5)
    rig.node.create_subscription(PointCloud2, "ssp_explorer/cloud", clouds.append, 5)
    rig.node.create_subscription(OccupancyGrid, "ssp_explorer/keepout_mask", masks.append, LATCHED)
    rig.wait(lambda: volatile and clouds and masks and rig.count("goals_sent") > 1)
    assert np.frombuffer(clouds[-1].data, POINT)["mean"] == pytest.approx(20, abs=0.1)
    assert len(masks) == 1 and set(masks[0].data) >= {-1, 100}
    assert any("mean[K]=20" in marker.text for marker in rig.markers("legend"))
    assert point_of(rig.markers("home")[0]) == robot.position
    assert not rig.count("goals_failed") and not robot.goals


def test_an_anomaly_is_shown_until_a_later_reading_refutes_it(rig, robot):
    rig.start(area=AREA, navigator="none", units="K", **PATIENT)
    rig.wait(lambda: rig.count("mapped_readings"))
    # Out along a line with one wild reading, to rest at its end.
    places = [(x, 1.0) for x in np.linspace(1, 7, 61).tolist()]
    steps, noise = enumerate(places), itertools.cycle([0.0, 0.01, -0.01, 0.02])

    def drive():
        index, robot.position = next(steps, (None, robot.position))
        robot.reading = Temperature(temperature=90.0 if index == 40 else 20 + next(noise))

    robot.before_tick = drive
    rig.wait(lambda: rig.count("anomalies") == 1 and len(rig.markers("anomalies")) == 2)
    cube, label = rig.markers("anomalies")
    assert point_of(cube) == pytest.approx(places[40], abs=0.11) and label.text == "anomaly[K]=90"

    rig.wait(lambda: robot.position == places[-1])
    steps = ((None, place) for place in places[::-1])
    rig.wait(lambda: not (rig.count("anomalies") or rig.markers("anomalies")))
    assert rig.count("spikes") == 1
