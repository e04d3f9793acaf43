"""The charge left, from BatteryState messages as drivers really fill them."""

from __future__ import annotations

from typing import Any

_OVERFULL = 1.5  # gauges overshoot a little; beyond this, the driver counts in percent


class Battery:
    """`level` is the last known share of the charge, from 0 to 1, or None before there is one."""

    def __init__(self) -> None:
        self.level: float | None = None
        self._full = 1.0

    def hear(self, message: Any) -> None:
        """Take in a sensor_msgs/BatteryState."""
        if _OVERFULL < message.percentage <= 100 * _OVERFULL:
            self._full = 100.0  # for good, or the last percent would look like a full battery
        level = message.percentage / self._full
        if not level > 0 and message.capacity > 0 and message.charge > 0:
            level = message.charge / message.capacity
        # Many drivers never set `present`, so it only decides what a zero means.
        if 0 < level <= _OVERFULL or (level == 0 and message.present):
            self.level = min(float(level), 1.0)
