import math

import numpy as np
import pytest

from ssp_explorer.ros.outputs.height import HeldHeight


@pytest.mark.parametrize("sag", [0.0, 0.3])
def test_noise_and_sag_do_not_add_up(sag):
    rng, height = np.random.default_rng(0), HeldHeight()
    height.update(0.0, 10.0)
    for tick in range(1, 6000):
        measured = height.metres - sag + rng.normal(0, 0.08)
        if tick % 100 == 0:
            height.release(measured)
        else:
            height.update(tick / 10, measured - 3 * (tick % 100 == 50))  # with a bad pose
    assert height.metres == 10.0


def test_a_take_off_is_followed_once_it_lasts():
    height = HeldHeight()
    height.update(0.0, 0.0)
    assert [height.update(now, 0.8) for now in (1.0, 1.5, 2.0, 2.5)] == [False, False, True, False]
    assert not height.update(9.0, math.nan) and height.metres == 0.8


@pytest.mark.parametrize("moved_to", [4.3, 5.7])
def test_a_height_given_during_a_stop_is_taken_at_once(moved_to):
    height = HeldHeight()
    height.update(0.0, 5.0)
    height.release(5.0)
    height.release(moved_to)
    assert height.update(0.1, moved_to) and height.metres == moved_to
