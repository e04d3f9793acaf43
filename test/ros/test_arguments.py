"""Text reaches the parameters as it was typed, through the real rcl."""

import json

import pytest
import rclpy

from ssp_explorer.ros.arguments import quote_text
from ssp_explorer.ros.parameters import declare_parameters, given_parameters
from ssp_explorer.settings import SPECS, Settings

PLAIN = ["y", "N", "on", "off", "true", "1e3", "007", "0x1F", "nan", "null", "~", "µSv/h", "a:b"]
NO_YAML = ["%", "a: b", "m #2", '"', "'", "5'", "[ppm]", "[1]", "{", "*", "-", "a\\b", "x:=y", ""]


@pytest.fixture
def start(ros_context, tmp_path):
    """Declare the settings on a node with these ROS arguments."""
    nodes = []

    def start(*arguments, on_change=None):
        words = quote_text(["--ros-args", *arguments], SPECS, tmp_path)
        options = {"start_parameter_services": False, "enable_rosout": False}
        nodes.append(rclpy.create_node("a", context=ros_context, cli_args=words, **options))
        settings = Settings.from_mapping(given_parameters(nodes[-1]))
        declare_parameters(nodes[-1], settings, on_change)
        return nodes[-1], settings

    yield start
    for node in nodes:
        node.destroy_node()


def test_any_text_survives_the_command_line_bare_or_in_quotes(start):
    for text in [*PLAIN, *NO_YAML, "long " * 40 + "text"]:
        for typed in (text, json.dumps(text), "'" + text.replace("'", "''") + "'"):
            assert start("-p", f"units:={typed}")[1].units == text


def test_every_text_parameter_is_covered_and_the_others_keep_their_types(start):
    names = ["global_frame", "robot_frame", "sensor_frame", "measurement_field", "state_file"]
    words = [word for name in names for word in ("--param", f"a:{name}:=y")]
    words += ["-p", "minimize:=y", "-p", "keep_out:=[[1, 1, 2, 2.5]]", "-r", "units:=y"]
    node, settings = start(*words)
    assert [getattr(settings, name) for name in names] == ["y"] * len(names)
    assert settings.minimize is True
    assert settings.keep_out == "1.0, 1.0, 2.0, 2.5"
    assert node.resolve_topic_name("units") == "/y"


def test_text_survives_a_file(start, tmp_path):
    file = tmp_path / "params.yaml"
    for text in [*PLAIN, ""]:
        file.write_text(f"/**:\n  ros__parameters:\n    units: {text}\n    minimize: y\n", "utf-8")
        settings = start("--params-file", str(file))[1]
        assert (settings.units, settings.minimize) == (text, True)


def test_only_sound_changes_are_passed_on(start):
    changes = []
    node, _ = start("-p", "budget:=5", on_change=lambda *change: changes.append(change))
    assert (node.get_parameter("budget").value, list(given_parameters(node))) == (5, ["budget"])
    node.set_parameters([rclpy.Parameter("dwell", value=-1), rclpy.Parameter("clearance", value=1)])
    assert changes == [(Settings(budget=5, clearance=1), {"clearance"})]
