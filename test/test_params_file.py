from pathlib import Path

import pytest
import yaml

from ssp_explorer.settings.params_file import keepout_filters, parameters_of, with_quoted, without

ROOT = Path(__file__).parents[1]
TEXT = """
/**:
  ros__parameters: {budget: 0.0, log_floor: 1e-3, units: '5'}
robot1:
  ssp_explorer:
    ros__parameters:
      budget: 20
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "params.yaml").write_text(TEXT)
    return path


def test_a_name_leaves_every_section_and_other_values_keep_their_spelling(file):
    text = without(file, {"budget"})
    assert yaml.safe_load(text) == {"/**": {"ros__parameters": {"log_floor": "1e-3", "units": "5"}}}
    assert "log_floor: 1e-3" in text


def test_a_file_with_nothing_left_is_dropped(file):
    assert without(file, {"budget", "log_floor", "units"}) is None
    file.write_text("# only a comment\n")
    assert without(file, ()) is None


def test_a_missing_or_malformed_file_is_named(file):
    file.write_text("a: [1")
    for path in (file, file.parent, file.parent / "absent.yaml"):
        with pytest.raises(ValueError, match="params_file: expected a YAML file"):
            without(path, ())


def test_only_the_named_values_gain_quotes(file):
    assert with_quoted(file, {"units"}) is None
    file.write_text("/**:\n  ros__parameters: {units: 007, log_floor: 1e-3, log_scale: y}\n")
    assert '{units: "007", log_floor: 1e-3, log_scale: y}' in with_quoted(file, {"units"})


def test_a_node_gets_its_own_sections_and_the_wildcards(file):
    assert parameters_of(file, "ssp_explorer")["budget"].value == "20"
    assert parameters_of(file, "amcl")["budget"].value == "0.0"


def test_the_shipped_keepout_file_replaces_nothing_of_a_site():
    for costmap in ("global_costmap", "local_costmap"):
        shipped = parameters_of(ROOT / "config/nav2_keepout.yaml", costmap)
        assert list(shipped) == ["explorer_keepout"]


@pytest.mark.parametrize("heading", ["global_costmap:\n global_costmap:", "/**/global_costmap:"])
@pytest.mark.parametrize("own", [["keepout_filter", "speed_filter"], ["a", "explorer_keepout"]])
def test_our_filter_is_listed_once_after_those_of_a_site(file, heading, own):
    file.write_text(f"{heading}\n  ros__parameters:\n   filters: {own}\n")
    overlay = yaml.safe_load(keepout_filters(file))
    assert {name: overlay[name][name]["ros__parameters"]["filters"] for name in overlay} == {
        "global_costmap": [name for name in own if name != "explorer_keepout"]
        + ["explorer_keepout"],
        "local_costmap": ["explorer_keepout"],
    }
