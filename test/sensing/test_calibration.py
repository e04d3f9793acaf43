import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import lsim

from ssp_explorer.sensing.battery import Battery
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.settings import SettingError, Settings


def sensor(**settings):
    return Calibration(Settings(**settings))


def field(times):
    return 50 + 10 * np.sin(2 * np.pi * times / 60)


def lagging(rate, response=10.0):
    times = np.arange(0, 600, 1 / rate)
    return times, 50 + lsim(([1], [response, 1]), field(times) - 50, times)[1]


@pytest.mark.parametrize(("rate", "fraction"), [(1, 0.15), (10, 0.05)])
def test_delay_and_slow_response_are_undone(rate, fraction):
    times, raw = lagging(rate)
    stamps, values = sensor(sensor_response=10, sensor_delay=3).process(times + 3 + 1.8e9, raw)
    error = (values - field(stamps - 1.8e9))[times > 20]
    assert error.std() < fraction * (raw - field(times)).std()


@pytest.mark.parametrize("rate", [0.01, 0.1, 0.3, 1, 10, 1000])
def test_noise_is_not_blown_up(rate):
    noise = np.random.default_rng(0).normal(size=50_000)
    assert sensor(sensor_response=10).process(np.arange(50_000) / rate, noise)[1].std() < 1.6


def test_a_stream_and_a_shuffled_array_agree_with_a_whole_one():
    rng = np.random.default_rng(0)
    at_once, stream, shuffled = (sensor(sensor_response=2, log_scale=True) for _ in range(3))
    times = np.cumsum(rng.choice([0.01, 0.1, 9], 900, p=[0.5, 0.49, 0.01]))
    raw = np.where(rng.random(900) < 0.1, np.nan, field(times))
    whole, order = at_once.process(times, raw), rng.permutation(900)
    parts = [stream.process(*part) for part in zip(np.split(times, 300), np.split(raw, 300))]
    np.testing.assert_allclose(np.hstack(parts), whole)
    np.testing.assert_allclose(
        shuffled.process(times[order], raw[order]), np.array(whole)[:, order]
    )


def test_range_then_calibration():
    ranged = sensor(valid_range=[0, 10], sensor_scale=-2, sensor_offset=1)
    values = ranged.process(np.arange(6), [-1, 0, 10, 11, math.inf, math.nan])[1]
    np.testing.assert_array_equal(values, [np.nan, 1, -19, np.nan, np.nan, np.nan])


def test_a_log_scale_takes_zeros_and_negatives_and_comes_back():
    logarithmic = sensor(log_scale=True, log_floor=0.1)
    values = logarithmic.process(np.arange(4), [-5, 0, 3, 1e6])[1]
    median, variance = logarithmic.real(values, np.full(4, 1e-4))
    np.testing.assert_allclose(median, [0.1, 0.1, 3, 1e6])
    np.testing.assert_allclose(np.sqrt(variance), 0.01 * median, rtol=1e-3)
    assert np.isfinite(logarithmic.real([1e4, -1e4], [1e9, -1e-12])).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [("valid_range", [3, 1]), ("valid_range", [1]), ("sensor_scale", 0), ("log_floor", 0)],
)
def test_useless_settings_are_named(name, value):
    with pytest.raises(SettingError, match=name):
        Settings(**{name: value})


@pytest.mark.parametrize(
    ("messages", "level"),
    [
        ([{"percentage": 0.4}], 0.4),
        ([{"percentage": 1.02}, {"percentage": 0.9}], 0.9),
        ([{"percentage": 40}, {"percentage": 1}], 0.01),
        ([{"percentage": 0, "present": True}], 0),
        ([{"percentage": 0}, {"percentage": -1}, {"percentage": 255}, {}], None),
        ([{"percentage": 0.4}, {}], 0.4),
        ([{"charge": 2, "capacity": 8}], 0.25),
    ],
)
def test_battery_levels(messages, level):
    battery, unset = Battery(), dict.fromkeys(["percentage", "charge", "capacity"], math.nan)
    names = {"location": "", "serial_number": ""}
    for message in messages:
        battery.receive(SimpleNamespace(**{**unset, "present": False, **names, **message}))
    assert battery.level == level
