"""Operations on (height, width) masks. Places in them are (column, row), in cells."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from ssp_explorer.arrays import Bools, Floats, Ints


def grown(mask: Bools, gap: float) -> Bools:
    """The cells of which some part is less than `gap` cells from some part of the mask."""
    result, wide, width = mask.copy(), mask.copy(), 0
    for rows in range(min(int(np.ceil(gap)), len(mask) - 1), -1, -1):
        reach = min(np.sqrt(gap**2 - max(rows - 1, 0) ** 2), mask.shape[1])
        while width < reach:
            width += 1
            wide[:, width:] |= mask[:, :-width]
            wide[:, :-width] |= mask[:, width:]
        result[rows:] |= wide[: len(mask) - rows]
        result[: len(mask) - rows] |= wide[rows:]
    return result


def pooled(mask: Bools, step: int) -> Bools:
    """Blocks of `step` cells a side, each set if any of its cells is."""
    for _ in range(2):
        blocks = mask[::step].copy()
        for offset in range(1, min(step, len(mask))):
            blocks[: len(mask[offset::step])] |= mask[offset::step]
        mask = blocks.T
    return mask


def look_up(mask: Bools, places: Floats) -> Bools:
    """The mask at each place. Its border must be unset, and stands for all that lies beyond."""
    x, y = (places[:, axis].clip(0, mask.shape[1 - axis] - 1).astype(np.intp) for axis in (0, 1))
    return np.asarray(mask[y, x])


def in_sight(mask: Bools, starts: Floats, ends: Floats) -> Bools:
    """Which straight lines stay on the mask."""
    if not len(starts):
        return np.empty(0, dtype=bool)
    counts = (
        np.minimum(1.5 * np.abs(ends - starts).max(axis=1), 2 * max(mask.shape)).astype(int) + 2
    )
    firsts = counts.cumsum() - counts
    steps = np.arange(counts.sum()) - firsts.repeat(counts)
    strides = ((ends - starts) / (counts[:, None] - 1)).repeat(counts, axis=0)
    places = starts.repeat(counts, axis=0) + strides * steps[:, None]
    return np.asarray(np.logical_and.reduceat(look_up(mask, places), firsts))


def nearest_set(mask: Bools, place: Floats) -> Floats:
    """The centre of the set cell that is nearest to the place. The mask must have one."""
    x, y = place.clip(0, np.array(mask.shape[::-1]) - 1).astype(int)
    reach = 2
    while True:
        left, bottom = max(x - reach, 0), max(y - reach, 0)
        found = np.argwhere(mask[bottom : y + reach + 1, left : x + reach + 1])[:, ::-1]
        if len(found):
            centres = found + np.array([left, bottom]) + 0.5
            return np.asarray(centres[np.linalg.norm(centres - place, axis=1).argmin()])
        reach *= 2


def walk(mask: Bools, start: Floats, end: Floats, margin: int) -> Floats:
    """The centres of the cells on a shortest walk, which strays `margin` cells at most."""
    ends = np.array([start, end]).astype(int)
    low, high = np.maximum(ends.min(axis=0) - margin, 0), ends.max(axis=0) + margin + 1
    window = mask[low[1] : high[1], low[0] : high[0]]
    index = np.arange(window.size).reshape(window.shape)
    across, up = index[:, :-1][window[:, :-1] & window[:, 1:]], index[:-1][window[:-1] & window[1:]]
    links = np.append(across, up), np.append(across + 1, up + window.shape[1])
    graph = coo_matrix((np.ones(len(links[0])), links), shape=(window.size, window.size))
    first, last = index[ends[:, 1] - low[1], ends[:, 0] - low[0]]
    before = dijkstra(graph, directed=False, indices=first, return_predecessors=True)[1]
    rows, columns = np.divmod(chain(before, last), window.shape[1])
    return np.asarray(np.column_stack([columns, rows]) + low + 0.5)


def chain(predecessors: Ints, last: int) -> Ints:
    """The nodes from the root of a tree of shortest ways to `last`."""
    nodes = [last]
    while predecessors[nodes[-1]] >= 0:
        nodes.append(predecessors[nodes[-1]])
    return np.array(nodes[::-1])
