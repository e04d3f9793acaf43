"""The detail that the SSP features cannot hold, from small exact regressions on their residuals.

A tile is a leaf of a quadtree. It is solved only if the regression misses a reading in it by more
than noise explains, so tiles cost nothing on ground that needs none. Their kernel reaches no
farther than the features' shortest waves, so they invent nothing in the gaps.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.model.kernel import LEAST_NOISE, Hyperparameters
from ssp_explorer.model.residuals import LAG, NOISE, PLACE, RESIDUAL
from ssp_explorer.model.visits import cells_of, run_starts

SEEN = 64  # cells that a tile is solved from; it holds at most half as many
BLENDED = 3  # tiles that each place is predicted from
UNEXPLAINED = 5.0  # times the expected mean square, at which residuals get a rough term too
CACHED = 256  # places that are kriged at a time, so that their links stay in the CPU's cache
KEPT = 32  # solved tiles, of 32 kB each


class _Solved(NamedTuple):
    points: Floats  # the cells' warped places
    root: Floats  # of their covariance
    whitened: Floats  # their residuals
    rough: float  # the variance of the rough term


class Tiles:
    """Predicts the residual over the (2, 2) box, from pooled cells of which some are `missed`.

    No length scale of the residual is above `reach`.
    """

    def __init__(
        self, kernel: Hyperparameters, reach: float, box: Floats, cells: Floats, missed: Bools
    ) -> None:
        self._kernel, self._detail, self._reach = kernel, kernel.shortened(reach), reach
        self._cells, self._missed = cells, missed
        self._kept: dict[int, _Solved] = {}
        self._tree = cKDTree(cells[:, PLACE] @ kernel.warp, balanced_tree=False)
        self._centres = cKDTree(_leaves(cells[:, PLACE], box) @ kernel.warp)

    def refine(self, points: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """The regression's mean and variance at (n, 2) points, with the tiles' detail added."""
        warped = points @ self._kernel.warp
        distances, tiles = self._centres.query(warped, BLENDED + 1)
        # Shepard's weights, which fall to zero as the next tile takes over.
        weights = (1 / (distances[:, :-1] + 1e-12) - 1 / distances[:, -1:] + 1e-12) ** 2
        weights /= weights.sum(axis=1, keepdims=True)
        tiles, weights = tiles[:, :-1].ravel(), weights.ravel()
        order = np.argsort(tiles, kind="stable")
        starts = run_starts(tiles[order])
        centres = self._centres.data[tiles[order[starts]]]
        seen = self._tree.query(centres, min(SEEN, len(self._cells)))[1].reshape(len(starts), -1)
        stops, mean, refined = np.append(starts[1:], len(order)), mean.copy(), variance.copy()
        for tile in np.flatnonzero(self._missed[seen].any(axis=1)):
            solved = self._solved(int(tiles[order[starts[tile]]]), seen[tile])
            for start in range(starts[tile], stops[tile], CACHED):
                uses = order[start : min(start + CACHED, stops[tile])]
                rows = uses // BLENDED
                detail, left = self._krige(solved, warped[rows])
                mean[rows] += weights[uses] * detail
                unknown = left * (variance[rows] + solved.rough)
                refined[rows] += weights[uses] * (unknown - variance[rows])
        return mean, refined

    def _solved(self, tile: int, seen: Ints) -> _Solved:
        """The tile's solution. The latest are kept, as questions about one place come in runs."""
        solved = self._kept.pop(tile, None) or self._solve(self._cells[seen])
        self._kept[tile] = solved
        if len(self._kept) > KEPT:
            del self._kept[next(iter(self._kept))]
        return solved

    def _solve(self, cells: Floats) -> _Solved:
        """A rough term takes what the kernel cannot explain, such as a narrow peak.

        Its covariance is exponential, so it does not overshoot.
        """
        detail, points = self._detail, cells[:, PLACE] @ self._kernel.warp
        apart = cdist(points, points)
        among = detail.covariance(apart)
        among.flat[:: len(cells) + 1] += cells[:, NOISE] + LEAST_NOISE * detail.variance
        if self._kernel.change:
            among += self._change(apart, cells[:, LAG])
        root, whitened, rough = *_whitened(among, cells[:, RESIDUAL]), 0.0
        if whitened @ whitened > UNEXPLAINED * len(cells):
            rough = float(np.mean(cells[:, RESIDUAL] ** 2))
            among += rough * np.exp(-apart / self._reach)
            root, whitened = _whitened(among, cells[:, RESIDUAL])
        return _Solved(points, root, whitened, rough)

    def _krige(self, solved: _Solved, warped: Floats) -> tuple[Floats, Floats]:
        """The residual at warped points, and the share of its variance that is left."""
        away = cdist(warped, solved.points).T  # in the order that LAPACK wants
        links = self._detail.covariance(away)
        if solved.rough:
            links += solved.rough * np.exp(-away / self._reach)
        links = lapack.dtrtrs(solved.root, links, lower=1, overwrite_b=1)[0]
        left = 1 - np.einsum("ij,ij->j", links, links) / (self._detail.variance + solved.rough)
        return solved.whitened @ links, left.clip(LEAST_NOISE)

    def _change(self, apart: Floats, lags: Floats) -> Floats:
        """The covariance of the field's change between each cell's time and the map's."""
        kernel, each = self._kernel, self._kernel.changed_by(lags)
        shared = (each + each[:, None] - kernel.changed_by(lags - lags[:, None])) / 2
        return np.asarray(shared * kernel.changing.covariance(apart) / kernel.change**2)


def _whitened(covariance: Floats, values: Floats) -> tuple[Floats, Floats]:
    root = lapack.dpotrf(covariance, lower=1)[0]
    return root, lapack.dtrtrs(root, values, lower=1)[0]


def _leaves(points: Floats, box: Floats) -> Floats:
    """The centres of the leaves of a quadtree over the box, of which there are at least four."""
    size, centres, points = np.ptp(box, axis=1).max(), [], points - box[:, 0]
    parents, quarters = np.zeros((1, 2)), np.array([(0, 0), (0, 1), (1, 0), (1, 1)])
    while len(parents):
        size /= 2
        corners = (2 * parents[:, None] + quarters).reshape(-1, 2)
        keys, filled = cells_of(corners + 0.5, 1.0), np.sort(cells_of(points, size))
        crowded = filled.searchsorted(keys, "right") - filled.searchsorted(keys) > SEEN // 2
        centres.append(box[:, 0] + size * (corners[~crowded] + 0.5))
        parents = corners[crowded]
    return np.vstack(centres)
