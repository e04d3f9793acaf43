import pytest
import yaml

from ssp_explorer.settings.params_file import without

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
