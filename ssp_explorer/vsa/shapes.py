"""A trajectory or a region as one vector: the integral of the encoding over it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Bools, Floats, as_bounds, as_points, whole
from ssp_explorer.vsa.functions import VectorFunction
from ssp_explorer.vsa.power import PowerEncoder


def trajectory(encoder: PowerEncoder, waypoints: ArrayLike) -> VectorFunction:
    """The exact integral along the straight legs between (n, inputs) waypoints."""
    corners = as_points(waypoints, "waypoints", dimensions=encoder.inputs)
    if len(corners) < 2:
        raise ValueError(f"a trajectory needs at least 2 waypoints, got {len(corners)}")
    legs = np.diff(corners, axis=0)
    fading = np.sinc(legs @ encoder.fourier.frequencies.T / (2 * np.pi))
    means = encoder.algebra.from_phasors(encoder.fourier.phasors(corners[:-1] + legs / 2) * fading)
    return VectorFunction(encoder, encoder.algebra.bundle(means, np.linalg.norm(legs, axis=1)))


def region(
    encoder: PowerEncoder,
    bounds: ArrayLike,
    contains: Callable[[Floats], Bools] | None = None,
    *,
    cells: int = 32,
) -> VectorFunction:
    """The exact integral over a box, in length scales: for the sinc, near 1 inside and 0 outside.

    `contains` takes (n, inputs) points to (n,) booleans, and carves out any other shape: the box
    is cut into `cells` along each side, and those whose centres it accepts are kept.
    """
    box = as_bounds(bounds, dimensions=encoder.inputs)
    count = 1 if contains is None else whole(cells, "cells")
    sides = (box[:, 1] - box[:, 0]) / count
    indices = np.indices((count,) * encoder.inputs).reshape(encoder.inputs, -1).T
    centres = box[:, 0] + (indices + 0.5) * sides
    if contains is not None:
        kept = np.asarray(contains(centres), dtype=bool)
        if kept.shape != (len(centres),):
            raise ValueError(f"contains must return shape ({len(centres)},), got {kept.shape}")
        centres = centres[kept]
    fading = np.sinc(encoder.fourier.frequencies * sides / (2 * np.pi)).prod(axis=1)
    cell = VectorFunction(encoder, encoder.algebra.from_phasors(fading.astype(complex)))
    volumes = np.full(len(centres), np.prod(sides / encoder.length_scale))
    return VectorFunction.from_weights(encoder, centres, volumes).convolve(cell)


def overlap(a: VectorFunction, b: VectorFunction) -> float:
    """One dot product. For a trajectory and a region under the sinc, about the length inside."""
    return a.inner(b)
