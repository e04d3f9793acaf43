"""The maps as a PointCloud2, in real units: one point for each cell inside the area."""

from __future__ import annotations

import array
import math

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from ssp_explorer.mission.map_snapshot import MapSnapshot

# RViz needs x, y and z in single precision, which in UTM coordinates has steps of 0.5 m.
_SINGLE, _DOUBLE = ("x", "y", "z"), ("exact_x", "exact_y", "mean", "std")
POINT = np.dtype(
    [*((name, "<f4") for name in _SINGLE), *((name, "<f8") for name in _DOUBLE)], align=True
)
_FIELDS = [
    PointField(
        name=name,
        offset=offset,
        datatype=PointField.FLOAT32 if name in _SINGLE else PointField.FLOAT64,
        count=1,
    )
    for name, (_, offset, *_) in (POINT.fields or {}).items()
]
_LONGEST_SIDE = 250  # points, which is 3 MB; a finer grid is thinned


def encode_cloud(header: Header, maps: MapSnapshot) -> PointCloud2:
    """The mean and the standard deviation. Read it with `np.frombuffer(message.data, POINT)`."""
    step = math.ceil(max(maps.grid.width, maps.grid.height) / _LONGEST_SIDE)
    mean, variance = (maps.layers[name][::step, ::step] for name in ("mean", "variance"))
    rows, columns = np.nonzero(np.isfinite(mean) & np.isfinite(variance))
    points = np.zeros(len(rows), POINT)
    points["x"] = points["exact_x"] = maps.grid.xs[::step][columns]
    points["y"] = points["exact_y"] = maps.grid.ys[::step][rows]
    points["mean"] = mean[rows, columns]
    points["std"] = np.sqrt(variance[rows, columns].clip(0))
    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=_FIELDS,
        point_step=POINT.itemsize,
        row_step=points.nbytes,
        data=array.array("B", points.tobytes()),
        is_dense=True,
    )
