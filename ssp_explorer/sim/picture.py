"""The picture of a simulated mission."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from matplotlib.transforms import Affine2D
from scipy.ndimage import maximum_filter

from ssp_explorer.arrays import Floats
from ssp_explorer.planning.obstacles import INSCRIBED
from ssp_explorer.sim.record import Record, spent

_MAP_WIDTH = 3.1  # inches
_LOG_RANGE = 10  # scores that span more than this factor get a logarithmic axis
_WALL_PIXELS = 300  # across a map, about; a thinner wall would fade from the picture


def save_picture(record: Record, path: Path, rivals: Mapping[str, Record]) -> None:
    """Draw the truth, the map, its uncertainty, the route, and the score as the mission went on.

    The scores of `rivals` are drawn too. A lawnmower's map takes the place of the uncertainty.
    """
    grid = record.grid
    map_height = _MAP_WIDTH * min(max(grid.height / grid.width, 0.5), 1.3)
    figure = Figure(figsize=(2 * _MAP_WIDTH + 2.8, 2 * map_height + 1.4), constrained_layout=True)
    truth, scores, mean, other = (figure.add_subplot(2, 2, n) for n in (1, 2, 3, 4))
    _draw_map(truth, f"True field: {record.name}", record, record.truth)
    if record.threshold is not None and (record.truth > record.threshold).any():
        truth.contour(
            grid.xs, grid.ys, record.truth, [record.threshold], colors="w", linewidths=0.6
        )
        truth.set_title(f"True field, outlined at {record.threshold:.4g}")
    _draw_scores(scores, {"explorer": record, **rivals})
    if lawnmower := rivals.get("lawnmower"):
        for axes, name, each in ((mean, "Explorer", record), (other, "Lawnmower", lawnmower)):
            _draw_mean(axes, f"{name}'s map", each)
            _draw_route(axes, each, "white")
    else:
        _draw_mean(mean, "Mapped mean", record)
        _draw_map(other, "Uncertainty (1 s.d.) and route", record, record.std, field=False)
        _draw_route(other, record, "navy")
    figure.savefig(path, dpi=90)


def _extent(record: Record) -> tuple[float, float, float, float]:
    grid, (left, bottom) = record.grid, record.grid.origin
    return left, left + grid.width * grid.resolution, bottom, bottom + grid.height * grid.resolution


def _draw_map(axes: Axes, title: str, record: Record, values: Floats, field: bool = True) -> None:
    """Values of the `field` share the truth's colours."""
    extent = _extent(record)
    image = axes.imshow(values, "viridis" if field else "Oranges", origin="lower", extent=extent)
    image.set_clim(*((np.nanmin(record.truth), np.nanmax(record.truth)) if field else (0, None)))
    axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)))
    _draw_barriers(axes, record)
    axes.set(title=title, xlabel="x (m)", ylabel="y (m)", xlim=extent[:2], ylim=extent[2:])


def _draw_mean(axes: Axes, title: str, record: Record) -> None:
    """The map, with its best place, or with the ground that it misjudges, in red."""
    _draw_map(axes, title, record, record.mean)
    if record.threshold is not None:
        wrong = np.where(record.misjudged, 1.0, np.nan)
        axes.imshow(wrong, ListedColormap(["red"]), origin="lower", extent=_extent(record))
        axes.set_title(f"{title}: {record.scores[-1]:.3g} m² misjudged")
    if record.best is not None:
        axes.plot(*record.best.point, "*", color="red", markersize=10, clip_on=False, zorder=3)


def _draw_route(axes: Axes, record: Record, colour: str) -> None:
    x, y = np.transpose(record.route)
    axes.plot(x, y, color=colour, linewidth=0.7)
    axes.plot(x[0], y[0], "o", color=colour, clip_on=False)


def _draw_scores(axes: Axes, records: Mapping[str, Record]) -> None:
    unit, costs = spent(records)
    for number, (name, record) in enumerate(records.items()):
        colour, width = (f"C{number}", 1.0) if number else ("navy", 1.5)
        axes.plot(costs[name], record.scores, color=colour, linewidth=width, label=name)
    axes.set(title=records["explorer"].measure.capitalize(), xlim=(0, None))
    axes.set_xlabel("time (s)" if unit == "s" else "distance driven (m)")
    scores = np.concatenate([record.scores for record in records.values()])
    if len(records) > 1 and 0 < _LOG_RANGE * scores.min() < scores.max():
        axes.set_yscale("log")  # The differences that matter are at the end.
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    else:
        axes.set_ylim(bottom=0)
    if len(records) > 1:
        axes.legend(fontsize="small")
    axes.grid(alpha=0.3)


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
