"""Takes in the state of the first release, which kept one summary for each cell of a grid."""

import numpy as np

from ssp_explorer.arrays import Floats, as_position, positive
from ssp_explorer.model import visits
from ssp_explorer.model.intake import BATCH, Intake, State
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
    held = state["held"].reshape(-1, HELD_COLUMNS)[:, :CELL_COLUMNS]
    summaries = np.vstack([state["cells"].reshape(-1, CELL_COLUMNS), held])
    summaries = summaries[np.argsort(summaries[:, ODOMETER], kind="stable")]
    rows = np.zeros((len(summaries), visits.COLUMNS))
    rows[:, SHARED] = summaries[:, : len(SHARED)]
    rows[:, POSITION] += as_position(state["anchor"])
    # A clock may have been set back, and nothing happened later than what came after it.
    rows[:, TIME] = np.fmin.accumulate(summaries[::-1, LAST_TIME])[::-1]

    # All pass the screen along the track, so that it can judge the held readings by the others.
    intake = Intake(box, 2 * positive(float(state["size"]), "the cell size"))
    intake.sources.append("")
    for start in range(0, len(rows), BATCH):
        intake._waiting.append(rows[start : start + BATCH])
        intake.flush()
    intake.readings, intake.dropped = int(state["readings"]), int(state["dropped"])
    return intake
