"""Small prediction problems cut from the cells, by which hyperparameters are judged.

A trial predicts one cell from a few others. Some take its nearest neighbours, and some only
cells across a gap, since that is what a map must do between tracks.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.model.cells import ODOMETER, POSITION, VALUE, CellTable

NEIGHBOURS = 16
GAPS = (0.03, 0.06, 0.12, 0.24)  # radii left empty around the target, in sides
PASS = 0.2  # sides of track, before and after the target, that count as the same pass
NEAR_TRIALS, GAP_TRIALS = 160, 100  # at most, of each kind
LOOKED_AT = 8  # targets considered for each one that is drawn


@dataclass(frozen=True)
class Trials:
    """Each trial's cells, the target last, with how much the trial counts and its gap."""

    cells: Floats  # (trials, NEIGHBOURS + 1, COLUMNS)
    used: Floats  # (trials, NEIGHBOURS + 1): zero where too few neighbours were found
    weights: Floats  # (trials,)
    gaps: Floats  # (trials,), metres


def cut_trials(cells: Floats, finest: Floats, side: float, size: float) -> Trials:
    """Trials on `cells`, and on the `finest` summaries, `size` across, of the same readings."""
    random = np.random.default_rng(0)
    parts = [_cut(cells, cells, 0.0, NEAR_TRIALS, random)]
    if len(finest) > len(cells):
        parts.append(_cut(finest, finest, 0.0, NEAR_TRIALS, random))
    parts.append(_cut(cells, cells, side / 100, NEAR_TRIALS, random, own_pass=PASS * side))
    for gap in side * np.array(GAPS):
        parts.append(_cut(cells, thinned(cells, gap), gap, GAP_TRIALS, random))
    while (size := 4 * size) < side / 100:  # scales that the larger cells do not show
        parts.append(_cut(finest, thinned(finest, size), size, GAP_TRIALS, random))
    return Trials(*map(np.concatenate, zip(*parts, strict=True)))


def thinned(cells: Floats, gap: float) -> Floats:
    """Cells so far apart that a few of them surround a gap of that radius."""
    keys = CellTable(0.7 * gap).keys_of(cells[:, POSITION])
    return np.asarray(cells[np.unique(keys, return_index=True)[1]])


def neighbours(
    targets: Floats, sources: Floats, count: int, gap: float, own_pass: float = 0.0
) -> tuple[Ints, Bools]:
    """Rows of the nearest sources beyond `gap`, and beyond `own_pass` metres of track, as
    (targets, count), and which of those are real: there may be too few."""
    tree = cKDTree(sources[:, POSITION], balanced_tree=False, compact_nodes=False)
    spare = 20 if own_pass else 12 if gap else 1
    distances, rows = tree.query(targets[:, POSITION], count + spare)
    usable = (distances > gap) & np.isfinite(distances)
    rows = rows * usable
    usable &= np.abs(sources[rows, ODOMETER] - targets[:, ODOMETER, None]) >= own_pass
    first = np.argsort(~usable, axis=1, kind="stable")[:, :count]
    usable = np.take_along_axis(usable, first, axis=1)
    return np.take_along_axis(rows, first, axis=1) * usable, usable


def _cut(
    targets: Floats,
    sources: Floats,
    gap: float,
    most: int,
    random: np.random.Generator,
    own_pass: float = 0.0,
) -> tuple[Floats, Floats, Floats, Floats]:
    if len(targets) > LOOKED_AT * most:
        targets = targets[random.choice(len(targets), LOOKED_AT * most, replace=False)]
    rows, usable = neighbours(targets, sources, NEIGHBOURS, gap, own_pass)
    misses = (sources[rows[:, :4], VALUE].mean(axis=1) - targets[:, VALUE]) ** 2
    drawn, weights = _draw(misses, most, random)
    # Trials that share their ground repeat one another, so a kind counts by the ground it covers.
    weights *= min(most, len(sources) / 2) / weights.sum()
    keep = usable[drawn, 0]
    drawn, weights = drawn[keep], weights[keep]
    cells = np.concatenate([sources[rows[drawn]], targets[drawn, None]], axis=1)
    used = np.column_stack([usable[drawn], np.ones(len(drawn))])
    return cells, used, weights, np.full(len(drawn), gap)


def _draw(misses: Floats, most: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """About `most` indices, with weights that undo a preference for large misses.

    A uniform draw would often pass over the one peak in a flat field.
    """
    if len(misses) <= most:
        return np.arange(len(misses)), np.ones(len(misses))
    appeal = misses + (2 * misses.mean() or 1.0)
    chances = np.minimum(appeal * most / appeal.sum(), 1.0)
    drawn = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + random.random()), prepend=0))
    return drawn, 1 / chances[drawn]
