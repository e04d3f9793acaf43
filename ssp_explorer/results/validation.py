"""How well a model predicts stretches of the track that it has not seen."""

import numpy as np

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.model import FieldModel
from ssp_explorer.model.roughness import Z95
from ssp_explorer.results.findings import Validation
from ssp_explorer.sensing.calibration import Calibration

STRETCHES, EVERY = 24, 4
MOST_TESTED = 3000
METHOD = f"every fourth of {STRETCHES} stretches of consecutive readings"


def held_out(rows: Ints, count: int) -> Bools:
    """Which of these rows, out of `count`, are kept from the trial model."""
    return np.asarray((rows * STRETCHES // count % EVERY == 2) & (count >= STRETCHES))


def validate(trial: FieldModel, tested: Floats, sensor: Calibration) -> Validation | None:
    """Compare the trial model with (n, 3) rows of x, y and value that it was not given."""
    if len(tested) < 3 or not trial.readings:
        return None
    tested = tested[:: -(-len(tested) // MOST_TESTED)]
    mean, variance = trial.predict(tested[:, :2])
    held = np.mean((mean - tested[:, 2]) ** 2 <= Z95**2 * variance)
    guessed, measured = (sensor.real(values, variance)[0] for values in (mean, tested[:, 2]))
    error = float(np.sqrt(np.mean((guessed - measured) ** 2)))
    return Validation(METHOD, len(tested), error, float(measured.std()), float(held))
