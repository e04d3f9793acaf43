"""Joins the planning cells to the exact polygons: ways onto a mask, and through narrow necks."""

import numpy as np
from scipy import ndimage
from shapely.geometry import Point

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.geometry.area import polygons
from ssp_explorer.planning.detours import Detours
from ssp_explorer.planning.obstacles import Layout
from ssp_explorer.planning.rasters import grown, look_up, nearest_set
from ssp_explorer.planning.routes import resampled

SCRAP = 0.005  # of the largest part; a smaller one is not worth the way through a neck
NEIGHBOURS = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])


def way_onto(mask: Bools, layout: Layout, detours: Detours, start: Floats) -> Floats | None:
    """The corners of an allowed way from `start` to a near cell of the mask, or None."""
    nearest = layout.to_world(nearest_set(mask, layout.to_cells(start)))
    if detours.roomy(start, nearest)[0]:
        return np.array([start, nearest])
    return detours.way(start, _rim(mask, layout))


def with_necks(free: Bools, layout: Layout, detours: Detours) -> Bools:
    """The mask with a line of cells through each neck that is too narrow to show in it."""
    labels, count = ndimage.label(free)
    if count < 2:
        return free
    joined, sizes = free.copy(), np.bincount(labels[free])
    pieces, reached = polygons(detours.permitted), dict[int, Bools]()
    for label in np.argsort(-sizes)[:count]:
        part = labels == label
        start = _centres(part, layout)[sizes[label] // 2]
        piece = int(np.argmin([piece.distance(Point(start)) for piece in pieces]))
        if piece not in reached:
            reached[piece] = part
        elif sizes[label] < SCRAP * sizes.max():
            joined &= ~part | grown(joined & ~free, 0.5)
        elif (way := detours.way(start, _rim(reached[piece], layout))) is not None:
            _carve(joined, layout, detours, way)
            reached[piece] |= part
    return joined


def _rim(mask: Bools, layout: Layout) -> Floats:
    """The centres of the mask's outermost cells."""
    return _centres(mask & grown(~mask, 0.5), layout)


def _centres(mask: Bools, layout: Layout) -> Floats:
    return layout.to_world(np.argwhere(mask)[:, ::-1].astype(float) + 0.5)


def _carve(mask: Bools, layout: Layout, detours: Detours, way: Floats) -> None:
    """Set the cells along the way, and unset those beside it that lie beyond a zone or an edge."""
    points = resampled(way, layout.size / 2)
    places = layout.to_cells(points)
    new = ~look_up(mask, places)
    beside = (np.floor(places[new])[:, None] + NEIGHBOURS + 0.5).reshape(-1, 2)
    origins, touched = points[new].repeat(len(NEIGHBOURS), axis=0), look_up(mask, beside)
    beyond = ~detours.workspace.allows(origins[touched], layout.to_world(beside[touched]))
    x, y = beside[touched][beyond].astype(int).T
    mask[y, x] = False
    x, y = places.astype(int).T
    mask[y, x] = mask[y[1:], x[:-1]] = True  # cells that only share a corner are not connected
