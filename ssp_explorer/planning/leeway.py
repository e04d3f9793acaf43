"""Which curves a robot with a turning radius may drive, and where it has room to turn."""

import numpy as np
from shapely.geometry import LineString, Point, Polygon

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.planning.curves import Curves
from ssp_explorer.planning.ground import Ground
from ssp_explorer.planning.obstacles import LETHAL, Obstacles

BEND = 0.15  # radians between the points of an arc
LINE_STEP = 1 / 150  # sides between the points of a line, unless those of an arc are farther apart
SPARE = 1.1  # radii of a circle that must fit too, as a robot never stops just where it should


class Leeway:
    """A curve may start on ground that is not passable, but may never go onto worse ground."""

    def __init__(self, ground: Ground, obstacles: Obstacles | None, radius: float) -> None:
        self.ground, self._obstacles = ground, obstacles
        self.radius = radius / np.sinc(BEND / np.pi)  # Chords turn in less length than their arc.

    def poses(self, curves: Curves) -> Floats:
        """(n, k, 3) poses that are close enough to follow the curves by."""
        step = BEND * self.radius
        return curves.poses(step, max(step, LINE_STEP * self.ground.side))

    def clear(self, poses: Floats) -> Bools:
        """Which curves through (n, k, 3) poses seem to be allowed. `allows` is exact, and slow."""
        ground, points = self.ground, poses[..., :2]
        on = ground.passable(points.reshape(-1, 2)).reshape(points.shape[:2])
        clear = np.asarray((on[:, 1:] >= on[:, :-1]).all(axis=1))
        if not ground.open:
            row, column = np.nonzero(on[:, :-1] & clear[:, None])
            clear[row[~ground.clear(points[row, column], points[row, column + 1])]] = False
        if len(off := np.flatnonzero(clear & ~on[:, 0])):
            counts = np.count_nonzero(~on[off], axis=1).clip(max=points.shape[1] - 1)
            steps = np.minimum(np.arange(counts.max() + 1), counts[:, None])
            clear[off] = self._lead_out(points[off[:, None], steps])
        return clear

    def allows(self, poses: Floats) -> bool:
        """Whether the curve through (k, 3) poses is allowed."""
        return bool(self.clear(poses[None])[0]) and self._permits(poses[:, :2])

    def can_turn(self, poses: Floats) -> Bools:
        """Which of (n, 3) poses have room for a whole circle, to the left or to the right."""
        fits = self.ground.free(poses[:, :2])
        radii = self.radius * np.array([1, SPARE, -1, -SPARE] * np.count_nonzero(fits))[:, None]
        circles = Curves(poses[fits].repeat(4, axis=0), 1 / radii, 2 * np.pi * np.abs(radii))
        left, wide_left, right, wide_right = self.clear(self.poses(circles)).reshape(-1, 4).T
        fits[fits] = (left & wide_left) | (right & wide_right)
        return fits

    def _permits(self, points: Floats) -> bool:
        """Whether the workspace allows every leg between (k, 2) points."""
        detours = self.ground.detours
        inside = next(
            (i for i, point in enumerate(points) if detours.workspace.contains(point)), -1
        )
        if not detours.workspace.allows(points[:inside], points[1:][:inside]).all():
            return False
        return len(points[inside:]) < 2 or detours.permitted.covers(LineString(points[inside:]))

    def _lead_out(self, curves: Floats) -> Bools:
        """Which (n, k, 2) curves, before they are on passable ground, get into no new trouble."""
        workspace, grid = self.ground.workspace, self._obstacles
        # A fence may be thinner than a step.
        fences = [Polygon(zone.vertices) for zone in workspace.zones]
        starts, lines = map(Point, curves[:, 0]), map(LineString, curves)
        crossing = (
            [
                any(line.crosses(fence) and not fence.contains(start) for fence in fences)
                for start, line in zip(starts, lines)
            ]
            if fences
            else [False] * len(curves)
        )
        if grid is not None:  # So may a wall.
            longest = np.linalg.norm(np.diff(curves, axis=1), axis=2).max()
            shares = np.linspace(0, 1, int(2 * longest / grid.resolution) + 2)[:, None]
            curves = curves[:, :-1, None] + shares * np.diff(curves, axis=1)[:, :, None]
        points = curves.reshape(-1, 2)
        troubles = [
            ~workspace.area.contains(points),
            *(z.contains(points) for z in workspace.zones),
        ]
        if grid is not None:
            last = np.array(grid.cells.shape[::-1]) - 1
            x, y = grid.layout.to_cells(points).clip(0, last).astype(int).T
            barred = ~(grid.known_free(points) | self.ground.passable(points))
            troubles += [grid.cells[y, x] == LETHAL, barred]
        within = np.reshape(troubles, (len(troubles), len(curves), -1))
        return np.asarray(
            (within[..., 1:] <= within[..., :-1]).all(axis=(0, 2)) & ~np.array(crossing)
        )
