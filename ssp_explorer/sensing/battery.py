"""The charge left, from BatteryState messages as drivers really fill them."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_OVERFULL = 1.5  # gauges overshoot a little; beyond this, the driver counts in percent
_FORGOTTEN_AFTER = 60.0  # seconds for which a pack may go unreported while others are reported
_MOST_PACKS = 64


@dataclass
class _Pack:
    level: float | None = None
    received: float = 0.0
    full: float = 1.0
    tells_presence: bool = False  # Many drivers never set `present`.

    def receive(self, message: Any) -> None:
        self.tells_presence |= message.present
        if _OVERFULL < message.percentage <= 100 * _OVERFULL:
            self.full = 100.0  # for good, or the last percent would look like a full battery
        level = message.percentage / self.full
        if not level > 0 and message.capacity > 0 and message.charge > 0:
            level = message.charge / message.capacity
        if self.tells_presence and not message.present:
            self.level = None
        elif 0 < level <= _OVERFULL or (level == 0 and message.present):
            self.level = min(float(level), 1.0)


class Battery:
    """`level` is the last known charge of the lowest pack, from 0 to 1, or None before any.

    Packs that share a topic differ in `location` or `serial_number`. One that is taken out, or is
    no longer reported, stops counting as soon as another pack's charge is known.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.level: float | None = None
        self._clock = clock
        self._packs: dict[tuple[str, str], _Pack] = {}  # the longest silent comes first

    def receive(self, message: Any) -> None:
        """Take in a sensor_msgs/BatteryState."""
        name = message.location, message.serial_number
        pack = self._packs[name] = self._packs.pop(name, _Pack())
        pack.received = self._clock()
        pack.receive(message)
        self._packs = {
            key: other
            for key, other in list(self._packs.items())[-_MOST_PACKS:]
            if abs(pack.received - other.received) <= _FORGOTTEN_AFTER
        }
        levels = (other.level for other in self._packs.values() if other.level is not None)
        self.level = min(levels, default=self.level)
