"""Where the robot has looked."""

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Bools, Floats, inside
from ssp_explorer.model import FieldModel

BLIND_CELLS = 150  # to a side
BLIND_REACH = 1 / 8  # sides from a place without a value, at most, that are taken to be blind too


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

    def promising(self, points: Floats) -> Bools:
        """Which of the (n, 2) points are not on blind ground, or all of them if every one is.

        Blind ground is nearer to a place without a value than to any reading. A value that was
        missed right beside a reading was only a dropout.
        """
        side, everywhere = self._model.side, np.ones(len(points), dtype=bool)
        if not (self._blind and self._model.readings):
            return everywhere
        read, blind = cKDTree(self._model.visited(side / BLIND_CELLS)), np.array(list(self._blind))
        blind = blind[read.query(blind)[0] > 2 * side / BLIND_CELLS]
        if not len(blind):
            return everywhere
        reach = np.minimum(read.query(points)[0], BLIND_REACH * side)
        promising = np.asarray(cKDTree(blind).query(points)[0] >= reach)
        return promising if promising.any() else everywhere

    def places(self, spacing: float) -> Floats:
        """(n, 2) places on the track, about `spacing` apart."""
        return np.vstack([self._model.visited(spacing), np.reshape(list(self._blind), (-1, 2))])
