"""Takes in the state of the first release, which kept one summary for each cell of a grid."""

import numpy as np

from ssp_explorer.arrays import Floats, as_position, positive
from ssp_explorer.model import visits
from ssp_explorer.model.intake import Intake, State
from ssp_explorer.model.visits import COUNT, POSITION, TIME, VALUE

# The first columns of a summary are these of a visit. The two after them are the odometer and the
# time at its last reading. A reading that the spike gate held has three more.
SHARED = [COUNT, visits.X, visits.Y, VALUE, visits.SCATTER, visits.LOW, visits.HIGH]
ODOMETER, LAST_TIME = 7, 8
CELL_COLUMNS, HELD_COLUMNS = 9, 12


def intake_of(state: State, box: Floats) -> Intake:
    """The intake that a state of any version stands for, serving that box."""
    if "cells" not in state:
        return Intake.restored(state, box)
    cells = state["cells"].reshape(-1, CELL_COLUMNS)
    summaries = np.vstack([cells, state["held"].reshape(-1, HELD_COLUMNS)[:, :CELL_COLUMNS]])
    order = np.argsort(summaries[:, ODOMETER], kind="stable")
    rows = np.zeros((len(order), visits.COLUMNS))
    rows[:, SHARED] = summaries[order, : len(SHARED)]
    rows[:, POSITION] += as_position(state["anchor"])
    # A clock may have been set back, and nothing happened later than what came after it.
    times = np.fmin.accumulate(summaries[order[::-1], LAST_TIME])[::-1]
    now = float(np.fmax.reduce(times, initial=np.nan))
    rows[:, TIME] = np.where(np.isnan(times), np.nan_to_num(now), times)

    intake = Intake(box, 2 * positive(float(state["size"]), "the cell size"))
    intake.now, intake.sources = now, [""]
    mapped, held = rows[order < len(cells)], rows[order >= len(cells)]
    if len(mapped):
        intake.coarse.add(mapped)
        intake.fine.add(mapped)
    intake.add(held[:, POSITION], held[:, VALUE], times[order >= len(cells)], np.array([""]))
    intake.readings, intake.dropped = int(state["readings"]), int(state["dropped"])
    return intake
