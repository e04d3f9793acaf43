import argparse
import json
from pathlib import Path

import pytest
import yaml

from ssp_explorer.settings import SPECS, SettingError, Settings, add_arguments, reference

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("budget", 50, 50.0),
        ("resolution", "1e-2", 0.01),
        ("seed", 3.0, 3),
        ("autostart", "False", False),
        ("area", [0, 0, 4, 2], (0.0, 0.0, 4.0, 2.0)),
        ("area", "[0, 0, 4.5, 2]", (0.0, 0.0, 4.5, 2.0)),
        ("area", [0, 0, 4, 0, 0, 3], (0.0, 0.0, 4.0, 0.0, 0.0, 3.0)),
    ],
)
def test_values_are_converted(name, given, expected):
    assert repr(getattr(Settings(**{name: given}), name)) == repr(expected)


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("budget", -1, "at least 0"),
        ("budget", float("nan"), "a number"),
        ("budget", True, "a number"),
        ("budget", "far", "a number"),
        ("seed", 1.5, "an integer"),
        ("grid_size", 5000, "from 2 to 1000"),
        ("autostart", 2, "true or false"),
        ("objective", "fastest", "one of map"),
        ("navigator", "nav3", "one of nav2"),
        ("global_frame", " ", "non-empty text"),
        ("measurement_field", "a..b", "a dotted path"),
        ("area", 4.0, "a list of numbers"),
        ("area", [0, 0, float("inf"), 1], "a list of numbers"),
        ("area", [0, 0, 1], "x_min, y_min"),
        ("area", [5, 0, 1, 1], "x_min, y_min"),
    ],
)
def test_errors_name_the_parameter_and_what_was_expected(name, given, expected):
    with pytest.raises(SettingError, match=f"parameter '{name}': expected .*{expected}.*, got "):
        Settings(**{name: given})


def test_zero_means_no_budget_and_automatic_resolution():
    options = Settings().explorer_options()
    assert (options["budget"], options["resolution"]) == (None, None)
    assert Settings(budget=7).explorer_options()["budget"] == 7


def test_options_share_the_checks(capsys):
    parser = argparse.ArgumentParser()
    add_arguments(parser, ["budget", "grid_size"])
    args = parser.parse_args(["--grid-size", "20"])
    assert Settings.from_mapping(vars(args)) == Settings(grid_size=20)
    with pytest.raises(SystemExit):
        parser.parse_args(["--budget", "-3"])
    assert "--budget: expected a number, at least 0" in capsys.readouterr().err


def test_the_manual_holds_the_reference():
    assert reference() in (ROOT / "docs/node.md").read_text(), f"paste in:\n{reference()}"


def test_the_config_file_lists_every_default_and_no_area():
    listed = yaml.safe_load((ROOT / "config/explorer.yaml").read_text())["/**"]["ros__parameters"]
    defaults = {name: spec.default for name, spec in SPECS.items() if name != "area"}
    assert json.dumps(listed, sort_keys=True) == json.dumps(defaults, sort_keys=True)
