"""The distance that a robot has driven, in spite of the noise in its poses."""

from __future__ import annotations

import math
from collections import deque

from ssp_explorer.arrays import Bools
from ssp_explorer.sensing.noise import PoseNoise
from ssp_explorer.sensing.trajectory import Poses

_WARM_UP = 4  # samples that tell enough of the noise; the first takes four poses
_WINDOWS = (1, 2, 4, 8, 16, 32, 64, 128, 256)  # numbers of poses that are averaged
_SHORTEST = 0.05  # metres in a step
_SIGNIFICANT = 5.5  # standard errors in a step
_FORGETTING = 1 / 16  # of the straightness, at each step
_WIDEST = 100.0  # the dead band, in standard deviations of the noise
_STANDING, _DRIFT = 0.01, 5.0  # a reported speed that is none, and the metres then put to drift


class Odometer:
    """Sums the steps between positions that differ by more than noise explains.

    A position is the mean of the last 1, 2, 4... poses: the fewest that differ significantly from
    the position before. So clean or fast poses count one by one, and noisy, slow ones are averaged.

    Averaging does not remove an error that wanders, as that of GPS does. It shows as steps that
    keep changing direction. Those are added as vectors, and count once they leave a dead band.

    With `warm_up`, the first few poses of a source are counted only once their noise is known.
    """

    def __init__(self, warm_up: bool = True) -> None:
        self.metres = 0.0
        self._warm_up = warm_up
        self._time = -math.inf  # of the latest pose
        self.restart()

    def restart(self) -> None:
        """Forget the last position and the noise, as the poses now come from another source."""
        self._noise = PoseNoise()
        self._begin_track()

    def add(self, poses: Poses, jumps: Bools) -> None:
        """Move along `poses`, without counting the steps to those that are `jumps`."""
        points = poses.points
        columns = poses.time, points, poses.speed, jumps, *self._noise.add(poses.time, points)
        for time, point, speed, jump, sigma, samples in zip(*(each.tolist() for each in columns)):
            if jump:
                self._begin_track()
            if time >= self._time:
                self._time = time
                self._move(point, speed, sigma, samples)

    def _move(self, point: complex, speed: float, sigma: float, samples: int) -> None:
        self._early.append((point, speed))
        if self._warm_up and samples < _WARM_UP and len(self._early) <= 2 * _WARM_UP:
            return
        sigma *= 1 + 8 / max(samples, 1)  # An estimate from few poses may be far too low.
        for position, reported in self._early:
            self._reports_speed |= reported > _STANDING
            if step := self._step(position, sigma):
                self._count(step, sigma, standing=self._reports_speed and reported <= _STANDING)
        self._early.clear()

    def _begin_track(self) -> None:
        self._time = -math.inf
        self._position: complex | None = None
        self._averaged = 1  # poses in `_position`
        self._early: list[tuple[complex, float]] = []
        # Running sums of the later poses' offsets from `_position`.
        self._sums: deque[complex] = deque([0j], maxlen=_WINDOWS[-1] + 1)
        self._heading = self._uncounted = 0j
        self._straightness = 0.5  # the mean cosine of recent turns
        self._reports_speed = False  # Many sources leave their twist at zero.

    def _count(self, step: complex, sigma: float, standing: bool) -> None:
        heading = step / abs(step)
        cosine = (heading / (self._heading or heading)).real
        self._heading = heading
        self._straightness += _FORGETTING * (cosine - self._straightness)
        self._uncounted += step
        crookedness = (1 - self._straightness) / max(self._straightness, 1e-3)
        band = min(crookedness**2 * abs(step), _WIDEST * sigma)
        if abs(self._uncounted) >= max(band, _DRIFT * standing):
            self.metres += abs(self._uncounted)
            self._uncounted = 0j

    def _step(self, point: complex, sigma: float) -> complex:
        """The step to a new position, or zero if the robot may still be at the last."""
        if self._position is None:
            self._position = point
            return 0j
        sums = self._sums
        sums.append(total := sums[-1] + (point - self._position))
        for count in _WINDOWS:
            if count >= len(sums):
                break
            step = (total - sums[-1 - count]) / count
            error = sigma * math.sqrt(1 / count + 1 / self._averaged)
            if abs(step) >= max(_SHORTEST, _SIGNIFICANT * error):
                self._position, self._averaged = self._position + step, count
                sums.clear()
                sums.append(0j)
                return step
        return 0j
