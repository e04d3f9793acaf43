"""Whether the readings say that the field keeps to the walls, and with which hyperparameters.

Both accounts of the field are Gaussian processes on one sample of the visits, and the one that
predicts held-out stretches of them better wins. One narrow peak would rule their likelihoods.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from ssp_explorer.arrays import Floats, side_of
from ssp_explorer.model.fitting import EVIDENCE, SETTLED
from ssp_explorer.model.kernel import LEAST_NOISE, Hyperparameters, matern
from ssp_explorer.model.likelihood import GOLDEN
from ssp_explorer.model.prior import Prior
from ssp_explorer.model.rooms import Rooms
from ssp_explorer.model.roughness import roughness_map
from ssp_explorer.model.visits import COUNT, HEADING, POSITION, SOURCE, TIME, VALUE

SAMPLE = 400  # visits
STRETCHES = 20  # that are held out in turn
CLEARLY = 1.0  # standard errors by which the walls must win
LENGTHS = (1.0, 0.3)  # sides: the length scales that are tried within walls
DETAIL = 2.0  # the length scale of what is left to the tiles, times the modes' highest frequency
STEPS = 20  # of the search for the amplitudes, at most
OPTIONAL = ("offset", "drift", "change", "heading")


class Account(NamedTuple):
    """A kernel, the negative log likelihood of the sample, and the inverse of its covariance."""

    kernel: Hyperparameters
    cost: float
    precision: Floats


def walled_prior(prior: Prior, rooms: Rooms, visits: Floats) -> Prior | None:
    """The prior to use with the rooms' features, or None if the open one is as good."""
    visits = visits[np.sort(np.argsort(np.arange(len(visits)) * GOLDEN % 1)[:SAMPLE])]
    points, kernel, side = visits[:, POSITION], prior.kernel, side_of(prior.box)
    features, offsets = rooms.encode(points), points[:, None] - points
    shortest = DETAIL / rooms.frequencies[-1]
    detail = matern(1.0, shortest, np.linalg.norm(offsets, axis=2))

    @cache
    def through_doors(length: float) -> Floats:
        basis = rooms.basis(Hyperparameters(0.0, 1.0, length))
        return np.asarray((features * basis.variances) @ features.T + basis.detail * detail)

    distances = kernel.distance(offsets)
    rival = _account([kernel], visits, cache(lambda length: matern(1.0, length, distances)))
    # Steps at the walls have misled the open kernel's length scales and its stretch.
    starts = [
        replace(kernel, stretch=(0.0, 0.0), length_scale=broad * side, fine_length_scale=shortest)
        for broad in LENGTHS
    ]
    walled = _account(starts, visits, through_doors)
    values = visits[:, VALUE] - kernel.mean
    errors, deviations = _held_out(walled.precision, values)
    misses = np.abs([_held_out(rival.precision, values)[0], errors]) + 1e-300
    sums = np.array([stretch.sum(axis=1) for stretch in np.array_split(misses, STRETCHES, axis=1)])
    gains = np.log(sums[:, 0] / sums[:, 1])
    if gains.mean() <= CLEARLY * gains.std() / np.sqrt(STRETCHES):
        return None
    roughness = roughness_map(points, errors / deviations, prior.box)
    return replace(prior, kernel=walled.kernel, roughness=roughness)


def _held_out(precision: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The errors of predicting each stretch of visits from the rest, and their deviations."""
    pulls, (errors, variances) = precision @ values, np.empty((2, len(values)))
    for stretch in np.array_split(np.arange(len(values)), STRETCHES):
        covariance = np.linalg.inv(precision[np.ix_(stretch, stretch)])
        errors[stretch], variances[stretch] = covariance @ pulls[stretch], covariance.diagonal()
    return errors, np.sqrt(variances)


def _account(
    kernels: list[Hyperparameters], visits: Floats, correlation: Callable[[float], Floats]
) -> Account:
    """The best of the kernels with its likeliest amplitudes, given `correlation` by length scale.

    Optional terms must earn their place again, since they may have stood in for the walls.
    """
    lags = np.abs(visits[:, TIME, None] - visits[:, TIME])

    def likeliest(kernel: Hyperparameters) -> Account:
        terms = {
            "amplitude": correlation(kernel.length_scale),
            "fine_amplitude": correlation(kernel.fine_length_scale),
            "nugget": np.eye(len(visits)),
        }
        if kernel.change:
            fading = np.exp(-lags / kernel.change_time)
            terms["change"] = correlation(kernel.change_length_scale) * fading
        if kernel.drift:
            terms["drift"] = matern(1.0, kernel.drift_time, lags)
        if kernel.offset:
            terms["offset"] = 1.0 * (visits[:, SOURCE, None] == visits[:, SOURCE])
        if kernel.heading:
            terms["heading"] = visits[:, HEADING] @ visits[:, HEADING].T
        return _likeliest(kernel, visits, terms)

    steady = [replace(kernel, offset=0.0, drift=0.0, change=0.0, heading=0.0) for kernel in kernels]
    best = min(map(likeliest, steady), key=lambda account: account.cost)
    for name in OPTIONAL:
        if amplitude := getattr(kernels[0], name):
            added = replace(best.kernel, **{name: amplitude})
            wider = [replace(added, length_scale=kernel.length_scale) for kernel in kernels]
            tried = min(map(likeliest, wider), key=lambda account: account.cost)
            best = tried if tried.cost < best.cost - EVIDENCE else best
    return best


def _likeliest(kernel: Hyperparameters, visits: Floats, terms: dict[str, Floats]) -> Account:
    """MacKay's fixed-point search for the amplitude of each named correlation matrix."""
    values, matrices = visits[:, VALUE] - kernel.mean, np.array(list(terms.values()))
    least = LEAST_NOISE * kernel.variance
    known = np.diag(kernel.noise**2 / visits[:, COUNT] + least) + kernel.variance
    variances = np.array([getattr(kernel, name) ** 2 for name in terms]) + least
    best = Account(kernel, np.inf, known)
    for _ in range(STEPS):
        root, failed = lapack.dpotrf(known + np.tensordot(variances, matrices, 1), lower=1)
        if failed:
            break
        lower = lapack.dpotri(root, lower=1)[0]
        precision = lower + np.tril(lower, -1).T
        pulls = precision @ values
        cost = float(pulls @ values / 2 + np.log(root.diagonal()).sum())
        gain = best.cost - cost
        if gain > 0:
            amplitudes = dict(zip(terms, np.sqrt(variances).tolist()))
            best = Account(replace(kernel, **amplitudes), cost, precision)
        if gain < SETTLED:
            break
        ratios = matrices @ pulls @ pulls / np.tensordot(matrices, precision, 2)
        variances = np.maximum(variances * ratios, least)
    return best
