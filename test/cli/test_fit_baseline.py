"""`fit --baseline`, with earlier logs and runs."""

import json

import numpy as np
import pytest
from surveys import hills, lanes
from test_fit_runs import SQUARE, TRACK, save_run

from ssp_explorer import FieldModel
from ssp_explorer.geometry.geodesy import Datum

TODAY, CENTRE = lanes(9, 1.0), (60, 40)


def silted(points):
    return hills(points) + 3 * np.exp(-np.sum((points - CENTRE) ** 2, axis=1) / 128)


def test_an_earlier_log_in_degrees_gives_the_volume_in_every_output(fit, tmp_path):
    datum, header, earlier = Datum(35.0, 139.0), "latitude,longitude,depth", tmp_path / "then.csv"
    rows = np.column_stack([datum.to_degrees(TRACK), hills(TRACK)])[::4]
    np.savetxt(earlier, rows, delimiter=",", header=header, comments="")
    rows = np.column_stack([datum.to_degrees(TODAY), silted(TODAY)])[::-1]
    *_, summary = fit(rows, "--baseline", earlier, "--units", "m", header=header)
    region = json.loads((tmp_path / "out/change.geojson").read_text())["features"][0]
    assert region["properties"]["integral"] == pytest.approx(3 * 128 * np.pi, rel=0.2)
    corners = datum.to_metres(np.array(region["geometry"]["coordinates"][0])[:, ::-1])
    assert corners.mean(axis=0) == pytest.approx(CENTRE, abs=8)
    assert "rose: integral" in summary and "m^3" in summary and "change_std.tif" in summary
    assert "Change since the baseline" in (tmp_path / "out/report.html").read_text()
    with np.load(tmp_path / "out/map.npz") as saved:
        assert saved["change_regions"][0, 4] == region["properties"]["integral"]
    fit(rows, header=header)
    assert not list((tmp_path / "out").glob("change*"))


def test_a_run_that_means_something_else_is_refused_by_name(fit, tmp_path):
    run = save_run(tmp_path / "then", hills(TRACK), units="m", datum=[35, 139], **SQUARE)
    rows = np.column_stack([TODAY, silted(TODAY)])
    for options, cause in (
        (["--units", "ft"], "units 'm', not 'ft'"),
        (["--log-scale"], "log_scale False, not True"),
        (["--sensor-scale", "2"], "sensor_scale 1.0, not 2.0"),
        (["--datum", "36,139"], "datum [35.0, 139.0"),
        (["--area", "200,200,300,300"], "another area"),
    ):
        assert cause in fit(rows, "--baseline", run.parent, *options, status=2)
    assert "does not exist" in fit(rows, "--baseline", tmp_path / "nothing", status=2)
    assert "the input itself" in fit(run, "--baseline", run.parent, status=2)


def test_runs_build_on_each_other_and_a_moved_baseline_is_named(fit, tmp_path):
    first = save_run(tmp_path / "first", hills(TRACK), **SQUARE)
    second = save_run(tmp_path / "second", silted(TRACK), baseline=str(first), **SQUARE)
    third = save_run(tmp_path / "third", silted(TRACK), baseline=str(second), **SQUARE)
    assert FieldModel.load(second).change([CENTRE])[0] == pytest.approx(3, abs=0.5)
    assert FieldModel.load(third).change([CENTRE])[0] == pytest.approx(0, abs=0.1)
    first.parent.rename(tmp_path / "moved")
    assert f"its baseline '{first}'" in fit(second, status=1)
    assert "rose: integral" in fit(second, "--baseline", tmp_path / "moved")[2]
