"""Chooses SSP features, and a prior over their weights, that stand for a kernel on a box."""

from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Floats, Grid, Places, points_of, side_of
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.vsa import FourierEncoder, LatticeEncoder, linear_form, quadratic_form

FEWEST, MOST = 48, 512  # frequencies; twice as many features


class WithTrend:
    """An encoder's features, then the coordinates themselves, which no period ties together."""

    def __init__(self, encoder: FourierEncoder) -> None:
        self.encoder = encoder

    @property
    def dim(self) -> int:
        return self.encoder.dim + 2

    def encode(self, points: Floats) -> Floats:
        return np.hstack([self.encoder.encode(points), points])

    def linear_form(self, weights: Floats, places: Places) -> Floats:
        waves = linear_form(self.encoder, weights[:, :-2], places)
        if not isinstance(places, Grid):
            return waves + weights[:, -2:] @ places.T
        maps = waves.reshape(len(weights), len(places.ys), len(places.xs))
        maps += weights[:, -2, None, None] * places.xs
        maps += weights[:, -1, None, None] * places.ys[:, None]
        return maps.reshape(waves.shape)

    def quadratic_form(self, matrix: Floats, places: Places) -> Floats:
        points = points_of(places).T
        mixed = 2 * linear_form(self.encoder, matrix[-2:, :-2], places) + matrix[-2:, -2:] @ points
        waves = quadratic_form(self.encoder, matrix[:-2, :-2], places)
        return np.asarray(waves + (mixed * points).sum(axis=0))


class Basis(NamedTuple):
    """Features about the box's centre, their prior variances, and the variance they leave out."""

    encoder: WithTrend
    variances: Floats
    cutoff: float  # the highest warped frequency, rad/m
    detail: float  # the field's variance beyond it


def lattice_basis(kernel: Hyperparameters, box: Floats, tolerance: float) -> Basis:
    """The lowest frequencies of a lattice, as many as leave out a variance under `tolerance`."""
    extents = box[:, 1] - box[:, 0]
    # The margin between one edge and the next period's keeps opposite edges apart.
    reach = 3 * kernel.length_scale * np.linalg.norm(np.linalg.inv(kernel.warp), axis=1)
    periods = extents + np.clip(reach, 0.25 * side_of(box), np.maximum(extents, side_of(box)))
    steps = 2 * np.pi / periods

    unwarp = np.linalg.inv(kernel.warp)
    radius = np.sqrt(3 * MOST * steps.prod() / np.pi)
    x_most, y_most = np.minimum(radius * np.linalg.norm(kernel.warp, axis=0) // steps + 1, MOST)
    x, y = np.mgrid[-int(x_most) : int(x_most) + 1, : int(y_most) + 1].reshape(2, -1)
    indices = np.column_stack([x, y])[(y > 0) | (x > 0)]
    frequencies = np.linalg.norm(indices * steps @ unwarp, axis=1)
    order = np.argsort(frequencies, kind="stable")[:MOST]
    order = order[: max(FEWEST, int((kernel.variance_above(frequencies[order]) > tolerance).sum()))]
    encoder = LatticeEncoder(indices[order], periods)
    shares = 2 * kernel.spectrum(frequencies[order]) * steps.prod()
    cutoff = float(frequencies[order[-1]])
    detail = float(kernel.variance_above(cutoff))

    # Trend terms make up what the period takes from the difference between opposite edges.
    spans = np.diag(extents)
    wanted = kernel.variance - detail - kernel.covariance(kernel.distance(spans))
    given = (1 - np.cos(spans @ encoder.frequencies.T)) @ shares
    slopes = 2 * np.maximum(wanted - given, 0.0) / extents**2
    level = kernel.variance + kernel.spectrum(np.zeros(1)) * steps.prod()  # the mean is unknown
    variances = np.concatenate([level, np.repeat(shares, 2), slopes])
    return Basis(WithTrend(encoder), variances, cutoff, detail)
