"""Tracks with known lengths, noise to lay over them, and a synchronizer to hear them."""

import numpy as np
from scipy.signal import lfilter

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.sensing.synchronizer import Synchronizer
from ssp_explorer.settings import Settings


class SameFrame:
    def lookup(self, frame, stamp):
        return Transform()


def route(random, rate, speed, leg, legs=12):
    """Positions along legs of about `leg` metres, which meet at up to 135 degrees."""
    headings = np.cumsum(random.uniform(-0.75, 0.75, legs) * np.pi)
    steps = leg * random.uniform(0.5, 1.5, legs) * np.exp(1j * headings)
    corners, reached = np.cumsum([0, *steps]), np.cumsum([0, *abs(steps)])
    path = np.interp(np.arange(0, reached[-1], speed / rate), reached, corners)
    return np.column_stack([path.real, path.imag])


def length(points):
    return np.hypot(*np.diff(points, axis=0).T).sum()


def wander(random, count, rate, sigma, seconds=60):
    """A first-order Gauss-Markov error, the usual model of GPS."""
    kept = np.exp(-1 / (rate * seconds))
    kicks = random.normal(0, sigma * np.sqrt(1 - kept**2), (count, 2))
    return lfilter([1], [1, -kept], kicks, axis=0)


def heard(points, rate, speeds=0.0):
    synchronizer = Synchronizer(SameFrame(), Settings())
    for index, (x, y, speed) in enumerate(np.c_[points, np.zeros(len(points)) + speeds].tolist()):
        synchronizer.add_pose(1.8e9 + index / rate, "map", (x, y, 0.0), speed=speed)
    return synchronizer
