"""The map keeps the peaks that the readings show, and invents none."""

import numpy as np
import pytest
from surveys import along, bump, coverage, fitted, hills, lanes, noisy, scatter

from ssp_explorer.arrays import Grid

EVERYWHERE = Grid(*[np.linspace(-10, 110, 50)] * 2).points
TRACKS = {"lanes": lanes(5), "wandering": along(scatter(10)), "corner": lanes(8) * 0.3}


@pytest.mark.parametrize("track", TRACKS)
@pytest.mark.parametrize(
    "field",
    [hills, lambda points: points[:, 0] - points[:, 1], lambda points: np.tanh(hills(points) * 8)],
    ids=["hills", "slope", "terraces"],
)
def test_the_mean_keeps_to_the_range_of_the_readings(field, track):
    values = noisy(field(TRACKS[track]))
    mean = fitted(TRACKS[track], values).predict(EVERYWHERE)[0]
    assert values.min() - 0.15 * np.ptp(values) < mean.min()
    assert mean.max() < values.max() + 0.15 * np.ptp(values)
    assert np.ptp(mean) > 0.8 * np.ptp(values)


@pytest.mark.parametrize("track", TRACKS)
@pytest.mark.parametrize("sign", [1, -1])
def test_skewed_readings_of_one_sign_give_a_map_of_that_sign(sign, track):
    values = np.exp(noisy(4 * hills(TRACKS[track]), 0.1))
    mean = sign * fitted(TRACKS[track], sign * values).predict(EVERYWHERE)[0]
    assert mean.min() >= 0
    assert mean.max() > 0.6 * values.max()


@pytest.mark.parametrize("height", [3, 40])
@pytest.mark.parametrize("width", [0.5, 1.5, 4])
def test_a_narrow_peak_keeps_its_height_and_does_not_ring(height, width):
    points, centre = lanes(10, step=0.25), np.array([40.0, 45.0])
    values = noisy(2 + height * bump(points, centre, width), 0.05)
    model = fitted(points, values)
    assert 0.8 < (model.predict([centre])[0][0] - 2) / height < 1.1
    around = Grid(*(centre[:, None] + np.linspace(-30, 30, 61))).points
    mean = model.predict(around)[0]
    assert mean.min() > 1.5
    assert mean[np.linalg.norm(around - centre, axis=1) > 15].max() < 2 + 0.1 * height
    on_peak = np.linalg.norm(points - centre, axis=1) < 3 * width
    assert coverage(*model.predict(points[on_peak]), values[on_peak]) >= 0.8
