"""The detail that the SSP features cannot hold, from small exact regressions on their residuals.

A tile is a leaf of a quadtree. It is solved only if the regression misses a reading in it by more
than noise explains, so tiles cost nothing on ground that needs none.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.visits import cells_of, run_starts

LEAF = 48  # cells, at most, in a tile
NEAR, FAR = 96, 40  # a tile sees all its nearest cells, and ever fewer of those beyond
FARTHEST = 1500  # the rank of the last of those
BLENDED = 3  # tiles that each place is predicted from
MISSED = 4.0  # standard deviations of its noise, by which a cell is missed


def pooled(
    points: Floats, residuals: Floats, noise: Floats, size: float, tolerance: float
) -> Floats:
    """Rows of x, y, residual and noise variance, for the largest cells that hide no detail.

    Cells are `size` across, and are halved until their residuals agree to within the noise and a
    variance of `tolerance`.
    """
    rows, cells = np.column_stack([points, residuals, noise]), [np.empty((0, 4))]
    for halvings in range(32):
        keys = cells_of(rows[:, :2], size / 2**halvings)
        order = np.argsort(keys, kind="stable")
        rows, starts = rows[order], run_starts(keys[order])
        counts, weights = np.diff(starts, append=len(rows)), 1 / rows[:, 3]
        total = np.add.reduceat(weights, starts)
        means = np.add.reduceat(rows[:, :3] * weights[:, None], starts) / total[:, None]
        misfits = (rows[:, 2] - means[:, 2].repeat(counts)) ** 2 / (rows[:, 3] + tolerance)
        alike = np.add.reduceat(misfits, starts) <= counts + MISSED * np.sqrt(2 * counts - 2)
        alike |= halvings == 6
        cells.append(np.column_stack([means, 1 / total])[alike])
        if not len(rows := rows[~alike.repeat(counts)]):
            break
    return np.vstack(cells)


def missed(cells: Floats, tolerance: float) -> Bools:
    """Which of the pooled cells the regression misses by enough to call for a tile."""
    return np.asarray(cells[:, 2] ** 2 > MISSED**2 * (cells[:, 3] + tolerance))


class Tiles:
    """Predicts the residual from `pooled` cells, over the (2, 2) box."""

    def __init__(
        self, kernel: Hyperparameters, cells: Floats, box: Floats, tolerance: float
    ) -> None:
        self._kernel, self._cells, self._missed = kernel, cells, missed(cells, tolerance)
        self._points = cells[:, :2] @ kernel.warp
        self._tree = cKDTree(self._points, balanced_tree=False)
        self._centres = cKDTree(_leaves(cells[:, :2], box) @ kernel.warp)
        ranks = np.append(
            np.arange(NEAR), np.geomspace(NEAR, min(FARTHEST, max(len(cells) - 1, NEAR)), FAR)
        )
        self._ranks = np.unique(ranks.astype(int).clip(0, len(cells) - 1))

    def refine(self, points: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """The regression's mean and variance at (n, 2) points, with the tiles' detail added."""
        warped = points @ self._kernel.warp
        distances, tiles = self._centres.query(warped, BLENDED + 1)
        # Shepard's weights, which fall to zero as the next tile takes over.
        weights = (1 / (distances[:, :-1] + 1e-12) - 1 / distances[:, -1:] + 1e-12) ** 2
        weights /= weights.sum(axis=1, keepdims=True)
        tiles, weights = tiles[:, :-1].ravel(), weights.ravel()
        order = np.argsort(tiles, kind="stable")
        refined_mean, refined_variance = mean.copy(), variance.copy()
        for uses in np.split(order, run_starts(tiles[order])[1:]):
            if (seen := self._seen_by(tiles[uses[0]])) is not None:
                rows = uses // BLENDED
                detail, own_variance = self._solve(seen, warped[rows])
                refined_mean[rows] += weights[uses] * detail
                refined_variance[rows] += weights[uses] * (own_variance - variance[rows])
        return refined_mean, refined_variance

    def _seen_by(self, tile: int) -> Ints | None:
        """The cells that the tile is solved from, or None if it is not needed."""
        centre = self._centres.data[tile]
        if not self._missed[self._tree.query(centre, min(NEAR, len(self._cells)))[1]].any():
            return None
        return np.asarray(self._tree.query(centre, self._ranks + 1)[1])

    def _solve(self, seen: Ints, warped: Floats) -> tuple[Floats, Floats]:
        """Kriging, with the kernel's variance raised until it explains the residuals."""
        points, (residuals, noise) = self._points[seen], self._cells[seen, 2:].T
        among, factor = self._kernel.covariance(cdist(points, points)), 1.0
        least = 1e-9 * self._kernel.variance
        for _ in range(6):
            root = lapack.dpotrf(among + np.diag(noise / factor + least), lower=1, overwrite_a=1)[0]
            whitened = lapack.dtrtrs(root, residuals, lower=1)[0]
            scale = whitened @ whitened / len(seen)
            if scale < 1.5 * factor:
                break
            factor = scale**2 / factor
        links = lapack.dtrtrs(root, self._kernel.covariance(cdist(warped, points)).T, lower=1)[0]
        left = self._kernel.variance - np.einsum("ij,ij->j", links, links)
        return whitened @ links, scale * left.clip(least)


def _leaves(points: Floats, box: Floats) -> Floats:
    """The centres of the leaves of a quadtree over the box, of which there are at least four."""
    size, centres, points = np.ptp(box, axis=1).max(), [], points - box[:, 0]
    parents, quarters = np.zeros((1, 2)), np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
    while len(parents):
        size /= 2
        corners = (2 * parents[:, None] + quarters).reshape(-1, 2)
        keys, filled = cells_of(corners + 0.5, 1.0), np.sort(cells_of(points, size))
        crowded = filled.searchsorted(keys, "right") - filled.searchsorted(keys) > LEAF
        centres.append(box[:, 0] + size * (corners[~crowded] + 0.5))
        parents = corners[crowded]
    return np.vstack(centres)
