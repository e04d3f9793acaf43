"""What the regression leaves of the fine visits, pooled into as few cells as lose nothing."""

import numpy as np

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.model.kernel import Hyperparameters
from ssp_explorer.model.visits import cells_of, run_starts

# The columns of a cell. LAG is the time from that of the map, and NOISE is a variance.
PLACE, RESIDUAL, LAG, NOISE = slice(0, 2), 2, 3, 4
MISSED = 4.0  # standard deviations of its noise, by which a cell is missed


def pooled(rows: Floats, kernel: Hyperparameters, sizes: Floats, tolerance: float) -> Floats:
    """The rows, in the largest cells that hide no detail.

    A cell takes the first of the `sizes` at which its residuals agree, to within their noise and a
    variance of `tolerance`. Where the field changes, only rows of one epoch share a cell.
    """
    cells = []
    for size in sizes:
        places, epochs = cells_of(rows[:, PLACE], size), kernel.epochs(rows[:, LAG])
        order = np.lexsort((epochs, places)) if kernel.change else np.argsort(places, kind="stable")
        rows, starts = rows[order], run_starts(places[order], epochs[order])
        counts, weights = np.diff(starts, append=len(rows)), 1 / rows[:, NOISE]
        total = np.add.reduceat(weights, starts)
        means = np.add.reduceat(rows[:, :NOISE] * weights[:, None], starts) / total[:, None]
        misfits = (rows[:, RESIDUAL] - means[:, RESIDUAL].repeat(counts)) ** 2
        misfit = np.add.reduceat(misfits / (rows[:, NOISE] + tolerance), starts)
        alike = (misfit <= counts + MISSED * np.sqrt(2 * counts - 2)) | (size == sizes[-1])
        cells.append(np.column_stack([means, 1 / total])[alike])
        if not len(rows := rows[~alike.repeat(counts)]):
            break
    return np.vstack(cells)


def missed(cells: Floats, kernel: Hyperparameters, tolerance: float) -> Bools:
    """Which cells the regression misses by more than noise, or the change since then, explains."""
    expected = cells[:, NOISE] + kernel.changed_by(cells[:, LAG]) + tolerance
    return np.asarray(cells[:, RESIDUAL] ** 2 > MISSED**2 * expected)
