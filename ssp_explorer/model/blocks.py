"""Chooses the small blocks of visits that the hyperparameters are learned from.

There is a fixed number of them, so the cost of a fit does not grow with the mission.
"""

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Floats
from ssp_explorer.model.likelihood import GOLDEN
from ssp_explorer.model.visits import COLUMNS, POSITION, VALUE, cells_of, run_starts

BLOCK = 32  # visits
PER_SCALE = 10  # blocks, at most
PASS = 4  # visits in a row that count as one pass over a place


def choose_blocks(coarse: Floats, fine: Floats) -> Floats:
    """(blocks, visits, COLUMNS). At each scale, blocks are the nearest among a sample of visits."""
    size, blocks = min(BLOCK, len(coarse)), []
    counts = size * 4 ** np.arange(np.ceil(np.log(len(coarse) / size) / np.log(4)))
    scales = [(coarse, count) for count in (*counts[counts < len(coarse) / 2], len(coarse))]
    if len(fine) > 1.5 * len(coarse):
        if len(fine) > 8 * len(coarse):
            scales.append((fine, np.sqrt(len(fine) * len(coarse))))
        scales.append((fine, len(fine)))
    for visits, count in scales:
        many = min(PER_SCALE, len(visits) // size)
        # An irrational stride spreads each sample evenly, and never falls in step with the lanes.
        phases = np.arange(len(visits)) * GOLDEN % 1
        places = visits[:, POSITION] @ np.array([1, 1j])
        for index in range(many):
            sample = np.flatnonzero((phases - index / many) % 1 < (count + 3) / len(visits))
            if len(sample) < size:
                sample = np.argsort((phases - index / many) % 1)[:size]
            centre = places[int((index + 0.5) / many * len(visits))]
            nearest = np.argpartition(np.abs(places[sample] - centre), size - 1)[:size]
            blocks.append(visits[sample[nearest]])
    return np.array(blocks)


def track_blocks(visits: Floats) -> Floats:
    """(blocks, visits, COLUMNS) of every other visit along the track, and of those between."""
    size = min(BLOCK, len(visits))
    ordered = np.vstack([visits[::2], visits[1::2]])
    return ordered[: len(visits) // size * size].reshape(-1, size, COLUMNS)


def choose_crossings(visits: Floats, cell: float) -> Floats:
    """(blocks, visits, COLUMNS), in pairs that were made at one place at separate times.

    The visits are to cells that are about `cell` across.
    """
    points, rows = visits[:, POSITION], np.arange(len(visits))
    distances, nearest = cKDTree(points, balanced_tree=False).query(points, PASS)
    distances[np.abs(nearest - rows[:, None]) <= PASS] = np.inf
    closest = distances.argmin(axis=1)
    distances, nearest = distances[rows, closest], nearest[rows, closest]
    # Each place keeps its closest pair. The pair that differs most is left out, so that no one
    # place decides, such as a dock where the sensor was out of the water.
    rows = rows[np.isfinite(distances) & (nearest < rows)]
    places = cells_of(points[rows], PASS * cell)
    order = np.lexsort((distances[rows], places))
    rows = rows[order][run_starts(places[order])]
    differences = np.abs(visits[rows, VALUE] - visits[nearest[rows], VALUE])
    rows = np.sort(rows[np.argsort(differences)[:-1]])
    if not len(rows):
        return np.empty((0, 0, COLUMNS))
    size = min(BLOCK, len(rows))
    rows = rows[np.argsort(np.arange(len(rows)) * GOLDEN % 1)]
    rows = rows[: size * min(PER_SCALE // 2, len(rows) // size)]
    return np.asarray(visits[np.column_stack([rows, nearest[rows]]).reshape(-1, 2 * size)])
