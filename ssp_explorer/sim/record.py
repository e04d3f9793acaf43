"""What happened on a simulated mission, scored against the true field."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ssp_explorer.planning import Area
from ssp_explorer.sim.field import Field


class Record:
    """The route, the latest map and the error of every map so far.

    Maps are (len(ys), len(xs)) arrays at the cell centres `xs`, `ys`. An error is the RMSE over
    the standard deviation of the true field inside the area: 1 is no better than its average.
    """

    def __init__(
        self, field: Field, area: Area, xs: NDArray[np.float64], ys: NDArray[np.float64]
    ) -> None:
        self.name = field.name
        self.xs, self.ys = xs, ys
        centres = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
        truth = np.where(area.contains(centres), field.sample(centres), np.nan)
        if np.isnan(truth).all():
            raise ValueError(f"the field '{field.name}' has no values inside the area")
        self.truth = truth.reshape(len(ys), len(xs))
        self.mean = np.full_like(self.truth, np.nan)
        self.std = np.full_like(self.truth, np.nan)
        self.route: list[tuple[float, float]] = []
        self.distances: list[float] = []
        self.errors: list[float] = []
        self._spread = float(np.nanstd(truth)) or 1.0  # a constant field is scored in its units

    def add_map(
        self, distance: float, mean: NDArray[np.float64], variance: NDArray[np.float64]
    ) -> None:
        """Score the map that was held after `distance` metres."""
        self.mean, self.std = mean, np.sqrt(variance)
        self.distances.append(distance)
        self.errors.append(float(np.sqrt(np.nanmean((mean - self.truth) ** 2))) / self._spread)

    def summary(self) -> str:
        """The outcome, in a few lines."""
        miss = np.abs(self.mean - self.truth)
        scored = np.isfinite(miss)
        covered = np.mean(miss[scored] <= 1.96 * self.std[scored])
        return (
            f"Field:     {self.name}, standard deviation {np.nanstd(self.truth):.4g}\n"
            f"Driven:    {self.distances[-1]:.1f} m\n"
            f"Map error: {self.errors[0]:.2f} at first, {self.errors[-1]:.2f} at the end "
            "(RMSE over the field's standard deviation)\n"
            f"Coverage:  the 95% intervals hold {covered:.0%} of the true field"
        )
