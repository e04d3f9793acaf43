"""Numbers as people read them."""

from __future__ import annotations

import math


def figures(value: float, scale: float = 0.0) -> str:
    """`value` to three significant figures, or with more if it takes them to show `scale`."""
    if not math.isfinite(value):
        return "unknown"
    size = abs(value)
    extra = 0
    if 0 < scale < size:
        extra = math.floor(math.log10(size)) - math.floor(math.log10(scale))
    rounded = float(f"{value:.{min(3 + extra, 10)}g}") + 0.0  # no minus sign on zero
    return f"{value:.0f}" if 1000 <= size < 1e9 and scale == 0 else f"{rounded:.10g}"
