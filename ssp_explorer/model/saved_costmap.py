"""The last costmap as a model's state keeps it, so that a saved run knows its floor."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssp_explorer.model.floor_plan import Costmap


class SavedCostmap(NamedTuple):
    """A `Costmap` that comes from a state."""

    cells: NDArray[np.int8]
    resolution: float
    origin: tuple[float, float, float]


def costmap_state(costmap: Costmap | None) -> dict[str, NDArray[Any]]:
    """The costmap as named arrays. Its cells are compressed, as most are like their neighbours."""
    if costmap is None:
        return {}
    cells = np.ascontiguousarray(costmap.cells, dtype=np.int8)
    return {
        "costmap": np.frombuffer(zlib.compress(cells.data, 1), np.uint8).copy(),
        "costmap_frame": np.array([*cells.shape, costmap.resolution, *costmap.origin]),
    }


def restored_costmap(state: Mapping[str, NDArray[Any]]) -> SavedCostmap | None:
    """The costmap in that state, if it has one."""
    if "costmap" not in state:
        return None
    try:
        height, width, resolution, x, y, yaw = state["costmap_frame"].tolist()
        data = zlib.decompressobj().decompress(state["costmap"].tobytes(), int(height * width) + 1)
        cells = np.frombuffer(data, np.int8).reshape(int(height), int(width))
    except (zlib.error, LookupError, ValueError, OverflowError):
        raise ValueError("its costmap is damaged") from None
    return SavedCostmap(cells, resolution, (x, y, yaw))
