"""Areas and zones clicked with the tools of the shipped RViz configuration, and the preview."""

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import PointStamped
from rcl_interfaces.srv import GetParameters
from ros_rig import PATIENT, ROOT, point_of
from shapely.geometry import LineString, Point, box

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.ros.inputs.drawing import Drawing

SQUARE, ZONE = [(0, 0), (10, 0), (10, 10), (0, 10)], [(4, 4), (6, 4), (6, 6), (4, 6)]


def tool(rig, topic):
    """Publishes as RViz's Publish Point does."""
    publisher = rig.node.create_publisher(PointStamped, topic, 5)
    rig.wait(publisher.get_subscription_count)

    def click(*corners, frame="map"):
        for x, y in corners:
            message = PointStamped()
            message.header.frame_id, message.point.x, message.point.y = frame, float(x), float(y)
            publisher.publish(message)

    return click


def shipped_tools(rig):
    config = yaml.safe_load((ROOT / "config/explorer.rviz").read_text())
    tools = config["Visualization Manager"]["Tools"]
    tools = [each for each in tools if each["Class"] == "rviz_default_plugins/PublishPoint"]
    assert not any(each["Single click"] for each in tools)
    return [tool(rig, each["Topic"]["Value"]) for each in tools]


def shapes(rig):
    client = rig.node.create_client(GetParameters, "ssp_explorer/get_parameters")
    rig.wait(client.service_is_ready)
    answer = client.call_async(GetParameters.Request(names=["area", "keep_out"]))
    rig.wait(answer.done)
    area, zones = answer.result().values
    return list(area.double_array_value), zones.string_value


def plan(rig):
    return [point_of(pose) for path in rig.heard["plan"][-1:] for pose in path.poses]


def test_an_area_and_a_zone_are_drawn_previewed_kept_and_driven(rig, robot):
    settings = {"autostart": True, "budget": 60, "speed": 2, **PATIENT}
    settings["state_file"] = str(rig.folder / "state.npz")
    process = rig.start(**settings)
    area, zone = shipped_tools(rig)
    rig.wait(lambda: rig.markers("canvas"))

    area((0, 0), (9, 9), (9, 0), (0, 9), (0, 0))
    rig.wait_to_hear("the drawn area is refused: it crosses itself")
    rig.wait(lambda: rig.markers("refusal"))
    area((30, 30))
    rig.wait(lambda: rig.markers("drawing"))
    assert rig.call("discard_drawing").message == "corners dropped: 1"
    area(*SQUARE)
    rig.wait(lambda: [len(marker.points) for marker in rig.markers("drawing")[:2]] == [4, 4])
    area((0.2, -0.1))
    rig.wait_to_hear("paused: an area was drawn")
    rig.wait(lambda: plan(rig) and not rig.markers("drawing"))

    before = plan(rig)
    zone(*ZONE, ZONE[0])
    rig.wait(lambda: plan(rig) != before and rig.markers("keep_out"))
    assert not LineString(plan(rig)).intersects(box(4, 4, 6, 6))
    rig.wait(lambda: any("route=" in marker.text for marker in rig.markers("legend")))
    assert rig.count("route_duration") == pytest.approx(rig.count("route_length") / 2, abs=1)
    assert rig.figures["limit"] == "budget" and rig.count("time_remaining") == 30
    assert "the planned route is" in rig.log
    drawn = shapes(rig)
    assert drawn == (np.ravel(SQUARE).tolist(), "4.0, 4.0, 6.0, 4.0, 6.0, 6.0, 4.0, 6.0")

    rig.call("save")
    rig.kill(process)
    rig.start(**settings)
    rig.wait(lambda: "resumed after" in rig.log)
    rig.heard["plan"].clear()
    shown = rig.wait(lambda: plan(rig))
    assert shapes(rig) == drawn and not robot.goals
    rig.call("resume")
    rig.wait(lambda: robot.goals)
    assert LineString(shown[:3]).distance(Point(point_of(robot.goals[0]))) < 0.01


def test_clicks_in_another_frame_are_transformed_or_refused_by_name(rig):
    class Frames:
        def lookup(self, frame, stamp):
            return Transform((100.0, 0.0, 0.0)) if frame == "odom" else None

        def explain(self, frame, what):
            return f"{what} are in frame '{frame}'"

    drawn = []
    drawing = Drawing(rig.node, Frames(), drawn.append, None)
    click = tool(rig, "~/area_point")
    click((3, 3), frame="elsewhere")
    rig.wait(lambda: drawing.update() or "'elsewhere'" in drawing.refusal)
    click(*SQUARE, SQUARE[0], frame="odom")
    rig.wait(lambda: drawing.update() or drawn)
    assert drawn[0].bounds.tolist() == [[100, 110], [0, 10]]
