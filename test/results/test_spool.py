import numpy as np
import pytest

from ssp_explorer.results.spool import SAMPLED, Spool


@pytest.mark.parametrize("seed", range(3))
def test_rows_come_back_in_order_and_the_sample_is_even_and_bounded(seed):
    random = np.random.default_rng(seed)
    rows = random.random((200_000, 3))
    with Spool() as spool:
        for part in np.split(rows, np.sort(random.integers(0, len(rows), 9))):
            spool.add(part)
        np.testing.assert_array_equal(np.vstack(list(spool)), rows)
        np.testing.assert_array_equal(spool.sample, rows[:: spool.stride])
        assert len(spool.sample) <= 2 * SAMPLED


def test_a_robot_that_was_mostly_parked_keeps_its_track_but_not_a_far_fix():
    rows = np.zeros((100_000, 3))
    rows[-3000:, 0], rows[7, 1] = np.linspace(0, 900, 3000), 4e4
    with Spool() as spool:
        spool.add(rows)
        assert spool.extent().tolist() == [[0, 900], [0, 0]]
