"""The picture of a simulated mission."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from matplotlib.transforms import Affine2D
from scipy.ndimage import maximum_filter

from ssp_explorer.planning.obstacles import INSCRIBED
from ssp_explorer.sim.record import Record

_MAP_WIDTH = 3.1  # inches
_WALL_PIXELS = 300  # across a map, about; a thinner wall would fade from the picture


def save_picture(record: Record, path: Path, rivals: Mapping[str, Record]) -> None:
    """Draw the truth, the mean, the uncertainty with the route, and error against distance.

    The errors of `rivals` are drawn beside it, under their names.
    """
    grid = record.grid
    left, bottom = grid.origin
    right, top = left + grid.width * grid.resolution, bottom + grid.height * grid.resolution
    map_height = _MAP_WIDTH * min(max(grid.height / grid.width, 0.5), 1.3)
    figure = Figure(figsize=(2 * _MAP_WIDTH + 2.8, 2 * map_height + 1.4), constrained_layout=True)
    truth, mean, uncertainty, error = (figure.add_subplot(2, 2, n) for n in (1, 2, 3, 4))

    field_scale = (np.nanmin(record.truth), np.nanmax(record.truth))
    for axes, title, values, colours, scale in (
        (truth, f"True field: {record.name}", record.truth, "viridis", field_scale),
        (mean, "Mapped mean", record.mean, "viridis", field_scale),
        (uncertainty, "Uncertainty (1 s.d.) and route", record.std, "Oranges", (0, None)),
    ):
        image = axes.imshow(values, colours, origin="lower", extent=(left, right, bottom, top))
        image.set_clim(*scale)
        figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)))
        _draw_barriers(axes, record)
        axes.set(title=title, xlabel="x (m)", ylabel="y (m)")
        axes.set(xlim=(left, right), ylim=(bottom, top))

    x, y = np.transpose(record.route)
    uncertainty.plot(x, y, color="navy", linewidth=0.8)
    uncertainty.plot(x[0], y[0], "o", color="navy", clip_on=False)

    if record.best is not None:
        mean.plot(*record.best.point, "*", color="red", markersize=10, clip_on=False)

    error.plot(record.distances, record.errors, color="navy", label="explorer", zorder=3)
    for number, (name, rival) in enumerate(rivals.items(), start=1):
        error.plot(rival.distances, rival.errors, f"C{number}", linewidth=1, label=name)
    error.set(title="Map error", xlabel="distance driven (m)", ylabel="RMSE / field s.d.")
    error.set_xlim(left=0)
    if rivals and min(min(each.errors) for each in (record, *rivals.values())) > 0:
        error.set_yscale("log")  # The differences that matter are at the end.
        error.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
        error.yaxis.set_major_formatter("{x:g}")
        error.minorticks_off()
    else:
        error.set_ylim(bottom=0)
    if rivals:
        error.legend(fontsize="small")
    error.grid(alpha=0.3)
    figure.savefig(path, dpi=90)


def _draw_barriers(axes: Axes, record: Record) -> None:
    """The walls in black, unknown cells in grey, and the keep-out zones hatched."""
    for zone in record.zones:
        axes.fill(*zone.vertices.T, fill=False, hatch="///", edgecolor="grey")
    if (obstacles := record.world.obstacles) is not None:
        x, y, yaw = obstacles.origin
        height, width = obstacles.cells.shape
        layer = np.zeros((height, width, 4), dtype=np.uint8)
        layer[obstacles.cells < 0, 3] = 40
        thickness = 1 + max(height, width) // _WALL_PIXELS
        layer[maximum_filter(obstacles.cells, thickness) >= INSCRIBED, 3] = 255
        placed = Affine2D().scale(obstacles.resolution).rotate(yaw).translate(x, y) + axes.transData
        axes.imshow(layer, origin="lower", extent=(0, width, 0, height), transform=placed)
