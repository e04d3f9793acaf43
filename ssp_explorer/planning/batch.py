"""Several places at once, for someone who takes one sample at each."""

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.model import FieldModel
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.objectives import improvement
from ssp_explorer.planning.tours import shortest_order

MOST = 500  # places
CANDIDATES = 1600  # at least, and four for each place


def next_places(
    model: FieldModel, ground: Ground, start: Floats, count: int, sign: float | None = None
) -> Floats:
    """(count, 2) places, in a short order from `start`.

    Each takes the most variance from the map, given those before it. With `sign`, variance counts
    as far as it may hide a new maximum of the field times that sign.
    """
    if not 1 <= count <= MOST:
        raise ValueError(f"expected from 1 to {MOST} places to suggest, got {count}")
    places = ground.places(max(CANDIDATES, 4 * count))
    covariance, noise = model.covariance(places), model.hyperparameters.reading_variance
    mean, chosen = model.predict(places)[0], list[int]()
    for _ in range(min(count, len(places))):
        variance = covariance.diagonal().clip(0) + 1e-6 * noise
        weights = np.ones(len(places))
        if sign:
            weights = improvement(sign * mean, variance, np.max(sign * mean)) / variance
        worth = np.einsum("ij,ij,j->i", covariance, covariance, weights) / (variance + noise)
        worth[chosen] = -np.inf
        chosen.append(best := int(worth.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / (variance[best] + noise))
    points = np.vstack([start, places[chosen]])
    distances = ground.distances(points, points)
    # A last stop that is no distance from anywhere leaves the end open.
    return np.asarray(points[shortest_order(np.pad(distances + distances.T, (0, 1)))[1:-1]])
