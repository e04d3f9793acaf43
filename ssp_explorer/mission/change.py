"""How the field differs from its baseline, and the regions in which it really does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from shapely.geometry import Polygon, box
from shapely.ops import unary_union

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.geometry.area import polygons
from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.model import FieldModel
from ssp_explorer.model.resurvey import weighted_median
from ssp_explorer.model.roughness import Z95
from ssp_explorer.sensing.calibration import Calibration

# Chance alone puts 5% of the ground beyond Z95, so a region also needs a cell that is beyond doubt.
CERTAIN = 4.5  # standard deviations
KNOWN = 0.5  # of its prior variance; a baseline that leaves more never saw the ground
PLACES, DRAWS = 1000, 128  # cells at which the integrals' errors are drawn, and how often


class Region(NamedTuple):
    """Connected ground that has risen, or that has fallen. Values are in real units."""

    point: Floats  # of its largest change
    largest: float
    area: float  # square metres
    integral: float  # of the change over that area; for a depth in metres, a volume
    integral_std: float


@dataclass(frozen=True)
class Change:
    """Today less the baseline, in real units, as (height, width) with NaN off the mapped ground."""

    grid: MapGrid
    difference: Floats
    std: Floats
    labels: Ints  # each cell's region, counted from 1; 0 where nothing has surely changed
    regions: tuple[Region, ...]  # the largest integral first

    @classmethod
    def of(
        cls, model: FieldModel, calibration: Calibration, grid: MapGrid, within: Bools
    ) -> Change:
        """The change on the cells that are `within`. The model must have a baseline."""
        assert model.baseline
        change, variance = (each.reshape(within.shape) for each in model.change(grid.centres))
        before, doubt = model.baseline.predict_grid(grid.xs, grid.ys)
        prior = model.baseline.hyperparameters.variance * model.baseline.roughness(grid.centres)
        known = within & (doubt < KNOWN * prior.reshape(within.shape))
        today, spread = calibration.real(before + change, variance)
        difference = np.where(within, today - calibration.real(before, variance)[0], np.nan)
        std = np.where(within, np.sqrt(spread), np.nan)
        labels = _labelled(np.where(known, change / np.sqrt(variance), 0.0), difference)
        return cls(grid, difference, std, labels, _regions(model, grid, labels, difference, std))

    @property
    def area(self) -> float:
        """The square metres that have changed."""
        return float(np.count_nonzero(self.labels) * self.grid.resolution**2)

    @property
    def ground(self) -> float:
        """The square metres that were compared."""
        return float(np.isfinite(self.difference).sum() * self.grid.resolution**2)

    @property
    def integral(self) -> float:
        """The net integral of the change over all regions."""
        return sum((region.integral for region in self.regions), 0.0)

    @property
    def shift(self) -> float:
        """The median difference where it is best known. A tide or a new offset shows in it."""
        known = np.isfinite(self.difference)
        return weighted_median(self.difference[known], (self.std[known] + 1e-100) ** -2)

    def outlines(self) -> list[Polygon]:
        """The cells of each region, as a polygon in metres."""
        (x, y), size = self.grid.origin, self.grid.resolution
        shapes = []
        for label in range(1, len(self.regions) + 1):
            rows, ends = np.nonzero(np.diff(self.labels == label, prepend=False, append=False))
            runs = zip(rows[::2], ends[::2], ends[1::2], strict=True)
            strips = [
                box(x + a * size, y + row * size, x + b * size, y + (row + 1) * size)
                for row, a, b in runs
            ]
            shapes.append(polygons(unary_union(strips).simplify(0))[0])
        return shapes


def _labelled(scores: Floats, difference: Floats) -> Ints:
    """Number the regions by the size of their integrals. `scores` are in standard deviations."""
    (risen, count), (fallen, _) = ndimage.label(scores > Z95), ndimage.label(scores < -Z95)
    labels = np.where(fallen, fallen + count, risen)
    sure = np.unique(labels[np.abs(scores) > CERTAIN])
    sizes = np.bincount(labels.ravel(), np.abs(np.nan_to_num(difference)).ravel())
    ranks = np.zeros(len(sizes), dtype=int)
    ranks[sure[np.argsort(-sizes[sure], kind="stable")]] = 1 + np.arange(len(sure))
    return np.asarray(ranks[labels])


def _regions(
    model: FieldModel, grid: MapGrid, labels: Ints, difference: Floats, std: Floats
) -> tuple[Region, ...]:
    """Neighbouring cells err together, so whole fields of errors are drawn at a sample of them."""
    members = [np.flatnonzero(labels == label) for label in range(1, labels.max() + 1)]
    if not members:
        return ()
    step = -(-np.count_nonzero(labels) // PLACES)
    samples = [cells[::step] for cells in members]
    drawn, centres, cell = np.concatenate(samples), grid.centres, grid.resolution**2
    errors = model.change_errors(centres[drawn], DRAWS) * std.ravel()[drawn]
    parts = np.split(errors, np.cumsum([len(sample) for sample in samples])[:-1], axis=1)
    regions = []
    for cells, part in zip(members, parts, strict=True):
        values, area = difference.ravel()[cells], len(cells) * cell
        top, doubt = np.abs(values).argmax(), float(area * part.mean(axis=1).std())
        integral = float(values.sum() * cell)
        regions.append(Region(centres[cells[top]], float(values[top]), area, integral, doubt))
    return tuple(regions)
