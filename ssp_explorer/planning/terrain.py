"""From an area, keep-out zones and obstacles to the ground that is within reach."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import ndimage
from shapely.geometry import Polygon

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.geometry.area import Area, polygons
from ssp_explorer.geometry.grid import filled
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.planning.detours import Detours
from ssp_explorer.planning.errors import NoGoal
from ssp_explorer.planning.ground import ClutteredGround, Ground
from ssp_explorer.planning.obstacles import INSCRIBED, LETHAL, Layout, Obstacles
from ssp_explorer.planning.passages import way_onto, with_necks
from ssp_explorer.planning.rasters import grown, look_up, pooled

MOST_CELLS = 1_100_000  # a finer grid is pooled down to this
PLAIN_CELLS = 160_000  # where there is no grid
PLAIN_ACROSS = 10  # cells, at least, to the mean width of a narrow area such as a river
POCKET = 1.0  # square metres; the robot is not taken to be shut into less
MINOR = 1 / 20  # of the largest part of the ground; a smaller one may be a pocket
HALF_DIAGONAL = 0.71  # of a cell; a polygon that is widened by it takes every cell that it touches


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
        self._detours = Detours(Workspace(area, keep_out), clearance)
        self._grounds: dict[int, Ground] = {}

    def around(self, position: Floats) -> Ground:
        """The ground that is connected to the nearest free place that `position` has a way to."""
        part = 0 if self._cells is None else self._part(position, *self._cells)
        if part not in self._grounds:
            self._grounds = {part: self._ground(part)}
        return self._grounds[part]

    def _part(self, position: Floats, layout: Layout, free: Bools, labels: Ints) -> int:
        if not free.any():
            where = " in the costmap" if self.obstacles else ""
            raise NoGoal(f"the area has no free ground with enough clearance{where}")
        if not look_up(free, layout.to_cells(position[None]))[0]:
            masks = [free]
            if not (self.obstacles or self._detours.workspace.contains(position)):
                sizes = np.bincount(
                    labels.ravel(), free.ravel()
                )  # a pocket, once entered, could not be left
                masks.insert(0, free & (sizes >= MINOR * sizes.max())[labels])
            ways = (way_onto(mask, layout, self._detours, position) for mask in masks)
            if (way := next((way for way in ways if way is not None), None)) is None:
                raise NoGoal("every way to free ground enters a keep-out zone or leaves the area")
            position = way[-1]
        x, y = layout.to_cells(position).astype(int)
        return int(labels[y, x])

    def _ground(self, part: int) -> Ground:
        if self._cells is None:
            return Ground(self._detours)
        layout, free, labels = self._cells
        mask = labels == part
        return ClutteredGround(
            self._detours, layout, mask, mask & ~free, mapped=self.obstacles is not None
        )

    @cached_property
    def _cells(self) -> tuple[Layout, Bools, Ints] | None:
        """The free cells and their connected parts, or None if the area is convex and empty.

        The parts also hold the cells of the necks that join them.
        """
        layout, shape, blocked = self._blocked()
        outline, empty = Polygon(layout.to_cells(self.area.vertices)), self.area.convex
        for zone in self._keep_out:
            polygon = Polygon(layout.to_cells(zone.vertices))
            wider = polygon.buffer(HALF_DIAGONAL + self._clearance / layout.size, 4)
            blocked |= filled(np.array(polygons(wider)[0].exterior.coords), shape)
            empty = empty and not polygon.intersects(outline)
        within = filled(np.array(outline.exterior.coords), shape)
        if empty and not (blocked & within).any():
            return None
        free = ~(blocked | grown(~within, 0.5))
        if not self.area.convex:  # an inlet may be thinner than a cell
            cores = polygons(outline.buffer(-HALF_DIAGONAL, 4))
            free &= np.any([filled(np.array(c.exterior.coords), shape) for c in cores], axis=0)
        joined = free if self.obstacles else with_necks(free, layout, self._detours.padded)
        labels = ndimage.label(joined)[0]
        free = free & joined
        sizes = np.bincount(labels[joined], minlength=1)
        if (small := sizes < min(POCKET / layout.size**2, MINOR * sizes.max()))[1:].any():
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
