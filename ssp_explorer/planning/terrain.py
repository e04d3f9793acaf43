"""From an area, keep-out zones and obstacles to the ground that is within reach."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import ndimage
from shapely.geometry import Polygon
from shapely.ops import unary_union

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.planning.area import Area
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.ground import ClutteredGround, Ground
from ssp_explorer.planning.obstacles import INSCRIBED, LETHAL, Layout, Obstacles
from ssp_explorer.planning.rasters import filled, grown, nearest_set, pooled

MOST_CELLS = 1_100_000  # a finer grid is pooled down to this
PLAIN_CELLS = 160_000  # where there is no grid
PLAIN_ACROSS = 10  # cells, at least, to the mean width of a narrow area such as a river
POCKET = 1.0  # square metres; the robot is not taken to be shut into less


class Terrain:
    """Goals and ways keep `clearance` metres from keep-out zones and from occupied cells.

    Unknown cells, and the ground beyond the grid, are barred unless `venture` is set.
    """

    def __init__(
        self,
        area: Area,
        *,
        keep_out: Sequence[Area] = (),
        obstacles: Obstacles | None = None,
        clearance: float = 0.0,
        venture: bool = False,
    ) -> None:
        self.area, self.obstacles, self.venture = area, obstacles, venture
        self._keep_out, self._clearance = keep_out, clearance
        self._grounds: dict[int, Ground] = {}

    def around(self, position: Floats) -> Ground:
        """The ground that is connected to the free place nearest to `position`."""
        part = 0
        if self._cells is not None:
            layout, free, labels = self._cells
            if not free.any():
                where = " in the costmap" if self.obstacles else ""
                raise NoGoal(f"the area has no free ground with enough clearance{where}")
            x, y = nearest_set(free, layout.to_cells(position)).astype(int)
            part = int(labels[y, x])
        if part not in self._grounds:
            self._grounds = {part: self._ground(part)}
        return self._grounds[part]

    def _ground(self, part: int) -> Ground:
        if self._cells is None:
            return Ground(self.area)
        layout, _, labels = self._cells
        zones = unary_union([Polygon(zone.vertices) for zone in self._keep_out])
        permitted = Polygon(self.area.vertices).difference(zones)
        return ClutteredGround(self.area, permitted, layout, labels == part)

    @cached_property
    def _cells(self) -> tuple[Layout, Bools, Ints] | None:
        """The free cells and their connected parts, or None if the area is convex and empty."""
        layout, shape, blocked = self._blocked()
        for zone in self._keep_out:
            corners = layout.to_cells(zone.vertices)
            # Widened by half a diagonal, so that it takes every cell that it touches.
            wider = Polygon(corners).buffer(0.71 + self._clearance / layout.size, 4)
            blocked |= filled(np.array(wider.exterior.coords), shape)
        within = filled(layout.to_cells(self.area.vertices), shape)
        free = ~(blocked | grown(~within, 0.5))
        if self.area.convex and not (blocked & within).any():
            return None
        labels = ndimage.label(free)[0]
        sizes = np.bincount(labels[free], minlength=1)
        if (small := sizes < min(POCKET / layout.size**2, sizes.max() / 20))[1:].any():
            free &= ~small[labels]
        return layout, free, labels

    def _plain_layout(self) -> Layout:
        box = np.prod(np.diff(self.area.bounds))
        width = 2 * self.area.side**2 / Polygon(self.area.vertices).length
        size = np.clip(
            width / PLAIN_ACROSS, 1.001 * np.sqrt(box / MOST_CELLS), np.sqrt(box / PLAIN_CELLS)
        )
        return Layout(tuple(self.area.bounds[:, 0]), 0.0, float(size))

    def _blocked(self) -> tuple[Layout, tuple[int, int], Bools]:
        """A layout that lines up with the grid and has a border round the area, and what is hit."""
        grid = self.obstacles
        fine = grid.layout if grid else self._plain_layout()
        corners = fine.to_cells(self.area.vertices)
        step = int(np.ceil(np.sqrt(np.prod(np.ptp(corners, axis=0)) / MOST_CELLS)))
        gap = self._clearance / (fine.size * step)
        border = 2 + min(int(gap), 200)  # what lies just outside needs clearance too
        low = np.floor(corners.min(axis=0) / step).astype(int) - border
        high = np.ceil(corners.max(axis=0) / step).astype(int) + border
        layout = Layout(tuple(fine.to_world(low * step)), fine.yaw, fine.size * step)
        shape = int(high[1] - low[1]), int(high[0] - low[0])
        if grid is None:
            return layout, shape, np.zeros(shape, dtype=bool)

        first = np.maximum(low, 0)
        cells = grid.cells[tuple(slice(first[i] * step, max(high[i], 0) * step) for i in (1, 0))]

        def placed(mask: Bools, beyond: bool) -> Bools:
            whole, part, (x, y) = np.full(shape, beyond), pooled(mask, step), first - low
            whole[y : y + part.shape[0], x : x + part.shape[1]] = part
            return whole

        solid, barred = placed(cells == LETHAL, False), placed(cells == INSCRIBED, False)
        if not self.venture:
            # Unknown ground may hold a wall, but the specks between a lidar's rays do not.
            unknown = placed(cells < 0, True)
            solid |= grown(~grown(~unknown, 0.5), 0.5)
            barred |= unknown
        return layout, shape, grown(solid, gap) | barred
