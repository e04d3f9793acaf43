"""Our launch files beside a stand-in for Nav2's, under the real launch."""

import os
import shutil
import sys

import pytest
import yaml
from geometry_msgs.msg import Vector3
from rcl_interfaces.srv import GetParameters
from ros_rig import ROOT

pytest.importorskip("launch_ros", reason="needs launch and launch_ros")

from launch import LaunchDescription, LaunchDescriptionSource, LaunchService
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetLaunchConfiguration,
)
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration

OURS = ROOT / "launch/explore.launch.py"
# What nav2_bringup's launch files declare.
NAV2 = {"namespace": "", "use_sim_time": "false", "params_file": "nav2.yaml", "autostart": "true"}
MISSION = {"/**": {"ros__parameters": {"budget": 5}}}
GIVEN = {"autostart": "false", "params_file": "ours.yaml", "namespace": "a", "use_sim_time": "true"}
GOT = {"autostart": "false", "files": [MISSION], "namespace": "a", "use_sim_time": True}
either_order = pytest.mark.parametrize("order", [1, -1], ids=["ours first", "Nav2 first"])


def include(source, **arguments):
    if isinstance(source, list):
        source = LaunchDescriptionSource(LaunchDescription(source))
    elif isinstance(source, os.PathLike):
        source = AnyLaunchDescriptionSource(str(source))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())


class Bench:
    """Runs launch descriptions, and records the nodes in place of starting them."""

    def __init__(self):
        self.nodes, self.remappings, self.nav2_got = [], [], None

    def node(self, executable, parameters=(), namespace=None, condition=None, remappings=(), **_):
        from launch_ros.actions.node import Node

        def record(context):
            values = {"namespace": namespace} if namespace else {}
            for item in parameters:
                if isinstance(item, dict):
                    for name, value in item.items():
                        values[name] = value.evaluate(context) if hasattr(value, "value") else value
                else:
                    with open(item) as file:
                        values.setdefault("files", []).append(yaml.safe_load(file))
                    if "ssp_explorer_" in os.path.basename(item):
                        os.unlink(item)
            self.nodes.append((executable, values))

        self.remappings.append(remappings)
        action = Node(executable=executable, condition=condition)
        action.execute = record
        return action

    def nav2(self, **arguments):
        def record(context):
            self.nav2_got = {name: context.launch_configurations[name] for name in NAV2}

        declared = [DeclareLaunchArgument(name, default_value=NAV2[name]) for name in NAV2]
        return include([*declared, OpaqueFunction(function=record)], **arguments)

    def run(self, source, **command_line):
        """Launch as `ros2 launch` does, and return what each explorer is given."""
        service = LaunchService()
        service.include_launch_description(LaunchDescription([include(source, **command_line)]))
        assert service.run() == 0
        return [values for executable, values in self.nodes if executable == "explorer"]


@pytest.fixture
def bench(monkeypatch, tmp_path):
    bench = Bench()
    monkeypatch.setattr("launch_ros.actions.Node", bench.node)
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nav2.yaml").write_text("amcl: {ros__parameters: {global_frame: map}}")
    (tmp_path / "ours.yaml").write_text(yaml.safe_dump(MISSION))
    return bench


@pytest.mark.parametrize("autostart", ["true", "false"])
def test_the_command_line_is_obeyed(bench, autostart):
    assert bench.run(OURS, **{**GIVEN, "autostart": autostart}) == [{**GOT, "autostart": autostart}]


def test_a_channels_settings_reach_their_own_node_alone(bench):
    plain = {"channels": "humidity"}
    scaled = {**plain, "humidity.sensor_scale": "100"}
    first = include(OURS, **scaled, humidity="/bme280/humidity")
    assert bench.run([first, include(OURS, **plain)]) == [scaled, plain]
    remapped = [dict(each).get("humidity") for each in bench.remappings[::2]]
    assert remapped == ["/bme280/humidity", None]


@either_order
@pytest.mark.parametrize("ours", [{}, GIVEN])
@pytest.mark.parametrize("theirs", [{}, {**GIVEN, "namespace": "b"}, {"autostart": "true"}])
def test_neither_include_changes_the_other(bench, order, ours, theirs):
    explorers = bench.run([include(OURS, **ours), bench.nav2(**theirs)][::order])
    assert explorers == [GOT if ours else {}]
    assert bench.nav2_got == {**NAV2, **theirs}


@either_order
@pytest.mark.parametrize("ours", [{}, {"autostart": "false", "params_file": "ours.yaml"}])
@pytest.mark.parametrize("on_command_line", [False, True])
def test_what_a_parent_declares_for_nav2_stays_with_nav2(bench, order, ours, on_command_line):
    values = {"autostart": "True", "params_file": "./nav2.yaml"}
    declared = [DeclareLaunchArgument(name, default_value=values[name]) for name in values]
    nav2 = bench.nav2(**{name: LaunchConfiguration(name) for name in values})
    parent = [*declared, *[include(OURS, **ours), nav2][::order]]
    explorers = bench.run(parent, **(values if on_command_line else {}))
    assert explorers == [{"autostart": "false", "files": [MISSION]} if ours else {}]
    assert bench.nav2_got == {**NAV2, **values}


@either_order
def test_the_command_line_of_a_parent_reaches_us_whatever_nav2_is_given(bench, order):
    parent = [GroupAction([include(OURS)]), bench.nav2(**NAV2)][::order]
    assert bench.run(parent, **GIVEN, units="N") == [{**GOT, "units": "N"}]


def test_a_parent_hands_down_its_clock_and_namespace(bench):
    clock = DeclareLaunchArgument("use_sim_time", default_value="true")
    parent = [clock, SetLaunchConfiguration("namespace", "a"), include([include(OURS)])]
    assert bench.run(parent) == [{"namespace": "a", "use_sim_time": True}]


@either_order
def test_what_a_parent_declares_for_us_outlasts_the_arguments_of_nav2(bench, order):
    declared = [DeclareLaunchArgument(name, default_value=GIVEN[name]) for name in GIVEN]
    assert bench.run([*declared, *[include(OURS), bench.nav2(**NAV2)][::order]]) == [GOT]


@pytest.mark.parametrize("forwarding", [True, False])
def test_a_group_hands_down_its_values(bench, forwarding):
    group = GroupAction([include(OURS)], forwarding=forwarding, launch_configurations=GIVEN)
    assert bench.run([bench.nav2(), group]) == [GOT]


def test_a_second_explorer_gets_nothing_of_the_first(bench):
    source = AnyLaunchDescriptionSource(str(OURS))
    parent = [include(source, autostart="true", units="N"), include(source, namespace="b")]
    assert bench.run(parent) == [{"autostart": "true", "units": "N"}, {"namespace": "b"}]


@pytest.mark.parametrize("language", ["xml", "yaml"])
def test_a_parent_in_another_language(bench, tmp_path, language):
    pytest.importorskip(f"launch_{language}")
    own = {"name": "autostart", "value": "$(var go)"}
    declared = [{"arg": {"name": name, "default": NAV2[name]}} for name in NAV2]
    includes = [{"include": {"file": str(OURS), "arg": [own]}}, {"include": {"file": str(OURS)}}]
    texts = {
        "yaml": yaml.safe_dump({"launch": declared + includes}),
        "xml": "<launch>"
        + "".join(f'<arg name="{name}" default="{NAV2[name]}"/>' for name in NAV2)
        + f'<include file="{OURS}"><arg name="autostart" value="$(var go)"/></include>'
        + f'<include file="{OURS}"/></launch>',
    }
    (parent := tmp_path / f"parent.launch.{language}").write_text(texts[language])
    clock = {"use_sim_time": False}
    assert bench.run(parent, go="false") == [{"autostart": "false", **clock}, clock]


def test_gazebo_passes_its_arguments_on_and_keeps_a_sites_filters(bench, tmp_path, monkeypatch):
    packages = ["map_server", "controller", "planner", "behaviors", "bt_navigator"]
    installed = ["ros_gz_bridge", *(f"nav2_{name}" for name in packages)]
    monkeypatch.setattr("ament_index_python.packages.get_packages_with_prefixes", lambda: installed)
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("launch.actions.ExecuteProcess.execute", lambda *_: None)
    site = tmp_path / "site.yaml"
    site.write_text("global_costmap: {global_costmap: {ros__parameters: {filters: [speed]}}}")
    arguments = {"nav2_params_file": str(site), "autostart": "true", "isolate": "false"}
    gazebo = include(ROOT / "launch/gazebo.launch.py", **arguments, units="N")
    (explorer,) = bench.run([gazebo, bench.nav2()])
    assert explorer.pop("files")[0]["/**"]["ros__parameters"]["budget"] == 80
    assert explorer == {"autostart": "true", "units": "N", "use_sim_time": True}
    assert bench.nav2_got == NAV2
    costmap = {}
    for file in dict(bench.nodes)["planner_server"]["files"]:
        costmap.update(file["global_costmap"]["global_costmap"]["ros__parameters"])
    assert costmap["filters"] == ["speed", "explorer_keepout"]
    assert costmap["explorer_keepout"]["enabled"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ros2"), reason="needs the ros2 command")
@pytest.mark.parametrize("units", ["N", "1e3", "µSv/h: 5 % 'a' \"b\""])
def test_text_reaches_the_node_through_ros2_launch(rig, robot, monkeypatch, units):
    index = rig.folder / "share/ament_index/resource_index/packages"
    program = rig.folder / "lib/ssp_explorer/explorer"
    for folder in (index, program.parent):
        folder.mkdir(parents=True)
    (index / "ssp_explorer").touch()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m ssp_explorer.ros "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(rig.folder), prepend=os.pathsep)
    robot.reading = Vector3(y=3.0)
    words = [f"namespace:={rig.namespace}", "area:=[0, 0, 7.5, 5]", "measurement_field:=y"]
    rig.run("ros2", "launch", "--noninteractive", str(OURS), *words, f"units:={units}")
    rig.wait(lambda: rig.count("readings"))
    getter = rig.node.create_client(GetParameters, "ssp_explorer/get_parameters")
    rig.wait(getter.service_is_ready)
    answer = getter.call_async(GetParameters.Request(names=["units"]))
    rig.wait(answer.done)
    assert answer.result().values[0].string_value == units


def test_the_autopilots_defaults_give_way_to_arguments_and_to_a_file(bench, tmp_path):
    mavros = ROOT / "launch/mavros.launch.py"
    (tmp_path / "boat.yaml").write_text("/**: {ros__parameters: {clearance: 9.0}}")
    bench.run(mavros, area_file="lake.plan")
    plain, changed = bench.run(mavros, params_file="boat.yaml", goal_tolerance="4", budget="50")
    assert plain == {
        "navigator": "mavros",
        "area_file": "lake.plan",
        "goal_tolerance": "2.5",
        "clearance": "3.0",
    }
    assert changed == {
        "navigator": "mavros",
        "goal_tolerance": "4",
        "budget": "50",
        "files": [{"/**": {"ros__parameters": {"clearance": 9.0}}}],
    }


def test_the_fleets_demo_gives_three_robots_one_fleet_and_one_area(bench):
    explorers = bench.run(ROOT / "launch/fleet.launch.py", isolate="false")
    assert [values.pop("namespace") for values in explorers] == ["robot1", "robot2", "robot3"]
    assert explorers == explorers[:1] * 3
    assert explorers[0]["fleet"] and explorers[0]["area"] and explorers[0]["budget"]
