"""The excursion set: the ground on which the field is beyond a threshold, and how large it is."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri
from shapely.geometry import MultiPolygon, Polygon

from ssp_explorer.arrays import Bools, Floats, Grid, finite, positive
from ssp_explorer.geometry.area import Area, polygons
from ssp_explorer.geometry.contours import positive_ground
from ssp_explorer.model import FieldModel
from ssp_explorer.planning.floor import Floor

CELLS = 100  # along a side
FEWEST, MOST = 8, 16  # cells across a strip; times as many cells as the area's own, in its bounds
PLACES, DRAWS = 1000, 128  # cells at which fields are drawn; fields, each with its mirror image
SCALE_DOUBT = 0.25  # the standard deviation of the logarithm of the errors' true size
SMOOTHING = 0.02  # of a cell, by which the contour may move to save corners


@dataclass(frozen=True)
class Excursion:
    """The ground beyond a threshold. Areas are in square metres."""

    area: float  # the median
    interval: tuple[float, float]  # that holds the true area, at 95%
    ground: float  # all that was looked at
    contour: MultiPolygon  # round the ground that is more likely beyond the threshold than not


def excursion(
    model: FieldModel,
    threshold: float,
    *,
    below: bool = False,
    area: Area | None = None,
    cells: int = CELLS,
) -> Excursion:
    """The ground on which the model's field is above the threshold, or `below` it.

    Only ground in the `area`, by default the model's bounds, is counted, and in a building only
    known free space. It is divided into about `cells` by `cells` pieces.
    """
    area, sign = area or Area.from_bounds(model.bounds), -1 if below else 1
    grid, size = _tiling(area, positive(cells, "cells"))
    mean, variance = model.predict_grid(grid.xs, grid.ys)
    margin = sign * (mean - finite(threshold, "threshold"))
    counted, outlined = area.contains(grid.points).reshape(margin.shape), margin
    if floor := Floor.of(model, area):
        barred = counted & ~floor.holds(grid.points).reshape(margin.shape)
        counted, outlined = counted & ~barred, np.where(barred, -np.abs(margin), margin)
    low, median, high = size.prod() * _count(model, grid, margin, variance, counted)
    outline = positive_ground(grid.xs, grid.ys, outlined).simplify(SMOOTHING * size.min())
    contour = MultiPolygon(polygons(outline.buffer(0).intersection(Polygon(area.vertices))))
    ground = float(size.prod() * counted.sum())
    return Excursion(float(median), (float(low), float(high)), ground, contour)


def _tiling(area: Area, cells: float) -> tuple[Grid, Floats]:
    """The centres of cells that fill the area's bounds exactly, and their width and height."""
    spans = np.diff(area.bounds)[:, 0]
    spacing = max(area.side, np.sqrt(spans.prod() / MOST)) / cells
    counts = np.maximum(np.round(spans / spacing), FEWEST)
    size = spans / counts
    xs, ys = (area.bounds[k, 0] + size[k] * (np.arange(counts[k]) + 0.5) for k in (0, 1))
    return Grid(xs, ys), size


def _count(
    model: FieldModel, grid: Grid, margin: Floats, variance: Floats, counted: Bools
) -> Floats:
    """The 2.5%, 50% and 97.5% quantiles of how many `counted` cells have a positive margin.

    Neighbouring cells err together, so whole fields are drawn from the posterior. They are drawn
    only at a systematic sample of the cells, each as often as it is in doubt. The size of their
    errors varies too, as it was learned from all the ground and not from that near the threshold.
    """
    # A cell that the contour crosses counts in part: the field varies within it by its slope.
    within = np.square(np.gradient(margin)).sum(axis=0)[counted] / 12
    margin, variance, points = margin[counted], variance[counted], grid.points[counted.ravel()]
    shares = ndtr(margin / np.sqrt(variance + within))
    doubt = np.sqrt(shares * (1 - shares) * variance / (variance + within))
    if not doubt.sum():
        return np.full(3, shares.sum())
    step = doubt.sum() / PLACES
    marks = doubt.cumsum().searchsorted(step * (np.arange(PLACES) + 0.5))
    rows, repeats = np.unique(marks, return_counts=True)
    scales = np.exp(SCALE_DOUBT * ndtri((np.arange(DRAWS) + 0.5) / DRAWS))
    errors = model.errors(points[rows], DRAWS) * np.outer(scales, np.sqrt(variance[rows]))
    spread = np.sqrt(np.maximum(within[rows], 1e-12 * variance[rows]))
    weights = repeats * step / doubt[rows]
    counts = np.concatenate(
        [ndtr((margin[rows] + e) / spread) @ weights for e in (errors, -errors)]
    )
    counts += shares.sum() - shares[rows] @ weights
    return np.asarray(np.quantile(counts, [0.025, 0.5, 0.975]).clip(0, len(shares)))
