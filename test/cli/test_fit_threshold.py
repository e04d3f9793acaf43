"""`fit --threshold`, and `fit` on a run in a building."""

import json
import re
from unittest.mock import Mock

import numpy as np
import pytest
import rasterio
from shapely.geometry import Point, shape
from surveys import lanes

from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.mission.backend import Backend
from ssp_explorer.mission.costmap import Costmap
from ssp_explorer.mission.futures import InlineExecutor
from ssp_explorer.mission.mission import Mission
from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.mission.run_files import RunFiles
from ssp_explorer.mission.storage import Storage
from ssp_explorer.readings import Readings
from ssp_explorer.settings import Settings

TRACK, CENTRE = lanes(12), (62.0, 41.0)
DISC = np.pi * 20**2  # within which the field is above 50


def field(points):
    return 1 + 98 * 0.5 ** (((points - CENTRE) ** 2).sum(axis=1) / 20**2)


def area_in(said):
    found = re.search(r"Area: +([\d.]+) m\^2 .* interval ([\d.]+) to ([\d.]+) m\^2", said)
    area, low, high = map(float, found.groups())
    assert low <= area <= high
    return area


@pytest.mark.parametrize("options", [[], ["--log-scale"], ["--minimize"]])
def test_the_whole_answer_is_written(fit, tmp_path, options):
    rows, below = np.column_stack([TRACK, field(TRACK)]), "--minimize" in options
    where = ["--area", "0,0,100,100", "--datum", "48.1,11.5,0.3", "--units", "ppm"]
    points, _, said = fit(rows, "--threshold", 50, *where, *options)
    side, true = ("below", 1e4 - DISC) if below else ("above", DISC)
    assert area_in(said) == pytest.approx(true, abs=0.03 * DISC) and f"{side} 50 ppm" in said
    assert re.search(r"is within [\d.]+ m of there", said)
    page = (tmp_path / "out/report.html").read_text()
    assert f"Ground {side} 50 ppm" in page and "95% interval<" in page and "Place, at 95%" in page

    with np.load(tmp_path / "out/map.npz") as saved:
        chance = saved["exceedance"]
    with rasterio.open(tmp_path / "out/exceedance.tif") as raster:
        np.testing.assert_allclose(raster.read(1)[::-1], chance, atol=1e-6)
    assert np.mean((chance.ravel() > 0.5) == ((field(points) > 50) != below)) > 0.99
    (feature,) = json.loads((tmp_path / "out/contour.geojson").read_text())["features"]
    centre = Point(Datum(48.1, 11.5, 0.3).to_degrees(CENTRE)[0, ::-1])
    assert shape(feature["geometry"]).contains(centre) != below


def test_an_old_answer_is_removed_but_a_stranger_s_contour_is_not(fit, tmp_path):
    rows, contour = np.column_stack([TRACK, field(TRACK)])[::8], tmp_path / "out/contour.geojson"
    assert area_in(fit(rows, "--threshold", 1e4)[2]) == 0
    assert json.loads(contour.read_text())["features"] == []
    assert "Area:" not in fit(rows)[2]
    assert not contour.exists() and not contour.with_name("exceedance.tif").exists()
    contour.write_text("{}")
    fit(rows)
    assert contour.exists()


@pytest.mark.parametrize("options", [[], ["--valid-range", "0,200"]], ids=["saved", "anew"])
def test_a_run_keeps_its_threshold_and_its_floor(fit, tmp_path, options):
    cells = np.zeros((100, 100), dtype=np.int8)
    cells[:, 62], cells[:, 63:] = 100, -1  # a wall through the middle of the disc
    cells[10:14, 62] = 0  # and its door
    track = TRACK[(TRACK[:, 0] < 61) & (TRACK[:, 1] < 70)]
    settings, path = Settings(area=(0, 0, 100, 100), threshold=50.0), tmp_path / "mission.npz"
    navigator = Mock(**{"problem.return_value": None, "taken_over.return_value": False})
    mission = Mission(settings, navigator, Backend(InlineExecutor()), Storage(RunFiles(str(path))))
    robot = RobotState(0.0, (1.0, 1.0), 0.0, costmap=Costmap(cells, 1.0))
    mission.step(robot, Readings.of(np.arange(len(track)) / 4, track, field(track), field(track)))
    live = mission.maps().statistics
    mission.close()

    points, mean, said = fit(path, *options)
    door = (points[:, 0] < 64) & (abs(points[:, 1] - 12) < 2)
    assert (np.isfinite(mean) == (points[:, 0] < 62))[~door].all()
    assert area_in(said) == pytest.approx(DISC / 2, rel=0.05)
    assert area_in(said) == pytest.approx(live["threshold_area"], rel=0.02)
    unseen = float(re.search(r"never came near ([\d,]+) of", said)[1].replace(",", ""))
    assert unseen == pytest.approx(62 * (100 - track[track[:, 0] > 30, 1].max() - 5), rel=0.06)
    assert unseen == pytest.approx(live["unseen_floor_area"], abs=1)
    assert "1 opening leads into unmapped space" in (tmp_path / "out/report.html").read_text()
