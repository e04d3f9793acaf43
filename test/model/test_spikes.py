import numpy as np
import pytest
from surveys import SQUARE, bump, hills, lanes, noisy, rms, scatter

from ssp_explorer import FieldModel


def fed(points, values, batch):
    model = FieldModel(SQUARE)
    for start in range(0, len(points), batch):
        model.update(points[start : start + batch], values[start : start + batch])
        assert model.spikes >= 0  # makes it judge each batch as it comes
    return model


@pytest.mark.parametrize("batch", [1, 50, 10_000])
@pytest.mark.parametrize("points", [lanes(8), scatter(1200)], ids=["track", "scatter"])
@pytest.mark.parametrize("height", [-20, 1e9])
def test_wild_spikes_do_not_bend_the_map(points, height, batch):
    values, wild = noisy(hills(points)), [0, 300, 301, 700, len(points) - 1]
    clean = fed(points, values, 10_000).predict(points)[0]
    values[wild] += height
    model = fed(points, values, batch)
    assert model.spikes == len(wild)
    assert np.abs(model.predict(points)[0] - clean).max() < 0.06


def test_frequent_glitches_of_a_fast_sensor_are_all_caught():
    points = lanes(4, step=0.02)
    values = noisy(hills(points))
    values[7::53] = -9999
    assert rms(fed(points, values, 500).predict(points[::50])[0] - hills(points[::50])) < 0.02


@pytest.mark.parametrize("batch", [1, 10_000])
@pytest.mark.parametrize("points", [lanes(10), scatter(2000)], ids=["track", "scatter"])
def test_a_real_narrow_peak_survives(points, batch):
    model = fed(points, noisy(50 * bump(points, (40, 45), 2.5)), batch)
    assert model.spikes == 0
    assert model.predict([(40, 45)])[0] > 30


def test_a_step_is_believed():
    points = lanes(6)
    model = fed(points, noisy(100.0 * (points[:, 1] > 50)), 7)
    assert model.spikes == 0


def test_rare_counts_of_a_counter_are_not_spikes():
    points = lanes(10, step=0.1)
    counts = np.random.default_rng(0).poisson(0.02, len(points))
    model = fed(points, counts, 100)
    assert model.spikes == 0
    assert model.predict(scatter(100))[0].mean() == pytest.approx(0.02, rel=0.3)
