"""Square cells over an area, and the cells that a polygon covers."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ssp_explorer.arrays import Bools, Floats, Grid
from ssp_explorer.geometry.area import Area


@dataclass(frozen=True)
class MapGrid:
    """Square cells; `origin` is the lower-left corner of the first, in metres."""

    origin: tuple[float, float]
    resolution: float
    width: int
    height: int

    @classmethod
    def covering(cls, area: Area, size: int) -> MapGrid:
        """The grid over `area` with `size` cells along its longer side."""
        (x_min, x_max), (y_min, y_max) = area.bounds.tolist()
        spans = (x_max - x_min, y_max - y_min)
        resolution = max(spans) / size
        width, height = (max(1, math.ceil(span / resolution - 1e-6)) for span in spans)
        return cls((x_min, y_min), resolution, width, height)

    @property
    def xs(self) -> NDArray[np.float64]:
        """The x of each column's centre."""
        return self.origin[0] + self.resolution * (np.arange(self.width, dtype=np.float64) + 0.5)

    @property
    def ys(self) -> NDArray[np.float64]:
        """The y of each row's centre."""
        return self.origin[1] + self.resolution * (np.arange(self.height, dtype=np.float64) + 0.5)

    @property
    def centres(self) -> NDArray[np.float64]:
        """The (height * width, 2) centres of the cells, row by row."""
        return Grid(self.xs, self.ys).points

    def within(self, area: Area) -> NDArray[np.bool_]:
        """Which cells have their centres on surveyed ground, as (height, width)."""
        return area.surveyed(self.centres).reshape(self.height, self.width)

    def touched_by(self, area: Area) -> Bools:
        """Which cells the area covers or crosses, so that even a thin one leaves no gaps."""
        corners, shape = (area.vertices - self.origin) / self.resolution, (self.height, self.width)
        return np.asarray(filled(corners, shape) | _outline(corners, shape))


def filled(corners: Floats, shape: tuple[int, int]) -> Bools:
    """The cells whose centres lie within a polygon, whose (n, 2) corners are in cells.

    It works by rows, which is far quicker than asking of each cell.
    """
    (x0, y0), (x1, y1) = corners.T, np.roll(corners, -1, axis=0).T
    centres = np.arange(shape[0])[:, None] + 0.5
    rows, edges = np.nonzero((y0 > centres) != (y1 > centres))
    xs = x0[edges] + (rows + 0.5 - y0[edges]) * (x1 - x0)[edges] / (y1 - y0)[edges]
    crossings = np.zeros((shape[0], shape[1] + 1), dtype=bool)
    np.logical_xor.at(crossings, (rows, np.ceil(xs - 0.5).clip(0, shape[1]).astype(int)), True)
    return np.asarray(np.logical_xor.accumulate(crossings, axis=1)[:, :-1])


def _outline(corners: Floats, shape: tuple[int, int]) -> Bools:
    """The cells that the edges of a polygon cross."""
    cells, size = np.zeros(shape, dtype=bool), np.array(shape[::-1])
    for start, step in zip(corners, np.roll(corners, -1, axis=0) - corners, strict=True):
        # Between two neighbouring crossings of grid lines, the edge is in one cell.
        cuts = [(np.arange(size[k] + 1) - start[k]) / step[k] for k in (0, 1) if step[k]]
        fractions = np.unique(np.concatenate([[0.0, 1.0], *cuts]).clip(0, 1))
        middles = np.floor(start + step * ((fractions[1:] + fractions[:-1]) / 2)[:, None])
        columns, rows = middles[((middles >= 0) & (middles < size)).all(axis=1)].astype(int).T
        cells[rows, columns] = True
    return cells
