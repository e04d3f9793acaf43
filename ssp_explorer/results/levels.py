"""Real values as the cells of an occupancy grid, for the node's topics and for map_server."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ssp_explorer.arrays import Floats

# RViz's costmap palette draws 0 transparent, 99 cyan and 100 magenta, and a ramp between.
LOWEST, HIGHEST, UNKNOWN = 1, 98, -1
SCALE_IN_WORDS = f"cell {LOWEST} is min, cell {HIGHEST} is max, linear between"


def value_range(values: Floats) -> tuple[float, float]:
    """The smallest and largest finite value, or zeros if there is none."""
    known = values[np.isfinite(values)]
    return (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)


def to_levels(values: Floats) -> NDArray[np.int8]:
    """Spread the `value_range` of `values` over 1 to 98; NaN becomes -1."""
    low, high = value_range(values)
    levels = LOWEST + (HIGHEST - LOWEST) * ((values - low) / ((high - low) or 1.0))
    return np.where(np.isfinite(values), np.rint(levels), UNKNOWN).astype(np.int8)


def from_levels(cells: NDArray[np.int8], low: float, high: float) -> Floats:
    """The real values of `cells`, given the range that they were spread from."""
    return np.where(cells == UNKNOWN, np.nan, np.interp(cells, (LOWEST, HIGHEST), (low, high)))
