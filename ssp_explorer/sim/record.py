"""What happened on a simulated mission, scored against the true field."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.model.roughness import Z95
from ssp_explorer.planning import Best
from ssp_explorer.settings import Settings
from ssp_explorer.sim.world import World

_ERROR, _AREA, _GAP = "map error", "misjudged area (m²)", "gap to the peak"
_MEASURES = {"map": _ERROR, "threshold": _AREA, "seek": _GAP, "ssp_mi": _GAP}


class Record:
    """The route, the latest map and the error of every map so far.

    Maps are (height, width) arrays on `grid`, which is the node's. An error is the RMSE over
    the standard deviation of the true field within reach: 1 is no better than its average.
    A score is the figure that the objective lowers, which `measure` names.
    """

    def __init__(self, world: World, settings: Settings) -> None:
        field, ground = world.field, world.surveyed(settings)
        self.world, self.name, self.zones = world, field.name, settings.zones()
        self.grid = MapGrid.covering(ground.area, settings.grid_size)
        centres = self.grid.centres
        truth = np.where(ground.free(centres), field.sample(centres), np.nan)
        if np.isnan(truth).all():
            raise ValueError(f"the field '{field.name}' has no values inside the area")
        self.truth = truth.reshape(self.grid.height, self.grid.width)
        self.mean = np.full_like(self.truth, np.nan)
        self.std = np.full_like(self.truth, np.nan)
        self.route: list[tuple[float, float]] = []
        self.distances: list[float] = []
        self.errors: list[float] = []
        self.scores: list[float] = []
        self.times: list[float] = []  # of an offline mission's maps, by the simulated clock
        self.sampled = 0
        self.best: Best | None = None  # of a mission that seeks
        self.seconds = 0.0  # that an offline mission took, by the simulated clock
        self.outcome: str | None = None  # how it ended
        self.threshold = settings.chosen_threshold if settings.objective == "threshold" else None
        self.measure = _MEASURES[settings.objective]
        self._minimize = settings.minimize
        spread = float(np.nanstd(truth))
        # A field that is constant, give or take rounding, is scored in its own units.
        self._spread = spread if spread > 1e-12 * np.nanmax(np.abs(truth)) else 1.0

    def add_map(self, distance: float, mean: Floats, variance: Floats) -> None:
        """Score the map that was held after `distance` metres."""
        unscored = np.isnan(self.truth)
        self.mean = np.where(unscored, np.nan, mean)
        self.std = np.where(unscored, np.nan, np.sqrt(variance))
        self.distances.append(distance)
        self.errors.append(float(np.sqrt(np.nanmean((mean - self.truth) ** 2))) / self._spread)
        self.scores.append(self._score())

    @property
    def misjudged(self) -> Bools:
        """The cells that the latest map puts on the wrong side of the threshold, if any."""
        limit = np.inf if self.threshold is None else self.threshold
        return np.asarray((self.mean > limit) != (self.truth > limit))

    def _score(self) -> float:
        if self.measure == _AREA:
            return float(self.misjudged.sum() * self.grid.resolution**2)
        if self.measure == _GAP:  # The true peak, less the truth where the map has its own.
            mean, truth = (-v if self._minimize else v for v in (self.mean, self.truth))
            return float(np.nanmax(truth) - truth.flat[np.nanargmax(mean)]) / self._spread
        return self.errors[-1]

    def summary(self) -> str:
        """The outcome, in a few lines."""
        scored = np.isfinite(self.truth)
        covered = np.mean(np.abs(self.mean - self.truth)[scored] <= Z95 * self.std[scored])
        ending = f" in {self.seconds:.0f} s; {self.outcome}" if self.outcome else ""
        text = (
            f"Field:     {self.name}, standard deviation {np.nanstd(self.truth):.4g}\n"
            f"Driven:    {self.distances[-1]:.1f} m{ending}\n"
            f"Map error: {self.errors[0]:.2f} at first, {self.errors[-1]:.2f} at the end "
            "(RMSE over the field's standard deviation)\n"
            f"Coverage:  the 95% intervals hold {covered:.0%} of the true field"
        )
        if self.threshold is not None:
            beyond = self.truth < self.threshold if self._minimize else self.truth > self.threshold
            area = beyond.sum() * self.grid.resolution**2
            text += (
                f"\nMisjudged: {self.scores[-1]:.3g} m², where {area:.4g} m² "
                f"is truly {'below' if self._minimize else 'above'} {self.threshold:.4g}"
            )
        if self.best is None:
            return text
        point, value, std = self.best
        there = self.world.field.sample(point[None])[0]
        word, pick = ("lowest", np.nanmin) if self._minimize else ("highest", np.nanmax)
        return (
            f"{text}\nBest:      {value:.4g} +/- {std:.2g} at ({point[0]:.2f}, {point[1]:.2f}); "
            f"truly {there:.4g} there, and {pick(np.append(self.truth, there)):.4g} at the {word}"
        )


def spent(records: Mapping[str, Record]) -> tuple[str, dict[str, list[float]]]:
    """A unit, and how many each mission had spent at each map: seconds, if all were timed."""
    if all(record.times for record in records.values()):
        return "s", {name: record.times for name, record in records.items()}
    return "m", {name: record.distances for name, record in records.items()}


def comparison(records: Mapping[str, Record]) -> str:
    """A table of each mission's score: halfway through the first one, and at its own end."""
    (unit, costs), (first, leader) = spent(records), next(iter(records.items()))
    half = costs[first][-1] / 2
    title, when = f"Compared:  {leader.measure}", f"at {half:.0f} {unit}"
    rows = [f"{title:<33} {when:>11} {'at the end':>11} {'driven':>10}"]
    for name, record in records.items():
        halfway = np.interp(half, costs[name], record.scores)
        rows.append(
            f"{'':<10} {name:<22} {halfway:>11.3f} {record.scores[-1]:>11.3f} "
            f"{record.distances[-1]:>8.1f} m"
            + (f" in {record.seconds:.0f} s" if unit == "s" else "")
        )
    return "\n".join(rows)
