"""Kruschke's Bayesian comparison of two unpaired groups, which the paper's Table II reports.

Each group is Student-t with its own mean and deviation, and they share their degrees of freedom
nu. With s the pooled deviation, the priors are: means normal about the pooled mean with deviation
1000 s, deviations uniform from s / 1000 to 1000 s, and nu - 1 exponential with mean 29.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from ssp_explorer.arrays import Floats, as_floats

VAGUE = 1000.0  # the priors' width, in pooled deviations
MEAN_NU = 29.0
CHAINS, WARM_UP, KEPT = 50, 200, 400


class Estimate(NamedTuple):
    """A posterior mean, and the ends of the 95% highest density interval."""

    mean: float
    low: float
    high: float


class Comparison(NamedTuple):
    """The first group less the second."""

    means: Estimate
    deviations: Estimate
    effect_size: Estimate  # the difference of means over the root mean square deviation


def estimate(draws: Floats) -> Estimate:
    """The mean of the draws, and the narrowest interval that holds 95% of them."""
    ordered = np.sort(draws, axis=None)
    span = int(0.95 * len(ordered))
    first = int(np.argmin(ordered[span:] - ordered[: len(ordered) - span]))
    return Estimate(float(ordered.mean()), float(ordered[first]), float(ordered[first + span]))


def compare(first: ArrayLike, second: ArrayLike, *, seed: int = 0) -> Comparison:
    """Compare two groups, each a list of at least two finite numbers."""
    groups = [as_floats(first, "first"), as_floats(second, "second")]
    if any(group.ndim != 1 or len(group) < 2 or not np.isfinite(group).all() for group in groups):
        raise ValueError("each group must be a list of at least two finite numbers")
    pooled = np.concatenate(groups)
    if not np.ptp(pooled):
        return Comparison(*[Estimate(0.0, 0.0, 0.0)] * 3)
    unit = pooled.std(ddof=1)
    standardised = [(group - pooled.mean()) / unit for group in groups]
    means, deviations = _sample(standardised, np.random.default_rng(seed))
    gap = means[0] - means[1]
    return Comparison(
        estimate(unit * gap),
        estimate(unit * (deviations[0] - deviations[1])),
        estimate(gap / np.sqrt(np.mean(deviations**2, axis=0))),
    )


def _sample(groups: list[Floats], rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Posterior means and deviations, each (2, draws), by Gibbs sampling in parallel chains."""
    states = [(np.full(CHAINS, np.median(group)), np.ones(CHAINS)) for group in groups]
    nu = 1 + rng.exponential(MEAN_NU, CHAINS)
    draws = []
    for _ in range(WARM_UP + KEPT):
        squares = [((group[:, None] - m) / s) ** 2 for group, (m, s) in zip(groups, states)]
        nu = _next_nu(nu, np.vstack(squares), rng)
        for index, group in enumerate(groups):
            # A t variable is a normal one whose precision is weighted by a gamma variable.
            weights = rng.gamma((nu + 1) / 2, 2 / (nu + squares[index]))
            states[index] = _next_state(group, weights, states[index][1], rng)
        draws.append(np.array(states))
    kept = np.concatenate(draws[WARM_UP:], axis=-1)
    return kept[:, 0], kept[:, 1]


def _next_state(
    group: Floats, weights: Floats, deviation: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each chain's next mean and deviation, given the (n, chains) weights."""
    precision = weights.sum(axis=0) / deviation**2 + VAGUE**-2
    mean = rng.normal(group @ weights / deviation**2 / precision, precision**-0.5)
    scatter = (weights * (group[:, None] - mean) ** 2).sum(axis=0)
    proposal = np.sqrt(scatter / rng.chisquare(len(group) - 1, CHAINS))
    return mean, np.where((proposal > 1 / VAGUE) & (proposal < VAGUE), proposal, deviation)


def _next_nu(nu: Floats, squares: Floats, rng: np.random.Generator) -> Floats:
    """A Metropolis step in log(nu - 1), given (n, chains) squared standardised residuals."""

    def log_density(nu: Floats) -> Floats:
        constant = gammaln((nu + 1) / 2) - gammaln(nu / 2) - np.log(nu) / 2
        likelihood = len(squares) * constant - (nu + 1) / 2 * np.log1p(squares / nu).sum(axis=0)
        return np.asarray(likelihood - nu / MEAN_NU + np.log(nu - 1))

    proposal = 1 + (nu - 1) * np.exp(rng.normal(0, 1.5, CHAINS))
    accepted = -rng.exponential(size=CHAINS) < log_density(proposal) - log_density(nu)
    return np.where(accepted, proposal, nu)
