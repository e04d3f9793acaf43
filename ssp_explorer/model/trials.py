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
    meetings: Bools  # (trials,): the first neighbour is from another pass, yet next door


def cut_trials(cells: Floats, finer: list[Floats], side: float) -> Trials:
    """Trials on two or more `cells`, and on `finer` summaries of the same readings."""
    random = np.random.default_rng(0)
    parts = [_cut(some, some, 0.0, NEAR_TRIALS, random) for some in [cells, *finer]]
    parts.append(_cut(cells, cells, side / 100, NEAR_TRIALS, random, own_pass=PASS * side))
    for gap in GAPS:
        _, picks = np.unique(
            CellTable(0.7 * gap * side).keys_of(cells[:, POSITION]), return_index=True
        )
        parts.append(_cut(cells, cells[picks], gap * side, GAP_TRIALS, random))
    return Trials(*map(np.concatenate, zip(*parts, strict=True)))


def _cut(
    targets: Floats,
    sources: Floats,
    gap: float,
    most: int,
    random: np.random.Generator,
    own_pass: float = 0.0,
) -> tuple[Floats, Floats, Floats, Floats, Bools]:
    if len(targets) > LOOKED_AT * most:
        targets = targets[random.choice(len(targets), LOOKED_AT * most, replace=False)]
    tree = cKDTree(sources[:, POSITION], balanced_tree=False, compact_nodes=False)
    distances, rows = tree.query(targets[:, POSITION], NEIGHBOURS + (20 if gap else 1))
    usable = (distances > gap) & np.isfinite(distances)
    rows = rows * usable
    usable &= np.abs(sources[rows, ODOMETER] - targets[:, ODOMETER, None]) >= own_pass
    first = np.argsort(~usable, axis=1, kind="stable")[:, :NEIGHBOURS]
    usable = np.take_along_axis(usable, first, axis=1)
    rows = np.take_along_axis(rows, first, axis=1) * usable

    misses = (sources[rows[:, :4], VALUE].mean(axis=1) - targets[:, VALUE]) ** 2
    drawn, weights = _draw(misses, most, random)
    # Trials that share their ground repeat one another, so a kind counts by the ground it covers.
    weights *= min(most, len(sources) / 2) / weights.sum()
    keep = usable[drawn, 0]
    drawn, weights = drawn[keep], weights[keep]
    cells = np.concatenate([sources[rows[drawn]], targets[drawn, None]], axis=1)
    used = np.column_stack([usable[drawn], np.ones(len(drawn))])
    apart = np.linalg.norm(cells[:, 0, POSITION] - cells[:, -1, POSITION], axis=1)
    return cells, used, weights, np.full(len(drawn), gap), (own_pass > 0) & (apart < 3 * gap)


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
