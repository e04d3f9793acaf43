"""Learns the hyperparameters: the most probable ones, under a weak prior in the site's own units.

The optional terms are added one at a time, and only on clear evidence.
"""

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.likelihood import Likelihood, Score
from ssp_explorer.model.visits import COUNT, POSITION, SCATTER, SOURCE, TIME, VALUE

# Each unknown's logarithm is normal beforehand. These are its unit, median and standard deviation.
PRIORS = {
    "amplitude": ("spread", 1.0, 0.3),
    "length_scale": ("side", 0.25, 0.7),
    "fine_amplitude": ("spread", 0.1, 1.5),
    "fine_length_scale": ("side", 0.04, 0.7),
    "noise": ("spread", 0.05, 2.0),
    "nugget": ("spread", 0.03, 2.0),
    "offset": ("spread", 0.5, 2.0),
    "heading": ("spread", 0.1, 2.0),
    "drift": ("spread", 0.5, 1.0),
    "drift_time": ("duration", 0.7, 0.5),
    "change": ("spread", 0.3, 1.5),
    "change_length_scale": ("side", 0.25, 0.7),
    "change_time": ("duration", 0.3, 1.5),
}
STRETCH = 0.1  # the scale of the two stretches, which have a Cauchy prior
STEADY = [*list(PRIORS)[:6], "axes", "diagonals"]
OPTIONAL = {
    "offset": ["offset"],
    "drift": ["drift", "drift_time"],
    "change": ["change", "change_length_scale", "change_time"],
    "heading": ["heading"],
}
EVIDENCE = 5.0  # nats that an optional term must gain
TEMPER = 0.4  # The blocks overlap and the kernel is never exact, so their evidence counts for less.
FIRST_ERROR = 0.15  # of the spread: the noise that the search starts from
SETTLED = 0.5  # nats that a further step must promise
STEPS = 30
FARTHEST = 5.0  # prior standard deviations from the median


class Fit:
    """The search for the hyperparameters of these visits, on a site of that `side`."""

    def __init__(self, visits: Floats, side: float) -> None:
        values = visits[:, VALUE]
        self.mean = float(values.mean()) if len(visits) else 0.0
        variance = (
            np.mean((values - self.mean) ** 2 + visits[:, SCATTER] / visits[:, COUNT])
            if len(visits)
            else 0.0
        )
        self.varies = bool(np.sqrt(variance) > 1e-12 * abs(self.mean))
        # With no variation yet, only the value's size gives a scale.
        self.spread = (
            float(np.sqrt(variance))
            if self.varies
            else (abs(self.mean) or 1.0) / max(len(visits), 1)
        )
        duration = float(np.ptp(visits[:, TIME])) if len(visits) else 0.0
        units = {"spread": self.spread, "side": side, "duration": duration or 1.0}
        self._medians = {
            name: np.log(units[unit] * median) for name, (unit, median, _) in PRIORS.items()
        }
        self._medians.update(axes=0.0, diagonals=0.0)
        possible = {"offset": len(visits) and np.ptp(visits[:, SOURCE]), "heading": True}
        self._optional = [name for name in OPTIONAL if possible.get(name, duration)]
        if self.varies:
            # Readings from a small patch show only a part of the field's variation.
            reach = np.sqrt(2 * visits[:, POSITION].var(axis=0).sum())
            prior = self.prior()
            shown = 1 - float(prior.covariance(reach)) / prior.variance
            self._medians["amplitude"] -= np.log(max(shown, 0.01)) / 2

    def prior(self) -> Hyperparameters:
        """What is believed with no evidence but the values' mean and spread."""
        return self._kernel({name: self._medians[name] for name in STEADY})

    def most_probable(self, likelihood: Likelihood) -> Hyperparameters:
        """The hyperparameters that explain the blocks best."""
        start = {name: self._medians[name] for name in STEADY}
        start["nugget"] = start["noise"] = np.log(FIRST_ERROR * self.spread)
        best, cost = self._descend(likelihood, start)
        untried = list(self._optional)
        while term := self._wanted(likelihood, best, untried):
            untried.remove(term)
            wider = best | {name: self._medians[name] for name in OPTIONAL[term]}
            tried, tried_cost = self._descend(likelihood, wider)
            if tried_cost < cost - EVIDENCE:
                best, cost = tried, tried_cost
        return self._kernel(best)

    def _wanted(
        self, likelihood: Likelihood, unknowns: dict[str, float], terms: list[str]
    ) -> str | None:
        """The first of the terms, if any, that the score test says would gain enough to try."""
        if not terms:
            return None
        faint = {name: self._medians[name] for term in terms for name in OPTIONAL[term]}
        faint.update(dict.fromkeys(terms, np.log(1e-5 * self.spread)))
        score = likelihood.score(self._kernel(unknowns | faint), terms)
        gains = np.minimum(score.slope, 0) ** 2 / (2 * score.curvature.diagonal() + 1e-300)
        return next((term for term, gain in zip(terms, gains) if gain > 1.0), None)

    def _descend(
        self, likelihood: Likelihood, start: dict[str, float]
    ) -> tuple[dict[str, float], float]:
        """Levenberg-Marquardt steps from `start` to the nearest optimum, and the cost there."""
        names = list(start)
        medians = np.array([self._medians[name] for name in names])
        widths = np.array([PRIORS[name][2] if name in PRIORS else STRETCH for name in names])
        cauchy = np.array([name not in PRIORS for name in names])
        limits = FARTHEST * np.maximum(widths, 1.0) * np.where(cauchy, 0.2, 1)

        def score(point: Floats) -> Score:
            cost, slope, curvature = likelihood.score(self._kernel(dict(zip(names, point))), names)
            cost, slope, curvature = TEMPER * cost, TEMPER * slope, TEMPER * curvature
            pulls = (point - medians) / widths
            stretched = pulls[cauchy] @ pulls[cauchy]
            firmness = np.where(cauchy, 3 / (1 + stretched), 1.0) / widths**2
            cost += (pulls[~cauchy] @ pulls[~cauchy] + 3 * np.log1p(stretched)) / 2
            return Score(cost, slope + firmness * (point - medians), curvature + np.diag(firmness))

        point, reach = np.array(list(start.values())), 2.0
        best = score(point)
        for _ in range(STEPS):
            step = _step_within(reach, best)
            if (promised := -step @ best.slope / 2) < SETTLED:
                break
            tried = np.clip(point + step, medians - limits, medians + limits)
            new = score(tried)
            reach = 2.0 if best.cost - new.cost > promised / 2 else float(np.linalg.norm(step)) / 2
            if new.cost < best.cost:
                point, best = tried, new
        return dict(zip(names, point)), best.cost

    def _kernel(self, unknowns: dict[str, float]) -> Hyperparameters:
        scales = {name: float(np.exp(value)) for name, value in unknowns.items() if name in PRIORS}
        stretch = float(unknowns["axes"]), float(unknowns["diagonals"])
        return Hyperparameters(self.mean, stretch=stretch, **scales)


def _step_within(reach: float, score: Score) -> Floats:
    """Newton's step, damped as little as keeps it within `reach`."""
    curvatures, axes = np.linalg.eigh(score.curvature)
    dampings = np.append(0.0, 2.0 ** np.arange(-2, 40))[:, None]
    steps = -(score.slope @ axes) / (curvatures + dampings)
    return np.asarray(axes @ steps[np.argmax(np.linalg.norm(steps, axis=1) <= reach)])
