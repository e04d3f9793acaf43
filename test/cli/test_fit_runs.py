"""`fit` on the runs that the node saves, in today's version and in version 1."""

import json
import re
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.signal import lfilter
from shapely.geometry import LineString, box
from surveys import hills, lanes, released_state, rms

from ssp_explorer.cli import main
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.mission.backend import Backend
from ssp_explorer.mission.futures import InlineExecutor
from ssp_explorer.mission.mission import Mission
from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.mission.run_files import RunFiles
from ssp_explorer.mission.storage import Storage
from ssp_explorer.model import FieldModel
from ssp_explorer.planning import Area
from ssp_explorer.readings import Readings
from ssp_explorer.results.runs import open_run
from ssp_explorer.saved import log
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.settings import Settings

STEP, DELAY, RESPONSE = 0.25, 1.0, 4.0  # seconds, at 1 m/s
TRACK = lanes(8, STEP)
STAMPS = 1000 + STEP * np.arange(len(TRACK))
SQUARE = {"area": [0, 0, 100, 100]}
LAG = {"sensor_delay": DELAY, "sensor_response": RESPONSE}


def lagging():
    """What a sensor with a delay and a first-order response reads along the track."""
    field, kept = (
        np.interp(STAMPS - DELAY + STEP / 2, STAMPS, hills(TRACK)),
        np.exp(-STEP / RESPONSE),
    )
    return field[0] + lfilter([1 - kept], [1, -kept], field - field[0])


def taken(settings, raw):
    """The readings as the node gives them to its mission."""
    times, values = Calibration(settings).process(STAMPS, raw)
    positions = np.column_stack([np.interp(times, STAMPS, axis) for axis in TRACK.T])
    return Readings.of(times, positions, values, raw)


def save_run(folder, raw, **values):
    """Take the readings through a real mission and its storage, and return the state file."""
    settings, path = Settings(autostart=False, **values), folder / "mission.npz"
    navigator = Mock(**{"problem.return_value": None, "taken_over.return_value": False})
    mission = Mission(settings, navigator, Backend(InlineExecutor()), Storage(RunFiles(str(path))))
    datum = Datum(*settings.datum) if settings.datum else None
    mission.step(RobotState(STAMPS[-1], (1.0, 1.0), 0.0, datum=datum), taken(settings, raw))
    mission.maps()
    mission.close()
    return path


def save_version_1(folder, area=True, logged=True):
    """A run as the first release wrote it, with its last readings not yet in the model."""
    raw, path = hills(TRACK), folder / "mission.npz"
    terms = {"global_frame": "map", "sensor_scale": 2.0, "sensor_exponent": 1.0}
    header = {
        "format": "ssp_explorer state",
        "version": 1,
        "terms": {**terms, "sensor_offset": 0.0, "log_scale": False},
        "progress": {},
        "datum": None,
        "labels": {"units": "ppm", "minimize": False},
    }
    arrays = {"backlog": np.column_stack([TRACK, 2 * raw, STAMPS, raw])}
    if area:
        model = released_state(TRACK[:-500], 2 * raw[:-500], STAMPS[:-500])
        header.update(area=[(0, 0), (100, 0), (100, 100), (0, 100)], area_given=True)
        arrays = {f"model_{name}": array for name, array in model.items()} | {
            "backlog": arrays["backlog"][-500:]
        }
    np.savez(path, header=json.dumps(header), **arrays)
    if logged:
        rows, names = np.column_stack([STAMPS, TRACK, raw]), "time,x,y,value"
        np.savetxt(log.log_path(path), rows, "%.4f", ",", header=names, comments="")
    return path


def error_of(mapped, scale=1):
    points, mean, _ = mapped
    between_lanes = ((points > 7) & (points < 93)).all(axis=1)
    return rms((mean / scale - hills(points))[between_lanes])


def held_out_error(mapped):
    return float(re.search(r"Held out:  error (\S+)", mapped[2])[1])


@pytest.mark.slow
def test_a_refit_of_a_lagging_sensor_sees_what_the_robot_saw(fit, tmp_path):
    ideal = fit(save_run(tmp_path / "ideal", hills(TRACK), **SQUARE))
    path = save_run(tmp_path, lagging(), **SQUARE, **LAG)
    for options in ([], ["--resolution", 1]):
        mapped = fit(path, *options)
        assert error_of(mapped) < error_of(ideal) + 0.02
        assert held_out_error(mapped) < held_out_error(ideal) + 0.03
    assert error_of(fit(path, "--sensor-response", 0, "--sensor-delay", 0)) > 0.1


@pytest.mark.parametrize(
    ("saved", "given"),
    [
        (LAG, {"resolution": 2.0}),
        (LAG, LAG),
        (LAG, {"sensor_scale": 3.0, "sensor_offset": 9.0, "log_scale": True}),
        (LAG, {"sensor_delay": 2.5}),
        (LAG, {"sensor_delay": 0.0, "sensor_response": 0.0}),
        ({"sensor_response": 1.0, "sensor_scale": 2.0}, LAG),
        ({}, LAG),
    ],
)
def test_options_give_the_readings_that_the_node_would_have_had(
    tmp_path, monkeypatch, saved, given
):
    monkeypatch.setattr(log, "_CHUNK", 20_000)  # so that the lag reaches across batches
    source, _, model, *_ = open_run(save_run(tmp_path, lagging(), **SQUARE, **saved), given)
    refitted = Readings.concatenate(readings for readings, _ in source.batches)
    expected = taken(Settings(**saved | given), lagging())
    assert model is None and len(refitted) + source.dropped.total() == len(expected)
    assert source.dropped.total() <= (DELAY + RESPONSE) / STEP
    settled = refitted[refitted.time > STAMPS[0] + 3 * RESPONSE]
    expected = expected[np.isin(expected.raw, settled.raw)]
    np.testing.assert_allclose(settled.time, expected.time, rtol=0, atol=1e-3)
    np.testing.assert_allclose(settled.position, expected.position, atol=STEP / 2)
    np.testing.assert_allclose(settled.value, expected.value, atol=1e-3)


def test_a_new_delay_follows_each_stretch_of_a_clock_that_started_again(tmp_path):
    path = save_run(tmp_path, hills(TRACK), **SQUARE)
    log.append(log.log_path(path), Readings.of(STAMPS, TRACK + 500, 7.0))
    source, *_ = open_run(path, {"sensor_delay": 4 * STEP})
    positions = np.vstack([readings.position for readings, _ in source.batches])
    np.testing.assert_allclose(positions, np.vstack([TRACK[:-4], TRACK[:-4] + 500]), atol=1e-3)


def test_the_map_is_the_node_s_own_whatever_became_of_the_log(fit, tmp_path, monkeypatch):
    corners = [0, 0, 100, 0, 0, 100]
    other = log.log_path(save_run(tmp_path / "other", -hills(TRACK), **SQUARE))
    path = save_run(tmp_path, hills(TRACK), area=corners, sensor_scale=2)
    with monkeypatch.context() as patch:
        patch.setattr(FieldModel, "update", update := Mock())
        fit(tmp_path)
        assert sum(len(call.args[0]) for call in update.call_args_list) <= 0.76 * len(TRACK)
    points, mean, said = fit(tmp_path)
    np.testing.assert_array_equal(np.isfinite(mean), Area.from_flat(corners).contains(points))
    assert "Held out" in said and "its log" not in said

    file = log.log_path(path)
    damaged = file.read_bytes().replace(b"1000.2500", b"1000.25?0")
    for cause, spoil in {
        "damaged": lambda: file.write_bytes(damaged),
        "of another run": lambda: other.replace(file),
        "missing": file.unlink,
    }.items():
        spoil()
        _, alone, said = fit(path)
        np.testing.assert_array_equal(alone, mean)
        assert cause in said and "Held out" not in said
        assert cause in fit(path, "--resolution", 5, status=1)


def test_suggestions_keep_out_of_the_run_s_zones_and_holes(fit, tmp_path):
    datum = Datum(52.0, 4.4)
    rings = [
        datum.to_degrees([(a, b), (c, b), (c, d), (a, d), (a, b)])[:, ::-1].tolist()
        for a, b, c, d in [(0, 0, 100, 100), (52, 2, 98, 98)]
    ]
    (site := tmp_path / "site.geojson").write_text(
        json.dumps({"type": "Polygon", "coordinates": rings})
    )
    values = {"area_file": str(site), "datum": [52.0, 4.4], "keep_out": "-5, 50, 50, 105"}
    fit(save_run(tmp_path, hills(TRACK), **values), "--next", 12)
    rows = np.genfromtxt(tmp_path / "out/next.csv", delimiter=",", names=True)
    x, y = rows["x"], rows["y"]
    assert len(rows) == 12 and "latitude" in rows.dtype.names
    assert not ((x < 50) & (y > 50)).any() and not ((abs(x - 75) < 23) & (abs(y - 50) < 48)).any()


@pytest.mark.parametrize(
    ("area", "logged", "options"),
    [
        (True, True, []),
        (True, True, ["--resolution", 2]),
        (True, False, []),
        (False, True, []),
        (False, False, []),
    ],
)
def test_a_run_of_version_1_is_fitted_whole(fit, tmp_path, area, logged, options):
    save_version_1(tmp_path, area, logged)
    mapped = fit(tmp_path, *options)
    assert error_of(mapped, scale=2) < 0.03
    assert f"Readings:  {len(TRACK):,}\n" in mapped[2] and "ppm" in mapped[2]
    assert ("Held out" in mapped[2]) == (logged or not area)


def test_a_log_that_lacks_readings_says_so(fit, tmp_path):
    file = log.log_path(save_version_1(tmp_path))
    file.write_text("".join(file.read_text().splitlines(keepends=True)[:1001]))
    assert f"only 1,000 of its {len(TRACK):,}" in fit(tmp_path, "--resolution", 2)[2]


def test_a_run_in_parts_is_mapped_so_and_leads_to_the_next_outing(fit, tmp_path):
    datum, site = Datum(52.0, 4.4), tmp_path / "site.geojson"
    parts = [
        [datum.to_degrees([(a, 0), (a + 30, 0), (a + 30, 100), (a, 100)])[:, ::-1].tolist()]
        for a in (0, 70)
    ]
    site.write_text(json.dumps({"type": "MultiPolygon", "coordinates": parts}))
    values = {"area_file": str(site), "datum": [52.0, 4.4], "keep_out": "5, 30, 25, 70"}
    points, mean, _ = fit(run := save_run(tmp_path, hills(TRACK), **values))
    assert np.array_equal(np.isnan(mean), abs(points[:, 0] - 50) < 20)
    words = ["plan", run, "--area-file", site, "--budget", 400, "--out", tmp_path / "route.csv"]
    assert main(list(map(str, words))) == 0
    route = datum.to_metres(np.loadtxt(words[-1], delimiter=",", skiprows=1)[:, 1:3])
    assert not LineString(route).intersects(box(5, 30, 25, 70)) and np.ptp(route[:, 0]) > 60
