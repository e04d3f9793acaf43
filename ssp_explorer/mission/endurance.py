"""How fast the robot gets on, and how fast its battery drains, as measured under way."""

from __future__ import annotations

from collections import deque
from statistics import median

import numpy as np

from ssp_explorer.arrays import Floats

LEGS = 40  # that the speed is measured over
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
        self._legs: deque[Floats] = deque(maxlen=LEGS)  # metres, seconds, and the move in x and y
        self._current = np.zeros(2)
        self._finished = np.zeros(2)  # the metres and seconds of `_legs`
        self._weights = np.zeros(4)

    def add(self, metres: float, seconds: float) -> None:
        """Count some more of the current leg."""
        self._current += metres, seconds

    def end_leg(self, move: Floats) -> None:
        """Close the current leg, which has moved the robot by the vector `move`."""
        self._legs.append(np.append(self._current, move))
        self._current = np.zeros(2)
        metres, seconds, *moves = np.transpose(self._legs)
        self._finished = np.array([metres.sum(), seconds.sum()])
        # Ridge regression: seconds = a * metres + b * stops + c . move, where c is a slope or a
        # current. The penalty, of about one leg, leaves to `a` what the legs cannot tell apart.
        features = np.column_stack([metres, np.ones(len(metres)), *moves])
        penalty = np.diag([1e-9, 0.25, *[0.25 * metres.mean() ** 2 + 1e-9] * 2])
        self._weights = np.linalg.solve(features.T @ features + penalty, features.T @ seconds)

    @property
    def speed(self) -> float | None:
        """The mean metres a second, or None before the robot has moved."""
        metres, seconds = self._finished + self._current + (0 if self._legs else self._earlier)
        return float(metres / seconds) if metres > 0 and seconds > 0 else None

    def seconds(self, metres: float, stops: float, move: Floats) -> float:
        """How long a way takes that has this length and so many stops, and ends `move` away."""
        fitted = float(self._weights @ [metres, stops, *move])
        return max(fitted, metres / (self.speed or np.inf))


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
