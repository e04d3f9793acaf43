from ssp_explorer.sim.map_file import read_map
from tools.gazebo_assets import ASSETS, write_assets


def test_the_map_and_the_field_are_up_to_date(tmp_path):
    write_assets(tmp_path)
    assert read_map(tmp_path / "map.yaml") == read_map(ASSETS / "map.yaml")
    assert (tmp_path / "field.csv").read_text() == (ASSETS / "field.csv").read_text()
