"""How a route bends, measured without the planner's own geometry."""

import numpy as np


def tightest_bend(route):
    """The least radius at any corner, by its circumcircle and by its turn per length."""
    steps = np.diff(route, axis=0) @ [1, 1j]
    before, after = steps[:-1], steps[1:]
    turns = np.abs(np.angle(after / before)) + 1e-12
    circumradii = np.abs(before + after) / (2 * np.sin(turns))
    return min(circumradii.min(), ((np.abs(before) + np.abs(after)) / 2 / turns).min())
