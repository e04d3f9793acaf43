"""Mapping serves every quantity that is read along the track, each in its own scale."""

import numpy as np
from surveys import SQUARE, fitted, hills, lanes, noisy, ripples

from ssp_explorer import Explorer

TRACK, AXIS = lanes(10), np.linspace(2, 98, 40)


def wanted(*channels, **options):
    """The acquisition for a smooth main field, with channels that read those values."""
    explorer = Explorer(SQUARE, **options)
    explorer.observe(TRACK, noisy(hills(TRACK / 3)))
    explorer.set_channels([fitted(TRACK, values) for values in channels])
    return explorer.acquisition(AXIS, AXIS)


def east(acquisition):
    return acquisition[:, AXIS > 50].sum() / acquisition.sum()


def test_a_channel_draws_the_robot_to_its_rough_ground_whatever_its_units():
    rough = noisy(ripples(TRACK))
    together = wanted(rough)
    assert east(together) > 0.7 > east(wanted())
    assert np.allclose(wanted(1e-4 * rough + 7), together, atol=0.05)
    assert np.allclose(wanted(rough, np.full(len(TRACK), 400.0)), together, atol=0.05)


def test_a_threshold_follows_the_main_quantity():
    question = {"objective": "threshold", "threshold": 0.5}
    assert np.array_equal(wanted(ripples(TRACK), **question), wanted(**question))
