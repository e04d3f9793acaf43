"""The one rule for whether a clock has jumped, as when a simulation restarts or NTP sets it."""

from __future__ import annotations

import math
from typing import overload

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.readings import DISORDER

SLEW = 0.5  # seconds by which a clock may be set back without it counting as a jump
_LEAP = 5.0  # seconds forward, beyond what the fastest simulation explains
_FASTEST = 100.0  # times real time


@overload
def jumped(step: float, elapsed: float = ..., back: float = ...) -> bool: ...
@overload
def jumped(step: Floats, elapsed: Floats | float = ..., back: float = ...) -> Bools: ...
def jumped(
    step: Floats | float, elapsed: Floats | float = math.inf, back: float = DISORDER
) -> Bools | bool:
    """Whether a clock jumped if it moved by `step` seconds while `elapsed` real ones passed.

    Without `elapsed`, only a step of more than `back` seconds into the past can be told.
    """
    return (step < -back) | (step > _LEAP + _FASTEST * elapsed)
