"""Holds back the readings that nothing confirms, until later ones settle them."""

from collections.abc import Mapping

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.model.visits import COLUMNS, Visits


class Screen:
    def add(self, readings: Floats, ground: Visits) -> Floats:
        """Judge (n, COLUMNS) readings, and return those that may enter the tables now."""
        return readings

    @property
    def held(self) -> int:
        """How many readings are not in the tables."""
        return 0

    @property
    def anomalies(self) -> Floats:
        return np.empty((0, COLUMNS))

    def widening(self, points: Floats, side: float) -> Floats | float:
        return 0.0

    def state(self) -> dict[str, Floats]:
        return {}

    def restore(self, state: Mapping[str, Floats]) -> None:
        pass
