"""Drift, change, offsets and heading errors: learned where present, and harmless where absent."""

import numpy as np
import pytest
from surveys import along, bump, coverage, fitted, hills, lanes, noisy, patrol, rms, scatter

POINTS, TIMES = patrol(4)
NOW, DAY = TIMES[-1], 86_400.0
ASKED = scatter(300, seed=1)


def tidal(points, times):
    return hills(points) + 0.7 * np.sin(times / 500)


def swelling(points, times):
    """Hills, and two patterns that come and go by turns."""
    x, y = points.T
    swell = np.sin(x / 17 + 1) * np.cos(times / 900) + np.cos(y / 15) * np.sin(times / 700)
    return hills(points) + 0.5 * swell


def terms(model):
    optional = ("drift", "change", "offset", "heading")
    return {name for name in optional if getattr(model.hyperparameters, name)}


def error(model, truth, time=None):
    return rms(model.predict(ASKED, time=time)[0] - truth)


@pytest.fixture(scope="module")
def steady():
    return fitted(POINTS, noisy(hills(POINTS), 0.05))


@pytest.fixture(scope="module")
def drifting():
    return fitted(POINTS, noisy(tidal(POINTS, TIMES), 0.05), times=TIMES)


@pytest.fixture(scope="module")
def changing():
    return fitted(POINTS, noisy(swelling(POINTS, TIMES), 0.05), times=TIMES)


@pytest.mark.parametrize("seed", range(3))
def test_times_and_sources_that_do_not_matter_add_no_term(seed):
    values = noisy(hills(POINTS), 0.05, seed)
    model = fitted(POINTS, values, times=TIMES, source=TIMES // 1000)
    assert not terms(model)
    assert error(model, hills(ASKED)) < 1.1 * error(fitted(POINTS, values), hills(ASKED))
    np.testing.assert_array_equal(model.predict(ASKED, time=NOW + DAY), model.predict(ASKED))


def test_drift_is_learned_and_the_map_is_of_now(drifting, steady):
    assert terms(drifting) == {"drift"}
    assert error(drifting, tidal(ASKED, NOW)) < 2 * error(steady, hills(ASKED))
    assert coverage(*drifting.predict(ASKED, noise=False), tidal(ASKED, NOW)) > 0.9


@pytest.mark.parametrize("time", [700.0, 1500.0, 2400.0])
def test_a_drifting_field_can_be_asked_about_the_past(drifting, time):
    assert error(drifting, tidal(ASKED, time), time) < 0.08


def test_change_is_learned_and_the_map_is_of_now(changing):
    truth, timeless = swelling(ASKED, NOW), fitted(POINTS, noisy(swelling(POINTS, TIMES), 0.05))
    assert "change" in terms(changing)
    assert not terms(changing) & {"offset", "heading"}
    assert error(changing, truth) < 0.6 * error(timeless, truth)
    assert coverage(*changing.predict(ASKED, noise=False), truth) > 0.88


@pytest.mark.parametrize("time", [900.0, 1800.0])
def test_a_changing_field_can_be_asked_about_the_past(changing, time):
    truth = swelling(ASKED, time)
    assert error(changing, truth, time) < 0.5 * error(changing, truth)
    assert coverage(*changing.predict(ASKED, noise=False, time=time), truth) > 0.88


@pytest.mark.parametrize("name", ["drifting", "changing"])
def test_asking_about_other_times_leaves_the_present_alone(request, name):
    model, xs = request.getfixturevalue(name), np.array([20.0, 70.0])
    present = model.predict(ASKED)
    for time in (1000.0, NOW + 500):
        on_grid = np.array(model.predict_grid(xs, xs, time=time))[:, 1, 0]
        singly = model.predict([(20, 70)], noise=False, time=time)
        np.testing.assert_allclose(on_grid, np.ravel(singly), atol=1e-8)
    np.testing.assert_allclose(model.predict(ASKED), present, atol=1e-8)
    np.testing.assert_allclose(model.predict(ASKED, time=NOW), present, atol=1e-8)


@pytest.mark.parametrize("name", ["drifting", "changing"])
def test_uncertainty_grows_back_with_time_but_not_without_end(request, name):
    model, aheads = request.getfixturevalue(name), (0, 200, 1000, 100 * DAY, 1000 * DAY)
    variances = [model.predict(POINTS[-20:], False, NOW + ahead)[1].mean() for ahead in aheads]
    assert (np.diff(variances[:4]) > 0).all()
    assert variances[2] > 3 * variances[0]
    assert variances[4] == pytest.approx(variances[3], rel=0.01)


def test_ground_not_visited_lately_is_less_certain_if_the_field_changes():
    """After the patrol, the robot keeps to the south for a long time."""
    points = np.vstack([POINTS, np.tile(lanes(4, step=1) * (1, 0.4), (6, 1))])
    times, lane = np.arange(len(points), dtype=float), along([(10, 0), (90, 0)], 2)
    model = fitted(points, noisy(swelling(points, times), 0.05), times=times)
    old, new = (model.predict(lane + (0, y), noise=False)[1] for y in (81.25, 15))
    assert old.mean() > 2.5 * new.mean()


def test_a_second_survey_a_day_later_shows_what_is_new():
    points, times = patrol(2, count=10)
    later = times >= times[len(times) // 2]
    values = noisy(hills(points) + 1.5 * later * bump(points, (35, 60), 10), 0.05)
    model = fitted(points, values, times=times + DAY * later)
    near = (35, 60) + (ASKED - 50) / 4
    truth = hills(near) + 1.5 * bump(near, (35, 60), 10)
    mean, variance = model.predict(near, noise=False)
    assert rms(mean - truth) < 0.12
    assert coverage(mean, variance, truth) > 0.88


def test_the_clocks_origin_does_not_matter(drifting):
    model = fitted(POINTS, noisy(tidal(POINTS, TIMES), 0.05), times=TIMES + 1.8e9)
    assert error(model, drifting.predict(ASKED)[0]) < 0.02


@pytest.mark.parametrize("missing", [np.nan, np.inf])
def test_a_reading_without_a_time_takes_that_of_the_one_before(drifting, missing):
    times = np.where(np.arange(len(TIMES)) % 5 == 0, missing, TIMES)
    model = fitted(POINTS, noisy(tidal(POINTS, TIMES), 0.05), times=times)
    assert (model.readings, model.dropped) == (len(POINTS), 0)
    assert error(model, drifting.predict(ASKED)[0]) < 0.03


@pytest.mark.parametrize("labels", [("port", "starboard"), (7, 3)])
@pytest.mark.parametrize("turn", [1, len(POINTS) // 4], ids=["by_reading", "by_round"])
def test_an_offset_between_probes_is_taken_out(steady, labels, turn):
    which = np.arange(len(POINTS)) // turn % 2
    values = noisy(hills(POINTS) + 0.8 * which, 0.05)
    model = fitted(POINTS, values, source=np.array(labels)[which])
    assert terms(model) == {"offset"}
    assert error(model, hills(ASKED) + 0.4) < 1.2 * error(steady, hills(ASKED))


def test_a_second_probe_that_joins_later_gets_its_offset(steady):
    values, cut = noisy(hills(POINTS), 0.05), 3 * len(POINTS) // 4
    model = fitted(POINTS[:cut], values[:cut], source="first")
    assert not terms(model)
    model.update(POINTS[cut:], values[cut:] + 0.8, source="second")
    assert error(model, hills(ASKED) + 0.4) < 1.2 * error(steady, hills(ASKED))


@pytest.mark.parametrize("points", [lanes(20), along(scatter(40))], ids=["lanes", "wandering"])
def test_an_error_that_follows_the_heading_does_not_stripe_the_map(points):
    steps = np.diff(points, axis=0, prepend=points[:1] - (0.5, 0))
    stripes = steps @ (0.3, 0.1) / np.linalg.norm(steps, axis=1)
    striped, plain = (fitted(points, noisy(hills(points) + s)) for s in (stripes, 0))
    assert (terms(striped), terms(plain)) == ({"heading"}, set())
    assert rms(striped.predict(points)[0] - hills(points)) < 0.03
