"""Which curves a robot with a turning radius may drive, and where it has room to turn."""

import numpy as np
from shapely.geometry import LineString

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.planning import routes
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
        for curve in np.flatnonzero(clear & ~on[:, 0]):
            clear[curve] = self._leads_out(points[curve, : np.count_nonzero(~on[curve]) + 1])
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
        if detours.permitted.covers(LineString(points)):
            return True
        legs = zip(points, points[1:])
        return not detours.workspace.contains(points[0]) and all(
            detours.workspace.allows(*leg)[0] for leg in legs
        )

    def _leads_out(self, points: Floats) -> bool:
        """Whether (k, 2) points, that begin off the passable ground, get no deeper into trouble."""
        worse = (np.diff(self._danger(points)) > 0).any()
        return not worse and self._permits(points)

    def _danger(self, points: Floats) -> Ints:
        """Along the points: 2 on an obstacle, 1 on other ground not known to be free, or else 0."""
        if (grid := self._obstacles) is None:
            return np.zeros(1, dtype=np.int64)
        points = routes.subdivided(points, grid.resolution / 2)
        last = np.array(grid.cells.shape[::-1]) - 1
        x, y = grid.layout.to_cells(points).clip(0, last).astype(int).T
        danger = (grid.cells[y, x] == LETHAL).astype(np.int64) + ~grid.known_free(points)
        return np.asarray(danger * ~self.ground.passable(points))
