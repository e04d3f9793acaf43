"""Local models on the residual of the coarse one, for detail that its features cannot hold.

The tiles are the leaves of a quadtree, so they are small where cells are dense and absent where
there are none. Each is a regression with the full kernel, the limit of an SSP regression as its
features multiply. It holds fewer cells than it would need features, so it is solved in its dual
form, and so quickly that nothing of it is kept.
"""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.spatial.distance import cdist, pdist, squareform

from ssp_explorer.arrays import Floats, Ints
from ssp_explorer.model.cells import COUNT, LEVELS, ODOMETER, POSITION, ROW, VALUE, CellStore, X, Y
from ssp_explorer.model.roughness import Roughness
from ssp_explorer.model.surface import Surface

SMALLEST = 8  # cells across a tile
MOST_CELLS = 160  # in a tile and its margin, a quarter of its width; with more it is split
OVERLAP = 1 / 8  # of a tile's width, over which it fades into its neighbours on either side
DOUBT = 5.0  # cells' worth of belief that a tile is as rough as its surroundings
GOLDEN = (5**0.5 - 1) / 2
BATCH = 64  # tiles for which the coarse model is read at once
RUN = 2048  # points that a tile predicts at a time


def _ring(across: int, margin: int) -> Ints:
    """Keys of the outermost cells of a margin, from the corner of a tile `across` cells wide."""
    span = range(-margin, across + margin)
    edges = (span[0], span[-1])
    return np.array([y * ROW + x for x, y in product(span, span) if x in edges or y in edges])


# Beyond its margin a tile sees rings of ever larger cells: cells across the tile, and the keys.
RINGS = [(across, _ring(across, 2)) for across in (4, 2, 1)]


class Tile(NamedTuple):
    """The square from (x, y) to (x + 1, y + 1), in widths of SMALLEST * 2**rank cells."""

    rank: int
    x: int
    y: int


class Share(NamedTuple):
    """What one tile says of the points with these `indices`."""

    tile: Tile
    indices: Ints
    sums: Floats  # (4, n): its weight and, by that, its shift, its variance and its log excess


class Tiles:
    """Tiles over the cells of one `level` of the store."""

    def __init__(
        self, store: CellStore, level: int, surface: Surface, roughness: Roughness
    ) -> None:
        self._store, self._level = store, level
        self._surface, self._roughness, self._kernel = surface, roughness, surface.kernel
        self._unit = SMALLEST * store.size * 2**level
        rank = int(np.ceil(np.log2(max(np.diff(surface.box).max() / self._unit, 1))))
        rank = min(rank, LEVELS - level - len(RINGS) - 1)
        spans = (surface.box / (self._unit * 2**rank) + (-OVERLAP, OVERLAP)) // 1
        xs, ys = (range(int(low), int(high) + 1) for low, high in spans)
        self.roots = [Tile(rank, x, y) for x, y in product(xs, ys)]
        # Averaging over a cell takes out the wavelengths that are shorter than two cells.
        self._blur = self._kernel.variance_above(np.pi / (store.size * 2.0 ** np.arange(LEVELS)))

    def squares(self, tiles: Ints) -> tuple[Floats, Floats]:
        """Centres (n, 2) and widths (n,) of (n, 3) tiles."""
        widths = self._unit * 2.0 ** tiles[:, 0]
        return (tiles[:, 1:] + 0.5) * widths[:, None], widths

    def shares(self, points: Floats, starts: list[tuple[Tile, Ints]]) -> Iterator[Share]:
        """The share of every leaf below each start, among the points with the start's indices."""
        self._tables = [self._store.level(level) for level in range(self._level, self._top + 1)]
        x, y = np.ascontiguousarray(points.T) / self._unit
        leaves = (leaf for start in starts for leaf in self._leaves(*start, x, y))
        while batch := list(islice(leaves, BATCH)):
            gathered = [self._cells(tile, rows) for tile, rows, _, _ in batch]
            everyone = np.vstack([cells for cells, _ in gathered])
            # Neighbours share most of their cells, so each place is looked up once.
            places, back = np.unique(everyone[:, X] + 1j * everyone[:, Y], return_inverse=True)
            places = places.view(float).reshape(-1, 2)
            residuals = everyone[:, VALUE] - self._surface.mean(places)[back]
            factors = self._roughness.near(places)[back]
            stop = 0
            for (tile, _, indices, weights), (cells, blur) in zip(batch, gathered, strict=True):
                mine = slice(stop, stop := stop + len(cells))
                noise = self._kernel.cell_noise(cells[:, COUNT]) / factors[mine] + blur
                sums = self._solve(cells, residuals[mine], noise, factors[mine], points[indices])
                yield Share(tile, indices, sums * weights)

    @property
    def _top(self) -> int:
        return self._level + self.roots[0].rank + len(RINGS)

    def _leaves(
        self, tile: Tile, indices: Ints, x: Floats, y: Floats
    ) -> Iterator[tuple[Tile, Ints, Ints, Floats]]:
        """Each leaf that reaches any point: its cells' rows, those points and their weights."""
        scale, reach = 0.5**tile.rank, 0.5 + OVERLAP
        depth_x = reach - np.abs(x[indices] * scale - (tile.x + 0.5))
        depth_y = reach - np.abs(y[indices] * scale - (tile.y + 0.5))
        reached = np.flatnonzero(np.minimum(depth_x, depth_y) > 0)
        if not len(reached):
            return
        indices, width = indices[reached], SMALLEST << tile.rank
        corner = (tile.x * width - width // 4, tile.y * width - width // 4)
        rows = self._tables[0].window(*corner, width * 3 // 2, most=MOST_CELLS)
        if rows is None:
            for right, up in product((0, 1), (0, 1)):
                child = Tile(tile.rank - 1, 2 * tile.x + right, 2 * tile.y + up)
                yield from self._leaves(child, indices, x, y)
        else:
            rise = np.minimum(np.array([depth_x[reached], depth_y[reached]]) / (2 * OVERLAP), 1)
            smooth = rise * rise * (3 - 2 * rise)
            yield tile, rows, indices, smooth[0] * smooth[1]

    def _cells(self, tile: Tile, rows: Ints) -> tuple[Floats, Floats]:
        """A tile's own cells and its rings', with the variance that averaging took from each."""
        rows = rows[np.argsort(rows * GOLDEN % 1)]  # scattered, so the last lie among the rest
        parts, levels = [self._tables[0].summaries[rows]], [self._level]
        for step, (across, keys) in enumerate(RINGS, start=tile.rank + 1):
            found = self._tables[step].find(keys + (tile.y * ROW + tile.x) * across)
            parts.append(self._tables[step].summaries[found[found >= 0]])
            levels.append(self._level + step)
        cells = np.concatenate(parts[::-1])
        blur = self._blur[levels].repeat([len(part) for part in parts])[::-1]
        return cells, blur * (1 - 1 / cells[:, COUNT])

    def _solve(
        self, cells: Floats, residuals: Floats, noise: Floats, factors: Floats, points: Floats
    ) -> Floats:
        """Ones, the residuals' mean and variance at the points, and `_excess`, as (4, n)."""
        kernel, result = self._kernel, np.empty((4, len(points)))
        result.T[:] = 1.0, 0.0, kernel.variance, 0.0
        if not len(cells):
            return result
        warped = cells[:, POSITION] @ kernel.warp
        pairs = kernel.covariance(pdist(warped))
        if kernel.drift**2 > (noise.min() + self._blur[self._level]) / 4:
            pairs += kernel.drift_covariance(pdist(cells[:, ODOMETER, None], "cityblock"))
        matrix = squareform(pairs, checks=False)
        matrix.flat[:: len(cells) + 1] = kernel.variance * (1 + 1e-9) + kernel.drift**2 + noise
        root = lapack.dpotrf(matrix.T, lower=1, overwrite_a=1, clean=0)[0]
        surprises = blas.dtrsv(root, residuals, lower=1)
        result[3] = self._excess(root, cells[:, VALUE], noise, factors)
        for start in range(0, len(points), RUN):
            run = slice(start, start + RUN)
            shared = kernel.covariance(cdist(warped, points[run] @ kernel.warp)).T
            gains = blas.dtrsm(1.0, root, shared, side=1, lower=1, trans_a=1, overwrite_b=1)
            result[1, run] = gains @ surprises
            result[2, run] -= np.einsum("ij,ij->i", gains, gains)
        return result

    def _excess(self, root: Floats, values: Floats, noise: Floats, factors: Floats) -> float:
        """The log of how much rougher the last cells are, given the others, than `factors` say."""
        last = slice(len(values) * 2 // 3, None)
        # The values, since residuals would flatter: the coarse model has seen these very cells.
        surprises = blas.dtrsv(root, values - self._kernel.mean, lower=1)[last]
        sizes = np.abs(surprises) * np.sqrt(np.pi / 2 / factors[last]) - 1  # zero on average
        telling = np.ones(len(sizes))
        if sizes.sum() > 0:  # large surprises speak of the field as far as noise cannot explain
            telling -= 1.5 * (noise[last] + self._kernel.drift**2) / root.diagonal()[last] ** 2
            telling = telling.clip(0)
        return 2 * float(np.log(max(1 + telling @ sizes / (telling @ telling + DOUBT), 0.05)))
