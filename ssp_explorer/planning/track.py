"""Where the robot has looked."""

import numpy as np

from ssp_explorer.arrays import Floats, inside
from ssp_explorer.model import FieldModel

BLIND_CELLS = 150  # to a side


class Track:
    """The places with readings, and those at which the sensor was tried and gave no value."""

    def __init__(self, model: FieldModel) -> None:
        self._model = model
        self._blind: set[tuple[float, float]] = set()
        self.stops: list[Floats] = []  # where goals were asked for; coarse cells may not show them

    def note_blind(self, points: Floats) -> None:
        """Remember (n, 2) places without a value, so that they are not sought out for ever."""
        size, within = self._model.side / BLIND_CELLS, points[inside(points, self._model.bounds)]
        self._blind.update(map(tuple, (np.round(within / size) * size).tolist()))

    def places(self, spacing: float) -> Floats:
        """(n, 2) places on the track, about `spacing` apart."""
        return np.vstack([self._model.visited(spacing), np.reshape(list(self._blind), (-1, 2))])
