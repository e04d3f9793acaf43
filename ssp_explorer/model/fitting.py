"""Learns the hyperparameters: the most probable ones, under a weak prior in the site's own units.

The optional terms are added one at a time, and only on clear evidence.
"""

import math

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
    "drift_time": ("duration", 0.4, 1.0),
    "change": ("spread", 0.3, 1.5),
    "change_length_scale": ("side", 0.25, 0.7),
    "change_time": ("duration", 0.3, 1.5),
}
STRETCH = 0.1  # the scale of the two stretches, which have a Cauchy prior

ERRORS = ["noise", "nugget"]
STEADY = ["amplitude", "length_scale", "fine_amplitude", "fine_length_scale", "axes", "diagonals"]
OPTIONAL = {
    "offset": ["offset"],
    "heading": ["heading"],
    "drift": ["drift", "drift_time"],
    "change": ["change", "change_length_scale", "change_time"],
}
IN_TIME = OPTIONAL["drift"] + OPTIONAL["change"]

EVIDENCE = 4.0  # nats that an optional term must gain
FORGETTING = 12.0  # for change, which makes the map forget, unless drift shows that time matters
FIRST_ERROR = 0.15  # of the spread: the noise that the search starts from
SETTLED = 0.5  # nats that a further step must promise
STEPS, STRIDE = 30, 2.0  # at most
FARTHEST = 3.5  # prior standard deviations from the median

Unknowns = dict[str, float]  # logarithms of hyperparameters, and the two stretches


class Fit:
    """The search for the hyperparameters of these visits, on a site of that `side`."""

    def __init__(self, visits: Floats, side: float) -> None:
        count = max(len(visits), 1)
        self.mean = float(visits[:, VALUE].sum() / count)
        squares = (visits[:, VALUE] - self.mean) ** 2 + visits[:, SCATTER] / visits[:, COUNT]
        self.spread = float(np.sqrt(squares.sum() / count))
        self.varies = self.spread > 1e-12 * abs(self.mean)
        if not self.varies:  # Only the value's size gives a scale.
            self.spread = (abs(self.mean) or 1.0) / count
        duration = float(np.ptp(visits[:, TIME])) if len(visits) else 0.0
        units = {"spread": self.spread, "side": side, "duration": duration or 1.0}
        self._medians = {name: np.log(units[unit] * at) for name, (unit, at, _) in PRIORS.items()}
        self._medians.update(axes=0.0, diagonals=0.0)
        alone = len(np.unique(visits[:, SOURCE])) < 2
        self._optional = [
            term
            for term in OPTIONAL
            if not (alone and term == "offset") and (duration or term not in IN_TIME)
        ]
        if self.varies:
            # Readings from a small patch show only a part of the field's variation.
            prior, reach = self.prior(), np.sqrt(2 * visits[:, POSITION].var(axis=0).sum())
            shown = 1 - float(prior.covariance(reach)) / prior.variance
            self._medians["amplitude"] -= np.log(max(shown, 0.01)) / 2

    def prior(self) -> Hyperparameters:
        """What is believed with no evidence but the values' mean and spread."""
        return self._kernel(self._typical(STEADY + ERRORS))

    def most_probable(self, blocks: Likelihood, crossings: Likelihood | None) -> Hyperparameters:
        """The hyperparameters that explain the blocks best.

        Along one pass, time and place go together. So the terms in time are learned from the
        `crossings` alone, where the place is the same and only the time differs.
        """
        start = self._typical(STEADY) | dict.fromkeys(ERRORS, math.log(FIRST_ERROR * self.spread))
        best = self._descend(blocks, start, list(start))[0]
        for term in self._optional:
            judge = crossings if term in IN_TIME else blocks
            if judge is None or not self._promising(judge, best, term):
                continue
            wider = best | self._typical(OPTIONAL[term])
            lasting = [name for name in wider if name not in IN_TIME]
            free = lasting if judge is blocks else [name for name in wider if name not in STEADY]
            without = self._descend(judge, best, [name for name in free if name in best])[1]
            wider, cost = self._descend(judge, wider, free)
            if cost < without - (
                FORGETTING if term == "change" and "drift" not in best else EVIDENCE
            ):
                best = self._descend(blocks, wider, lasting)[0]
        return self._kernel(self._with_nugget_of(crossings, best) if crossings else best)

    def _with_nugget_of(self, crossings: Likelihood, best: Unknowns) -> Unknowns:
        """Error that a whole pass shares looks like field, and shows only where passes meet."""
        wider = self._descend(crossings, best, ["nugget"])[0]
        before, after = (crossings.score(self._kernel(u), ["nugget"]).cost for u in (best, wider))
        return wider if wider["nugget"] > best["nugget"] and after < before - EVIDENCE else best

    def _promising(self, likelihood: Likelihood, unknowns: Unknowns, term: str) -> bool:
        """Whether the score test says that the term would gain enough to be worth a try."""
        faint = self._typical(OPTIONAL[term]) | {term: np.log(1e-5 * self.spread)}
        _, slope, curvature = likelihood.score(self._kernel(unknowns | faint), [term])
        return bool(slope[0] < 0 and slope[0] ** 2 > curvature[0, 0])

    def _descend(
        self, likelihood: Likelihood, start: Unknowns, names: list[str]
    ) -> tuple[Unknowns, float]:
        """Levenberg-Marquardt steps in the named unknowns to the nearest optimum, and its cost."""
        medians = np.array([self._medians[name] for name in names])
        widths = np.array([PRIORS[name][2] if name in PRIORS else STRETCH for name in names])
        cauchy = np.array([name not in PRIORS for name in names])
        limits = np.where(cauchy, 1.0, FARTHEST * widths)

        def score(point: Floats) -> Score:
            kernel = self._kernel(start | dict(zip(names, point)))
            cost, slope, curvature = likelihood.score(kernel, names)
            pulls = (point - medians) / widths
            stretched = pulls[cauchy] @ pulls[cauchy]
            firmness = np.where(cauchy, 3 / (1 + stretched), 1.0) / widths**2
            cost += float(pulls[~cauchy] @ pulls[~cauchy] + 3 * np.log1p(stretched)) / 2
            return Score(cost, slope + firmness * (point - medians), curvature + np.diag(firmness))

        point, reach = np.array([start[name] for name in names]), STRIDE
        best = score(point)
        for _ in range(STEPS):
            step = _step_within(reach, best)
            if (promised := -step @ best.slope / 2) < SETTLED:
                break
            tried = np.clip(point + step, medians - limits, medians + limits)
            new = score(tried)
            reach = STRIDE if best.cost - new.cost > promised / 2 else math.hypot(*step) / 2
            if new.cost < best.cost:
                point, best = tried, new
        return start | dict(zip(names, point)), best.cost

    def _typical(self, names: list[str]) -> Unknowns:
        return {name: self._medians[name] for name in names}

    def _kernel(self, unknowns: Unknowns) -> Hyperparameters:
        scales = {name: float(np.exp(value)) for name, value in unknowns.items() if name in PRIORS}
        stretch = float(unknowns["axes"]), float(unknowns["diagonals"])
        return Hyperparameters(self.mean, stretch=stretch, **scales)


def _step_within(reach: float, score: Score) -> Floats:
    """Newton's step, damped as little as keeps it within `reach`."""
    curvatures, axes = np.linalg.eigh(score.curvature)
    dampings = np.append(0.0, 2.0 ** np.arange(-2, 40))[:, None]
    steps = -(score.slope @ axes) / (curvatures + dampings)
    return np.asarray(axes @ steps[np.argmax(np.linalg.norm(steps, axis=1) <= reach)])
