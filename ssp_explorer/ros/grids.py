"""Maps as OccupancyGrid messages, and the scale that turns their cells back into real units.

The scale is a DiagnosticArray with the same stamp as the grids it describes. It has one status per
grid, named after it, whose `min` and `max` are the values of cells 1 and 98.
"""

from __future__ import annotations

import array
from collections.abc import Mapping

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from std_msgs.msg import Header

from ssp_explorer.formats.map_server import SCALE_IN_WORDS, from_levels, to_levels
from ssp_explorer.geometry.grid import MapGrid


def encode_grid(header: Header, grid: MapGrid, values: NDArray[np.float64]) -> OccupancyGrid:
    """Spread `values`, shape (height, width), over 1 to 98; NaN becomes -1."""
    return grid_message(header, grid, to_levels(values))


def grid_message(header: Header, grid: MapGrid, cells: NDArray[np.int8]) -> OccupancyGrid:
    """The message for `cells`, shape (height, width), as they are."""
    message = OccupancyGrid(header=header)
    message.info.map_load_time = header.stamp
    message.info.resolution = grid.resolution
    message.info.height, message.info.width = cells.shape
    message.info.origin.position.x, message.info.origin.position.y = grid.origin
    message.info.origin.orientation.w = 1.0
    message.data = array.array("b", cells.tobytes())
    return message


def encode_scale(header: Header, ranges: Mapping[str, tuple[float, float]]) -> DiagnosticArray:
    """The scale of the grids that were published with `header`."""
    statuses = [
        DiagnosticStatus(
            name=name,
            message=SCALE_IN_WORDS,
            values=[KeyValue(key="min", value=repr(low)), KeyValue(key="max", value=repr(high))],
        )
        for name, (low, high) in ranges.items()
    ]
    return DiagnosticArray(header=header, status=statuses)


def decode_grid(
    message: OccupancyGrid, scale: DiagnosticArray, name: str
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Return cell centres `xs` and `ys`, and values in real units, shape (len(ys), len(xs)).

    `name` is mean, variance or acquisition. Cells outside the area are NaN.
    """
    if message.header.stamp != scale.header.stamp:
        raise ValueError("expected a grid and a scale with the same stamp")
    status = {status.name: status for status in scale.status}[name]
    limits = {item.key: float(item.value) for item in status.values}
    info, corner = message.info, message.info.origin.position
    grid = MapGrid((corner.x, corner.y), info.resolution, info.width, info.height)
    cells = np.array(message.data, dtype=np.int8).reshape(info.height, info.width)
    return grid.xs, grid.ys, from_levels(cells, limits["min"], limits["max"])
