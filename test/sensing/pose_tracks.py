"""Tracks with known lengths, noise to lay over them, and a synchronizer to receive them."""

import numpy as np
from scipy.signal import lfilter

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.sensing.odometer import Odometer
from ssp_explorer.sensing.synchronizer import Synchronizer
from ssp_explorer.sensing.trajectory import Poses
from ssp_explorer.settings import Settings


class RecordedFrames:
    """tf, with the odom frame at these translations. It has received them up to `newest`."""

    def __init__(self, times, translations, rotation=(0, 0, 0, 1), newest=np.inf):
        self.times, self.translations = np.array(times, float), np.array(translations, float)
        self.rotation, self.newest = rotation, newest

    def lookup(self, frame, stamp, into=""):
        if frame in ("map", ""):
            return Transform()
        times = self.stamps(frame, -np.inf)
        if not len(times):
            return None
        return Transform(tuple(self.translations[len(times) - 1]), self.rotation, times[-1])

    def stamps(self, frame, after):
        return self.times[(self.times > after) & (self.times <= self.newest)]

    def at(self, frame, times):
        rows = np.searchsorted(self.times, times)
        return self.translations[rows], np.tile(self.rotation, (len(times), 1))


def make(frames=None, **settings):
    """A synchronizer and its odometer."""
    odometer = Odometer(warm_up=settings.get("max_speed") != 0)
    return Synchronizer(Settings(**settings), frames, odometer=odometer), odometer


def pose(time, x, y, frame="map", rotation=None):
    return Poses(time, (x, y, 0), rotation, frame=frame)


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


def received(points, rate, speeds=0.0):
    """A synchronizer and its odometer, after poses at these points."""
    synchronizer, odometer = make()
    poses = Poses.level(1.8e9 + np.arange(len(points)) / rate, points)
    poses.speed += speeds
    synchronizer.add_poses(poses)
    synchronizer.place()
    return synchronizer, odometer


def driven(points, rate, speeds=0.0):
    return received(points, rate, speeds)[1].metres
