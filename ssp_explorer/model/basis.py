"""Chooses SSP features, and a prior over their weights, that stand for a kernel on a box."""

from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Floats, Grid, Places, points_of
from ssp_explorer.model.frequencies import choose_frequencies
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.vsa import FourierEncoder, linear_form, quadratic_form

MOST = 512  # frequencies; twice as many features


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
    detail: float


def choose_basis(name: str, kernel: Hyperparameters, box: Floats, tolerance: float) -> Basis:
    """Features of the named encoder, as many as leave out a variance under `tolerance`."""
    extents = box[:, 1] - box[:, 0]
    chosen = choose_frequencies(name, kernel, extents, most=MOST, tolerance=tolerance)
    # Trend terms make up what the period takes from the difference between opposite edges.
    spans = np.diag(extents)
    wanted = kernel.variance - chosen.detail - kernel.covariance(kernel.distance(spans))
    given = (1 - np.cos(spans @ chosen.encoder.frequencies.T)) @ chosen.shares
    slopes = 2 * np.maximum(wanted - given, 0.0) / extents**2
    # The constant takes the variance below the lowest frequency, and as much again as the
    # field has in all, since the mean is unknown.
    level = kernel.variance + max(kernel.variance - chosen.detail - chosen.shares.sum(), 0.0)
    return Basis(WithTrend(chosen.encoder), np.append(chosen.prior(level), slopes), chosen.detail)
