import argparse
import json
import re
from pathlib import Path

import pytest
import yaml

from ssp_explorer.mission.backend import Backend
from ssp_explorer.mission.futures import InlineExecutor
from ssp_explorer.mission.record import KEPT
from ssp_explorer.planning import Area, Workspace
from ssp_explorer.settings import SPECS, SettingError, Settings, add_arguments, reference
from ssp_explorer.settings.jobs import JOBS

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("budget", 50, 50.0),
        ("resolution", "1e-2", 0.01),
        ("seed", 3.0, 3),
        ("autostart", "False", False),
        ("curiosity", 1, 1.0),
        ("curiosity", "Auto", "auto"),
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
        ("budget", "auto", "a number"),
        ("curiosity", 1.5, "from 0 to 1, or auto"),
        ("clearance", -0.1, "at least 0"),
        ("keep_out", "0 0 1 1; pond", "separated by semicolons"),
        ("keep_out", 3, "separated by semicolons"),
        ("keep_out", "0 0 1 1; 0 0 1", "x_min, y_min"),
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


@pytest.mark.parametrize(
    "given",
    [
        "0, 0, 2, 1; 5 5 6 5 5 7;",
        "[[0, 0, 2, 1], [5, 5, 6, 5, 5, 7]]",
        ["0, 0, 2, 1", "5, 5, 6, 5, 5, 7"],
        [[0, 0, 2.0, 1], [5, 5, 6, 5, 5, 7]],
    ],
)
def test_keep_out_zones_come_in_many_forms(given):
    settings = Settings(keep_out=given)
    assert [zone.bounds.tolist() for zone in settings.zones()] == [
        [[0, 2], [0, 1]],
        [[5, 6], [5, 7]],
    ]
    assert Settings(keep_out=settings.keep_out) == settings
    assert settings.keep_out.startswith(Settings(keep_out=[0, 0, 2, 1]).keep_out)


def test_only_an_area_or_autostart_releases_the_robot():
    area = [0, 0, 1, 1]
    assert Settings().paused and Settings(area=area, autostart=False).paused
    assert not Settings(area=area).paused and not Settings(autostart=True).paused


def test_the_settings_reach_the_explorer():
    def explorer_for(**given):
        backend = Backend(InlineExecutor())
        return backend.current_explorer(
            Settings(**given), Workspace(Area.from_flat([0, 0, 10, 10]))
        )

    plain = explorer_for(objective="seek")
    assert (plain.budget, plain.target_uncertainty, plain.curiosity) == (float("inf"), None, 0)
    given = {"budget": 7, "curiosity": 0, "target_uncertainty": 2, "minimize": True}
    explorer = explorer_for(**given)
    assert {name: getattr(explorer, name) for name in given} == given


def test_options_share_the_checks(capsys):
    parser = argparse.ArgumentParser()
    add_arguments(parser, SPECS)
    assert "95% of" in " ".join(parser.format_help().split())
    args = parser.parse_args(["--minimize", "--grid-size", "20", "--curiosity", "0.5"])
    assert Settings.from_mapping(vars(args)) == Settings(grid_size=20, minimize=True, curiosity=0.5)
    with pytest.raises(SystemExit):
        parser.parse_args(["--budget", "-3"])
    assert "--budget: expected a number, at least 0" in capsys.readouterr().err


def test_every_setting_has_one_job_and_the_config_file_follows_their_order():
    ordered = [name for names in JOBS.values() for name in names]
    assert sorted(ordered) == sorted(SPECS)
    text = (ROOT / "config/explorer.yaml").read_text()
    assert [n for n in re.findall(r"^    (?:# )?(\w+): ", text, re.M) if n in SPECS] == ordered


def test_the_manual_holds_the_reference():
    page = (ROOT / "docs/reference/node.md").read_text(encoding="utf-8")
    assert reference() in page, f"paste in:\n{reference()}"


def test_the_config_file_lists_every_default_and_no_area():
    listed = yaml.safe_load((ROOT / "config/explorer.yaml").read_text())["/**"]["ros__parameters"]
    defaults = {name: spec.default for name, spec in SPECS.items() if spec.default != ()}
    # A resumed mission would take these for new values, so they are only shown.
    text = (ROOT / "config/explorer.yaml").read_text()
    assert not listed.keys() & set(KEPT)
    for name in defaults.keys() & set(KEPT):
        listed |= yaml.safe_load(re.search(f"# ({name}: .*)", text)[1])
    assert json.dumps(listed, sort_keys=True) == json.dumps(defaults, sort_keys=True)
