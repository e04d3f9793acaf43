"""The noise in a robot's poses, and the distance that it has driven in spite of that noise."""

from __future__ import annotations

import math
from collections import deque
from statistics import median_high

from ssp_explorer.arrays import Point

_REMEMBERED = 256  # poses from which the noise is estimated
_MEDIAN_PRODUCT = 2.5 * math.log(5 / 3)  # for white noise of unit variance on each axis

_WARM_UP = 4  # samples that tell enough of the noise; the first takes four poses
_WINDOWS = (1, 2, 4, 8, 16, 32, 64, 128, 256)  # numbers of poses that are averaged
_SHORTEST = 0.05  # metres in a step
_SIGNIFICANT = 5.5  # standard errors in a step
_FORGETTING = 1 / 16  # of the straightness, at each step
_WIDEST = 100.0  # the dead band, in standard deviations of the noise
_STANDING, _DRIFT = 0.01, 5.0  # a reported speed that is none, and the metres then put to drift


class PoseNoise:
    """Estimates `sigma`, the standard deviation of poses on each axis, in metres.

    Noise puts successive poses on opposite sides of the line through their neighbours, whereas
    turning and accelerating put them on the same side. So the estimate is from the lag-one
    autocovariance of those residuals, taken as a median so that jumps do not count.
    """

    def __init__(self) -> None:
        self.sigma = 0.0
        self.samples = 0
        self._poses: deque[tuple[float, complex]] = deque(maxlen=2)
        self._residual: complex | None = None
        self._products: deque[float] = deque(maxlen=_REMEMBERED)

    def add(self, stamp: float, point: complex) -> None:
        """Take in a position, as x + iy."""
        if len(self._poses) == 2:
            (start, first), (middle, second) = self._poses
            if start < middle < stamp:
                residual = second - first - (point - first) * ((middle - start) / (stamp - start))
                if self._residual is not None:
                    self._update(-(residual * self._residual.conjugate()).real)
                self._residual = residual
        self._poses.append((stamp, point))

    def _update(self, product: float) -> None:
        self._products.append(product)
        self.samples += 1
        if self.samples < 32 or self.samples % 16 == 0:  # A median of many changes slowly.
            self.sigma = math.sqrt(max(0.0, median_high(self._products)) / _MEDIAN_PRODUCT)


class Odometer:
    """Sums the steps between places that differ by more than noise explains.

    A place is the mean of the last 1, 2, 4... poses: the fewest that differ significantly from
    the place before. So clean or fast poses count one by one, and noisy, slow ones are averaged.

    Averaging does not remove an error that wanders, as that of GPS does. It shows as steps that
    keep changing direction. Those are added as vectors, and count once they leave a dead band.

    With `warm_up`, the first few poses of a source are counted only once their noise is known.
    """

    def __init__(self, warm_up: bool) -> None:
        self.metres = 0.0
        self._warm_up = warm_up
        self.lift()

    def add(self, point: Point, noise: PoseNoise, speed: float = 0.0) -> None:
        """Move to `point`. `speed` is what the source itself reports, if anything."""
        self._early.append((complex(*point), speed))
        if self._warm_up and noise.samples < _WARM_UP and len(self._early) <= 2 * _WARM_UP:
            return
        # An estimate from few poses may be far too low.
        sigma = noise.sigma * (1 + 8 / max(noise.samples, 1))
        for place, reported in self._early:
            self._reports_speed |= reported > _STANDING
            if step := self._step(place, sigma):
                self._count(step, sigma, standing=self._reports_speed and reported <= _STANDING)
        self._early.clear()

    def lift(self) -> None:
        """Do not count the way to the next point."""
        self._place: complex | None = None
        self._averaged = 1  # poses in `_place`
        self._early: list[tuple[complex, float]] = []
        # Running sums of the later poses' offsets from `_place`.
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
        """The way to a new place, or zero if the robot may still be at the last."""
        if self._place is None:
            self._place = point
            return 0j
        sums = self._sums
        sums.append(total := sums[-1] + (point - self._place))
        for count in _WINDOWS:
            if count >= len(sums):
                break
            step = (total - sums[-1 - count]) / count
            error = sigma * math.sqrt(1 / count + 1 / self._averaged)
            if abs(step) >= max(_SHORTEST, _SIGNIFICANT * error):
                self._place, self._averaged = self._place + step, count
                sums.clear()
                sums.append(0j)
                return step
        return 0j
