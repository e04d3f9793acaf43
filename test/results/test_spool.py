import numpy as np
import pytest

from ssp_explorer.readings import Readings
from ssp_explorer.results.spool import SAMPLED, Spool


@pytest.mark.parametrize("seed", range(3))
def test_readings_come_back_in_order_and_the_sample_is_even_and_bounded(seed):
    random, count = np.random.default_rng(seed), 200_000
    readings = Readings.of(np.arange(count), random.random((count, 2)), random.random(count))
    with Spool() as spool:
        for rows in np.split(np.arange(count), np.sort(random.integers(0, count, 9))):
            spool.add(readings[rows])
        spooled = Readings.concatenate(spool)
    for name in ("time", "position", "value"):
        np.testing.assert_array_equal(getattr(spooled, name), getattr(readings, name))
    np.testing.assert_array_equal(spool.sample.value, readings.value[spool.sampled])
    assert SAMPLED <= len(spool.sample) <= 2 * SAMPLED


def test_a_robot_that_was_mostly_parked_keeps_its_track_but_not_a_far_fix():
    positions = np.zeros((100_000, 2))
    positions[-3000:, 0], positions[7, 1] = np.linspace(0, 900, 3000), 4e4
    with Spool() as spool:
        spool.add(Readings.of(0, positions, 0))
        assert spool.extent().tolist() == [[0, 900], [0, 0]]
