"""The ground on which a sampled function is positive, as polygons, by marching squares."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from shapely.geometry import LineString, MultiPolygon
from shapely.geometry.polygon import orient
from shapely.ops import polygonize

from ssp_explorer.arrays import Floats

APART = 1e-3  # of a cell, from a sample to the outline at least, so that no two rings touch
_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])  # rows and columns, anticlockwise


def positive_ground(xs: Floats, ys: Floats, values: Floats) -> MultiPolygon:
    """Where (len(ys), len(xs)) values at evenly spaced places, joined by lines, are above zero.

    The outermost values hold for one more step, and the ground ends soon after that.
    """
    padded = np.pad(np.pad(values, 1, mode="edge"), 1, constant_values=0.0)
    steps = np.array([xs[1] - xs[0], ys[1] - ys[0]])
    rings = [(xs[0], ys[0]) + (ring - 2) * steps for ring in _rings(padded)]
    # Every ring is the outside of one face, which is ground if the ring runs anticlockwise.
    following = {tuple(a): tuple(b) for ring in rings for a, b in zip(ring, ring[1:])}
    faces = (orient(face) for face in polygonize([LineString(ring) for ring in rings]))
    return MultiPolygon(
        [face for face in faces if following[face.exterior.coords[0]] == face.exterior.coords[1]]
    )


def _rings(values: Floats) -> list[Floats]:
    """Closed rings of (column, row), with the positive values on their left."""
    width, above = values.shape[1], values > 0
    rows, columns = np.nonzero(sliding_window_view(above, (2, 2)).sum(axis=(2, 3)) % 4)
    corners = (rows[:, None] + _CORNERS[:, 0]) * width + columns[:, None] + _CORNERS[:, 1]
    flat = values.ravel()
    # An edge is named by its positive end and its other end. Each cell leads from one to the next.
    onward: dict[tuple[int, int], tuple[int, int]] = {}
    for cell, signs in zip(corners.tolist(), (flat[corners] > 0).tolist(), strict=True):
        for side in range(4):
            if signs[side - 1] and not signs[side]:
                last = next(k for k in range(side - 2, side - 5, -1) if not signs[k % 4])
                onward[cell[side - 1], cell[side]] = cell[(last + 1) % 4], cell[last % 4]
    rings = []
    while onward:
        edges = [next(iter(onward))]
        while edges[-1] in onward:
            edges.append(onward.pop(edges[-1]))
        inner, outer = np.array(edges).T
        share = (flat[inner] / (flat[inner] - flat[outer])).clip(APART, 1 - APART)[:, None]
        start, end = (np.column_stack([ends % width, ends // width]) for ends in (inner, outer))
        rings.append(start + share * (end - start))
    return rings
