"""How fast the robot gets on, and how fast its battery drains, as measured under way."""

from __future__ import annotations

import math
from collections import deque
from statistics import median

import numpy as np
from scipy.optimize import nnls

from ssp_explorer.arrays import Floats

LEGS = 200  # that the speed is measured over
DIP = 3.0  # seconds for which a battery's charge may seem to dip under load
SAMPLE_EVERY = 0.2  # seconds between samples of the charge
MOST_SAMPLES = 64  # of the charge over the whole mission
RECHARGED = 0.1  # a rise of the charge that is no noise


class Pace:
    """The seconds that driving takes, with its stops, turns and retries.

    `metres` and `seconds` are what an earlier part of the mission took.
    """

    def __init__(self, metres: float = 0.0, seconds: float = 0.0) -> None:
        self._earlier = np.array([metres, seconds])
        # Of each leg: the seconds stood before it, those driven, and the columns of `_features`.
        self._legs: deque[Floats] = deque(maxlen=LEGS)
        self._current, self._stood = np.zeros(2), 0.0
        self._totals = np.zeros(9)  # of `_legs`
        self._heading = 0j  # of the last leg
        self._weights = np.zeros(7)
        self._least = 0.0  # seconds that a metre took on the quickest leg

    def add(self, metres: float, seconds: float) -> None:
        """Count some more of the current leg."""
        self._current += metres, seconds

    def stand(self, seconds: float) -> None:
        """Count time that is spent at a goal for the sensor's sake, which the way home is not."""
        self._stood += seconds

    def end_leg(self, move: Floats) -> None:
        """Close the current leg, which has moved the robot by the vector `move`."""
        (metres, seconds), heading = self._current, complex(*move)
        turn = abs(np.angle(heading * self._heading.conjugate()))
        self._legs.append(np.append([self._stood, seconds], _features(metres, 1, turn, move)))
        self._current, self._stood, self._heading = np.zeros(2), 0.0, heading
        legs = np.array(self._legs)
        times, features, self._totals = legs[:, 1], legs[:, 2:], legs.sum(axis=0)
        self._least = float(np.min(times / features[:, 0].clip(1e-9)))
        # Non-negative ridge regression. The penalty, of about one leg, leaves to the metres what
        # the legs cannot tell apart.
        typical = np.sqrt(np.mean(features[:, 0] ** 2))
        penalty = np.diag([0.0, 1.0, 0.2, *[typical] * 4]) / 2
        targets = np.append(times, np.zeros(len(penalty)))
        self._weights = nnls(np.vstack([features, penalty]), targets)[0]

    @property
    def speed(self) -> float:
        """Metres a second, stops and turns aside. It is infinite before the robot has moved."""
        _, seconds, metres, stops, turns = self._totals[:5]
        if metres:
            seconds = max(seconds - self._weights[1:3] @ [stops, turns], metres * self._least / 2)
        else:
            metres, seconds = self._current + self._earlier
        return float(metres / seconds) if metres > 0 and seconds > 0 else math.inf

    @property
    def turn_rate(self) -> float:
        """Radians a second. It is infinite until turning has been seen to take time."""
        return float(1 / self._weights[2]) if self._weights[2] else math.inf

    @property
    def delay(self) -> float:
        """The seconds that are lost at goals, for each metre driven."""
        stood, _, metres, stops = self._totals[:4]
        return float((stood + self._stood + self._weights[1] * stops) / metres) if metres else 0.0

    def seconds(self, metres: float, stops: float, move: Floats, turn: float = math.pi) -> float:
        """How long a way takes that begins with a `turn` in radians, and ends `move` away."""
        if not self._totals[2]:
            return metres / self.speed
        return max(
            float(self._weights @ _features(metres, stops, turn, move)), metres * self._least
        )


def _features(metres: float, stops: float, turn: float, move: Floats) -> Floats:
    """What takes time: distance, stops, turning, and moving against a slope or a current."""
    return np.array([metres, stops, turn, *move, *-move])


class Gauge:
    """The battery's charge without its noise and dips, and its `drain` in a second of driving."""

    def __init__(self, drain: float = 0.0) -> None:
        self.drain = drain
        self.level: float | None = None  # from 0 to 1; None until a dip could be told
        self.full = 0.0  # the highest level so far
        self._recent: deque[tuple[float, float]] = deque()  # times and charges
        self._history: list[tuple[float, float]] = []  # seconds driven, and the charge they took
        self._clock = self._driven = self._used = 0.0
        self._interval = SAMPLE_EVERY

    def add(self, charge: float | None, seconds: float, *, driving: bool) -> None:
        """Take in the charge that is reported `seconds` after the last call."""
        self._clock += seconds
        if charge is None or (self._recent and self._clock - self._recent[-1][0] < SAMPLE_EVERY):
            return
        if driving and self._recent:
            before, earlier_charge = self._recent[-1]
            self._record(self._clock - before, earlier_charge - charge)
        self._recent.append((self._clock, charge))
        while self._clock - self._recent[0][0] > 2 * DIP:
            self._recent.popleft()
        if self.level is None and self._clock - self._recent[0][0] < DIP:
            return
        drain = self.drain * driving
        level = median(past - drain * (self._clock - then) for then, past in self._recent)
        if self.level is not None and level > self.level + RECHARGED:
            self._history, self._interval = [], SAMPLE_EVERY
        self.level, self.full = level, max(self.full, level)

    def _record(self, seconds: float, used: float) -> None:
        self._driven, self._used = self._driven + seconds, self._used + used
        history = self._history
        if history and self._driven - history[-1][0] < self._interval:
            return
        history.append((self._driven, self._used))
        if len(history) > MOST_SAMPLES:
            history[:], self._interval = history[::2], 2 * self._interval
        if self._driven - history[0][0] >= DIP:
            # The median slope between samples half the history apart, which ignores dips.
            early, late = np.split(np.array(history[len(history) % 2 :]), 2)
            spans, falls = (late - early).T
            self.drain = max(float(np.median(falls / spans)), 0.0) or self.drain
