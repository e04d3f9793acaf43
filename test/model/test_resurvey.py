"""A model with a baseline, and the change that it reports."""

import numpy as np
import pytest
from surveys import hills, lanes, rms

from ssp_explorer import Explorer, FieldModel
from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.mission.change import Change
from ssp_explorer.planning import Area, routes
from ssp_explorer.planning.seeking import best_place
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.settings import Settings

BOUNDS, CENTRE, WIDTH = [(0, 100), (0, 100)], np.array([70, 30]), 7.0
GRID = MapGrid.covering(Area.from_bounds(BOUNDS), 50)
PLACES = GRID.centres
HEIGHT = 2 * hills(PLACES).std()


def dredged(points):
    return hills(points) - HEIGHT * np.exp(-np.sum((points - CENTRE) ** 2, axis=1) / WIDTH**2 / 2)


def read(field, points, seed=0):
    return np.random.default_rng(seed).normal(field(points), HEIGHT / 100)


def surveyed(field, points, baseline=None):
    model = FieldModel(BOUNDS)
    model.set_baseline(baseline)
    model.update(points, read(field, points, len(points)))
    return model


def change_of(model):
    return Change.of(model, Calibration(Settings()), GRID, np.ones((50, 50), dtype=bool))


@pytest.fixture(scope="module")
def before():
    return surveyed(hills, lanes(14, 1.0))


@pytest.fixture(scope="module")
def after(before):
    return surveyed(dredged, lanes(9, 1.0), before)


def test_without_readings_the_map_is_the_baseline(before):
    model = surveyed(hills, np.empty((0, 2)), before)
    assert np.array_equal(model.predict(PLACES, False), before.predict(PLACES, False))
    assert not change_of(model).regions


def test_a_patch_is_found_with_its_volume(after):
    change = change_of(after)
    region, volume = change.regions[0], -2 * np.pi * WIDTH**2 * HEIGHT
    assert np.linalg.norm(region.point - CENTRE) < WIDTH / 2
    assert region.integral == pytest.approx(volume, rel=0.2)
    assert 0 < region.integral_std < 0.2 * abs(volume)
    assert change.outlines()[0].area == pytest.approx(region.area)


def test_unchanged_ground_is_mapped_better_and_is_not_called_changed(before):
    model, fresh = (surveyed(hills, lanes(3, 1.0), each) for each in (before, None))
    errors = [rms(each.predict(PLACES)[0] - hills(PLACES)) for each in (model, fresh)]
    assert errors[0] < errors[1] / 2
    assert change_of(model).area <= 0.05 * 100**2
    peaks = [best_place(each, 1, Area.from_bounds(BOUNDS).surveyed) for each in (model, before)]
    assert peaks[0].value == pytest.approx(peaks[1].value, abs=HEIGHT / 20)


def test_ground_that_neither_day_saw_stays_uncertain_and_draws_the_robot():
    track = lanes(14, 1.0)
    half = surveyed(hills, track[track[:, 0] < 40])
    model, far = surveyed(hills, lanes(5, 1.0) * (0.35, 1), half), PLACES[PLACES[:, 0] > 70]
    assert (model.predict(far, noise=False)[1] > 0.9 * half.predict(far, noise=False)[1]).all()
    assert model.roughness(far).min() > 5 * model.roughness([(20, 50)])


def test_reading_new_ground_does_not_spoil_the_known_ground():
    track = lanes(14, 1.0)
    half = surveyed(hills, track[track[:, 0] < 45])
    model, known = surveyed(hills, track[track[:, 0] > 55], half), PLACES[PLACES[:, 0] < 40]
    assert rms(model.predict(known)[0] - hills(known)) < HEIGHT / 20
    assert change_of(model).area <= 0.05 * 100**2


def test_a_surprise_on_ground_that_the_baseline_never_saw_is_no_change():
    def sloping(points):
        return hills(points) + HEIGHT * (points[:, 0] - 75).clip(0)

    track = lanes(14, 1.0)
    model = surveyed(sloping, lanes(5, 1.0), surveyed(sloping, track[track[:, 0] < 30]))
    assert not change_of(model).labels[:, GRID.xs > 75].any()


def test_a_mission_spends_its_distance_on_the_patch(before):
    explorer, here, driven = Explorer(BOUNDS, budget=800), np.zeros(2), []
    explorer.model.set_baseline(before)
    while (stretch := explorer.next_route(here)) is not None:
        points, here = routes.resampled(np.vstack([here, stretch]), 1.0), stretch[-1]
        explorer.observe(points, read(dredged, points, len(driven)))
        driven.extend(points)
    share = np.mean(np.linalg.norm(driven - CENTRE, axis=1) < 2.5 * WIDTH)
    assert share > 1.2 * np.pi * (2.5 * WIDTH / 100) ** 2


def test_the_covariance_and_the_draws_agree_with_the_variance(after):
    points = PLACES[::97]
    variance = after.predict(points, noise=False)[1]
    assert after.covariance(points).diagonal() == pytest.approx(variance)
    assert after.errors(points, 400).std() == pytest.approx(1, abs=0.1)


def test_a_state_comes_back_with_its_baseline_with_another_or_with_none(before, after):
    plain, other = surveyed(dredged, lanes(9, 1.0)), surveyed(hills, lanes(11, 1.0))
    cases = (before, after), (None, plain), (other, surveyed(dredged, lanes(9, 1.0), other))
    for baseline, expected in cases:
        model = FieldModel(BOUNDS)
        model.set_baseline(baseline)
        model.restore(after.state())
        assert rms(model.predict(PLACES)[0] - expected.predict(PLACES)[0]) < 1e-3 * HEIGHT


def test_bad_readings_and_baselines_are_refused(before):
    model = FieldModel(BOUNDS)
    with pytest.raises(ValueError, match="no baseline"):
        model.change(PLACES)
    with pytest.raises(ValueError, match="with readings"):
        model.set_baseline(FieldModel(BOUNDS))
    model.set_baseline(before)
    model.update([(np.nan, 1), (1, 1), (1e200, 2), (3, 3)], [1, np.nan, 1, 1])
    assert (model.readings, model.dropped, model.spikes) == (1, 3, 0)
    assert np.isfinite(model.predict(PLACES)).all()
