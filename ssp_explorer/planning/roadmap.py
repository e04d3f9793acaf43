"""Travel distances and ways over a mask, by a graph that is far smaller than the mask.

The mask is cut into blocks, and each connected part of a block is a node. So the graph is
connected exactly as the mask is, however narrow its doors. All lengths are in cells.
"""

from functools import partial

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.planning.rasters import chain, in_sight, look_up, nearest_set, walk
from ssp_explorer.planning.routes import taut

BLOCKS = 600  # that the mask would fill
SHORTCUTS = 14  # nearest nodes that each is joined to, if they are in sight
LOOKAHEAD = 39  # corners that a way may skip at once
ZIGZAG = 1.02  # how much longer than a straight line the graph's ways are, on open ground


class Roadmap:
    """Ways over one connected mask, whose border is unset."""

    def __init__(self, mask: Bools) -> None:
        self._mask, self._block = mask, max(round(np.sqrt(np.count_nonzero(mask) / BLOCKS)), 2)
        self._owners, self._nodes = _parts(mask, self._block)
        self._graph = self._join()
        self._trees: dict[int, tuple[Floats, Ints]] = {}

    def distances(self, starts: Floats, ends: Floats) -> Floats:
        """About how far it is from each start to each end."""
        first, last = self._nodes_at(starts), self._nodes_at(ends)
        ways = np.array([tree[0][last] for tree in self._trees_from(first)])
        detours = ways / ZIGZAG - cdist(self._nodes[first], self._nodes[last])
        return np.asarray(cdist(starts, ends) + detours.clip(0))

    def path(self, start: Floats, end: Floats) -> Floats:
        """The corners of a short way. An end that is off the mask is joined to the nearest cell."""
        ends = self._on_mask(np.array([start, end]))
        if not in_sight(self._mask, ends[:1], ends[1:])[0]:
            first, last = self._nodes_at(ends)
            nodes = self._nodes[chain(self._trees_from(np.array([first]))[0][1], last)]
            ends = self._mended(self._taut(np.vstack([ends[0], nodes, ends[1]])))
        way = np.vstack([start, ends, end])
        return np.asarray(
            way[[(way[0] != way[1]).any(), *[True] * len(ends), (way[-1] != way[-2]).any()]]
        )

    def _join(self) -> csr_matrix:
        owners, nodes, block = self._owners, self._nodes, self._block
        count, keys = len(nodes), []
        for grid in (owners, owners.T):
            before, after = grid[block - 1 : -1 : block], grid[block::block]
            touching = (before >= 0) & (after >= 0)
            pairs = np.sort([before[touching], after[touching]], axis=0).astype(np.int64)
            keys.append(pairs[0] * count + pairs[1])
        near = cKDTree(nodes).query(nodes, np.arange(min(SHORTCUTS + 1, count)) + 1)[1]
        pairs = np.sort([np.arange(count).repeat(near.shape[1]), near.ravel()], axis=0)
        adjacent = np.unique(np.concatenate(keys))
        links = np.union1d(adjacent, pairs[0] * count + pairs[1])
        a, b = np.divmod(links, count)
        seen = in_sight(self._mask, nodes[a], nodes[b])
        lengths = np.linalg.norm(nodes[a] - nodes[b], axis=1) + np.where(seen, 0, block / 3)
        kept = (seen | np.isin(links, adjacent)) & (a != b)
        graph = csr_matrix((lengths[kept], (a[kept], b[kept])), shape=(count, count))
        return graph + graph.T

    def _on_mask(self, places: Floats) -> Floats:
        places = places.copy()
        for row in np.flatnonzero(~look_up(self._mask, places)):
            places[row] = nearest_set(self._mask, places[row])
        return places

    def _nodes_at(self, places: Floats) -> Ints:
        x, y = self._on_mask(places).astype(int).T
        return np.asarray(self._owners[y, x])

    def _trees_from(self, nodes: Ints) -> list[tuple[Floats, Ints]]:
        if new := sorted(set(nodes.tolist()) - self._trees.keys()):
            found = dijkstra(self._graph, indices=new, return_predecessors=True)
            self._trees.update(zip(new, zip(*found, strict=True), strict=True))
        return [self._trees[node] for node in nodes.tolist()]

    def _mended(self, way: Floats) -> Floats:
        """The way, with a walk from cell to cell wherever a corner cannot see the next."""
        parts = list(way[:, None])
        blind = np.flatnonzero(~in_sight(self._mask, way[:-1], way[1:]))
        for leg in blind:
            steps = walk(self._mask, way[leg], way[leg + 1], self._block)
            parts[leg] = np.vstack([way[leg], steps])
        return self._taut(np.vstack(parts)) if len(blind) else way

    def _taut(self, way: Floats) -> Floats:
        return taut(way, partial(in_sight, self._mask), LOOKAHEAD)


def _parts(mask: Bools, block: int) -> tuple[Ints, Floats]:
    """The node that each cell belongs to, or -1, and a cell near the middle of each node."""
    height, width = mask.shape
    rows, columns = (np.arange(n) + np.arange(n) // block for n in mask.shape)
    apart = np.insert(mask, np.arange(block, height, block), False, axis=0)
    apart = np.insert(apart, np.arange(block, width, block), False, axis=1)
    labels, count = ndimage.label(apart)
    owners = labels[rows].take(columns, axis=1) - 1
    # A sample of the cells finds the middles. Any cell will do for a part too small to be in it.
    cells, stride = np.flatnonzero(mask), max(block // 5, 1)
    chosen = np.empty(count, dtype=np.intp)
    chosen[owners.ravel()[cells]] = cells
    y, x = (stride * index for index in np.nonzero(mask[::stride, ::stride]))
    owner, sizes = owners[y, x], np.bincount(owners[y, x], minlength=count).clip(1)
    off = sum((v - (np.bincount(owner, v, count) / sizes)[owner]) ** 2 for v in (x, y))
    order = np.argsort(-np.asarray(off))
    chosen[owner[order]] = (y * width + x)[order]
    return owners, np.column_stack([chosen % width, chosen // width]) + 0.5
