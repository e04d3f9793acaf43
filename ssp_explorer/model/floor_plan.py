"""The walls of a costmap."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Costmap(Protocol):
    """(height, width) cells as in an OccupancyGrid, and the x, y and yaw of their first corner."""

    cells: NDArray[np.int8]
    resolution: float
    origin: tuple[float, float, float]
