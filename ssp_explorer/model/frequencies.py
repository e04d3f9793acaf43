"""Chooses SSP frequencies by name, with prior variances that make them stand for a kernel."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import gamma

from ssp_explorer.arrays import Floats
from ssp_explorer.vsa import FourierEncoder, LatticeEncoder
from ssp_explorer.vsa.phases import hexagonal_frequencies

ENCODERS = ("lattice", "hexagonal", "random")
FEWEST = 48  # frequencies
LATTICE_INPUTS = 3  # with more, a lattice of a few hundred frequencies is a few points wide


class Spectrum(Protocol):
    """A kernel that is isotropic once offsets are multiplied by the symmetric matrix `warp`."""

    @property
    def length_scale(self) -> float: ...

    @property
    def warp(self) -> Floats:
        """Of determinant one."""

    def spectrum(self, frequency: Floats) -> Floats:
        """Variance per unit volume of frequency."""

    def variance_above(self, frequency: float | Floats) -> Floats: ...


class Frequencies(NamedTuple):
    """An encoder, the variance that each of its frequencies carries, and what they leave out."""

    encoder: FourierEncoder
    shares: Floats
    detail: float

    def prior(self, level: float) -> Floats:
        """The variance of each feature's weight, given that of the constant one."""
        return np.append(level, np.repeat(self.shares, 2))


def check_encoder(name: object, inputs: int = 2) -> str:
    """`name`, if it names an encoder for that many inputs."""
    if not isinstance(name, str) or name not in ENCODERS:
        raise ValueError(f"encoder must be one of {', '.join(ENCODERS)}, got {name!r}")
    if (name == "hexagonal" and inputs != 2) or (name == "lattice" and inputs > LATTICE_INPUTS):
        raise ValueError(f"the {name} encoder cannot take {inputs} dimensions; use 'random'")
    return name


def choose_frequencies(
    name: str, kernel: Spectrum, extents: Floats, *, most: int, tolerance: float
) -> Frequencies:
    """At most `most` frequencies for a box, or as few as leave out a variance of `tolerance`."""
    inputs, unwarp = len(extents), np.linalg.inv(kernel.warp)
    side = extents.prod() ** (1 / inputs)
    # The margin between one edge and the next period's keeps opposite edges apart.
    reach = 3 * kernel.length_scale * np.linalg.norm(unwarp, axis=1)
    periods = extents + np.clip(reach, side / 4, np.maximum(extents, side))
    volume = np.prod(2 * np.pi / periods)
    ball = np.pi ** (inputs / 2) / gamma(inputs / 2 + 1)
    cutoff = (2 * most * volume / ball) ** (1 / inputs)  # what that many frequencies resolve
    if name == "lattice":
        return _lattice(kernel, periods, 1.2 * cutoff, most, tolerance)

    if inputs > LATTICE_INPUTS:  # nothing is resolved in full, so sample the whole spectrum
        cutoff = 8 / kernel.length_scale
    each = 3 if name == "hexagonal" else 1
    rings = most // each
    edges = np.linspace(0, 1, rings + 1) ** 0.75 * cutoff
    above, radii = kernel.variance_above(edges), (edges[1:] + edges[:-1]) / 2
    if name == "hexagonal":  # successive orientations a golden section apart never line up
        warped = hexagonal_frequencies(radii, np.arange(rings) * 0.618034 * np.pi / 3)
    else:
        warped = np.random.default_rng(0).normal(size=(rings, inputs))
        warped *= (radii / np.linalg.norm(warped, axis=1))[:, None]
    shares = np.repeat(-np.diff(above) / each, each)
    return Frequencies(FourierEncoder(warped @ kernel.warp), shares, float(above[-1]))


def _lattice(
    kernel: Spectrum, periods: Floats, within: float, most: int, tolerance: float
) -> Frequencies:
    steps = 2 * np.pi / periods
    reach = np.minimum(within * np.linalg.norm(kernel.warp, axis=0) // steps + 1, most).astype(int)
    indices = np.indices(2 * reach + 1).reshape(len(reach), -1).T - reach
    indices = indices[len(indices) // 2 + 1 :]  # one of each opposite pair
    sizes = np.linalg.norm(indices * steps @ np.linalg.inv(kernel.warp), axis=1)
    order = np.argsort(sizes, kind="stable")[:most]
    order = order[: max(FEWEST, int((kernel.variance_above(sizes[order]) > tolerance).sum()))]
    planar = len(periods) == 2
    return Frequencies(
        LatticeEncoder(indices[order], periods)
        if planar
        else FourierEncoder(indices[order] * steps),
        2 * kernel.spectrum(sizes[order]) * steps.prod(),
        float(kernel.variance_above(sizes[order[-1]])),
    )
