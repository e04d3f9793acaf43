"""The report's picture. No text of the user's is drawn, so fonts and `$` cannot garble it."""

from __future__ import annotations

import io
import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator
from matplotlib.transforms import Affine2D
from PIL import Image

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.formats.map_server import value_range
from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.planning.obstacles import INSCRIBED, LETHAL, Obstacles, is_free
from ssp_explorer.planning.rasters import pooled
from ssp_explorer.results.fit_result import Building, FitResult
from ssp_explorer.results.numbers import figures

_WIDTH, _DPI = 10.0, 130  # inches
_LEFT, _RIGHT, _BELOW, _ABOVE, _LEGEND = 1.0, 0.85, 0.5, 0.32, 0.35  # inches around a map
_TALLEST, _THINNEST = 4.2, 0.8  # inches of map
_STACKED = 2.5  # width over height, from which one map goes above the other
_MOST_NUMBERED = 30
_WALL_PIXELS = 450  # along the longer side; fewer than the picture has, so that no wall is lost
_CONTOUR = "#e6194b"
_OUTLINED = withStroke(linewidth=1.8, foreground="#444444")
_JUMP = 10  # times the usual step: not driven, or not recorded


def draw(result: FitResult) -> bytes:
    """A PNG of the mean with the places of note, and of the uncertainty with the routes.

    A threshold adds the exceedance, a baseline the change, and a building its floor.
    """
    count = 2 + bool(result.answer) + 2 * bool(result.change) + bool(result.building)
    figure, frames, stretched = _layout(result.grid.width / result.grid.height, count)
    mean, std = frames[:2]
    note = " (axes not to scale)" if stretched else ""
    _draw_layer(mean, result, result.mean, "viridis", "Mean" + note)
    _draw_layer(std, result, result.std, "Oranges", "Uncertainty (1 s.d.)")
    if (answer := result.answer) and result.exceedance is not None:
        title = f"Chance of being {answer.side} {answer.threshold:.10g}"
        _draw_layer(frames[2], result, result.exceedance, "Purples", title)
        _draw_contour([mean, frames[2]], result.grid, result.exceedance)
    if change := result.change:
        first, second = frames[2 + bool(result.answer) :][:2]
        _draw_layer(first, result, change.difference, "RdBu_r", "Change since the baseline")
        _draw_layer(second, result, change.std, "Oranges", "Uncertainty of the change (1 s.d.)")
        _draw_contour([first], result.grid, np.sign(change.labels) * 1.0, "changed", "black")
    if result.building:
        _frame(frames[-1], result, "Floor")
        _draw_building(frames, result.building)
        _draw_track(frames[-1], result.track, labelled=False)
    _draw_track(std, result.track)
    _draw_predictions(mean, std, result)
    figure.legend(loc="lower center", ncol=8, frameon=False, fontsize=9, borderaxespad=0.1)
    canvas = FigureCanvasAgg(figure)
    pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    png = io.BytesIO()
    Image.frombytes("RGBA", size, pixels).convert("RGB").save(png, "PNG", compress_level=3)
    return png.getvalue()


def _layout(aspect: float, count: int) -> tuple[Figure, list[Axes], bool]:
    """The frames, and whether they stretch the map. A layout engine would draw everything twice."""
    columns = 1 if aspect > _STACKED else 2
    rows = math.ceil(count / columns)
    room = _WIDTH / columns - _LEFT - _RIGHT
    width = min(room, _TALLEST * aspect)
    height = width / aspect
    stretched = min(width, height) < _THINNEST
    width, height = max(width, _THINNEST), max(height, _THINNEST)
    pitch = _BELOW + height + _ABOVE
    size = (_WIDTH, rows * pitch + _LEGEND)
    figure = Figure(figsize=size, dpi=_DPI, facecolor="white")
    frames = []
    for row, column in (divmod(index, columns) for index in range(count)):
        left = column * _WIDTH / columns + _LEFT + (room - width) / 2
        bottom = _LEGEND + (rows - 1 - row) * pitch + _BELOW
        box = (left / size[0], bottom / size[1], width / size[0], height / size[1])
        frames.append(figure.add_axes(box))
    return figure, frames, stretched


def _frame(axes: Axes, result: FitResult, title: str) -> None:
    grid, (left, bottom) = result.grid, result.grid.origin
    right, top = left + grid.width * grid.resolution, bottom + grid.height * grid.resolution
    axes.set(xlim=(left, right), ylim=(bottom, top), facecolor="#eeeeee")
    axes.set_title(title, fontsize=11, y=1)
    east_north = result.datum is not None and result.datum.yaw == 0
    axes.set_xlabel("x (m east)" if east_north else "x (m)", fontsize=9)
    axes.set_ylabel("y (m north)" if east_north else "y (m)", fontsize=9)
    axes.xaxis.set_major_locator(_ticks(axes.bbox.width / _DPI / 0.6))
    axes.yaxis.set_major_locator(_rungs(axes))
    axes.ticklabel_format(style="plain", useOffset=False, useMathText=False)
    axes.tick_params(labelsize=8)


def _draw_layer(axes: Axes, result: FitResult, values: Floats, colours: str, title: str) -> None:
    figure, box = axes.figure, axes.get_position()
    _frame(axes, result, title)
    low, high = (0.0, 1.0) if values is result.exceedance else value_range(values)
    if result.change and values is result.change.difference:
        low, high = min(low, -high), max(high, -low)
    logarithmic = result.log_scale and 0 < 100 * low < high
    if values is result.std and not logarithmic:
        low, high = 0.0, high or 1.0
    elif high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) * 0.01 or 1.0), high + (abs(high) * 0.01 or 1.0)
    image = axes.imshow(
        values,
        colours,
        (LogNorm if logarithmic else Normalize)(low, high),
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=(*axes.get_xlim(), *axes.get_ylim()),
    )
    bar = figure.add_axes((box.x1 + 0.01, box.y0, 0.014, box.height))
    figure.colorbar(
        image,
        cax=bar,
        ticks=LogLocator() if logarithmic else _rungs(axes),
        format=FuncFormatter(lambda value, _: figures(value, 0 if logarithmic else high - low)),
    )
    bar.tick_params(labelsize=8)
    bar.minorticks_off()


def _ticks(most: float) -> MaxNLocator:
    return MaxNLocator(max(1, int(most)), steps=[1, 2, 5, 10], min_n_ticks=1 if most < 2 else 2)


def _rungs(axes: Axes) -> MaxNLocator:
    return _ticks(max(4, axes.bbox.height / _DPI / 0.4))


def _draw_contour(
    frames: list[Axes],
    grid: MapGrid,
    chance: Floats,
    label: str = "contour",
    colour: str = _CONTOUR,
) -> None:
    """Where the chance is a half. Unlike the polygons, it does not also trace the walls."""
    low, high = value_range(chance)
    if low < 0.5 < high and min(chance.shape) > 1:
        for axes in frames:
            axes.contour(grid.xs, grid.ys, chance, [0.5], colors=colour, linewidths=1.2)
        frames[0].plot([], [], color=colour, linewidth=1.2, label=label)


def _draw_building(frames: list[Axes], building: Building) -> None:
    """The walls on every frame, and on the last what was seen of the floor."""
    grid, plan, amber = building.obstacles, frames[-1], "#ffc966"
    _draw_cells(plan, grid, is_free(grid.cells), "white")
    _draw_cells(plan, building.unseen.cells, is_free(building.unseen.cells.cells), amber)
    for axes in frames:
        _draw_cells(axes, grid, grid.cells == INSCRIBED, "#bbbbbb")
        _draw_cells(axes, grid, grid.cells == LETHAL, "black")
    plan.plot([], [], color="black", label="walls")
    if building.unseen.area:
        plan.plot([], [], "s", color=amber, ms=8, label="unseen floor")
    if len(openings := building.openings):
        plan.plot(*openings.T, "^", mfc="#00a0e0", mec="white", mew=0.6, ms=7, label="openings")


def _draw_cells(axes: Axes, grid: Obstacles, mask: Bools, colour: str) -> None:
    """Colour those of the grid's cells that are in the mask."""
    step = math.ceil(max(mask.shape) / _WALL_PIXELS)
    pixels, (x, y, yaw) = pooled(mask, step), grid.origin
    placement = Affine2D().scale(step * grid.resolution).rotate(yaw).translate(x, y)
    axes.imshow(
        np.where(pixels, 1.0, np.nan),
        ListedColormap([colour]),
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=(0, pixels.shape[1], 0, pixels.shape[0]),
        transform=placement + axes.transData,
    )


def _draw_track(axes: Axes, track: Floats, *, labelled: bool = True) -> None:
    """A line where the positions follow one another, and dots for samples taken here and there."""
    if not len(track):
        return
    steps = np.hypot(*np.diff(track, axis=0).T)
    usual = np.median(steps[steps > 0]) if steps.any() else math.inf
    driven = usual < np.ptp(track, axis=0).max() / 50
    if driven:
        track = np.insert(track, 1 + np.flatnonzero(steps > _JUMP * usual), np.nan, axis=0)
    style, size, label = (".-", 0.8, "track") if driven else (".", 3, "readings")
    label = label if labelled else ""
    axes.plot(*track.T, style, color="navy", linewidth=0.6, markersize=size, label=label)


def _draw_predictions(mean: Axes, std: Axes, result: FitResult) -> None:
    if result.asked is not None and len(points := result.asked.points):
        size = 5 if len(points) <= 200 else 2
        shown = points[:: math.ceil(len(points) / 2000)]
        mean.plot(*shown.T, "D", mfc="white", mec="black", mew=0.6, ms=size, label="asked places")
    if len(result.anomalies):
        x, y, _ = result.anomalies.T
        mean.plot(x, y, "X", mfc="magenta", mec="white", mew=0.6, ms=8, label="anomalies")
    label = "minimum" if result.minimize else "peak"
    (star,) = mean.plot(*result.peak.point, "*", mfc="red", mec="white", ms=15, label=label)
    star.set_clip_on(not mean.viewLim.padded(result.grid.resolution).contains(*result.peak.point))
    if math.isfinite(radius := result.peak.radius):
        circle = Circle(tuple(result.peak.point), radius, fill=False, color="white", linestyle="--")
        circle.set(linewidth=0.9, label=f"{label}, at 95%", path_effects=[_OUTLINED])
        mean.add_patch(circle)
    if result.suggested is not None and len(points := result.suggested.points):
        numbered = len(points) <= _MOST_NUMBERED
        std.plot(
            *points.T,
            "o--",
            color="#00695c",
            mfc="white",
            linewidth=0.9,
            ms=12 if numbered else 4,
            clip_on=False,
            zorder=3,
            label="measure next",
        )
        for order, (x, y) in enumerate(points if numbered else (), start=1):
            std.text(x, y, str(order), ha="center", va="center_baseline", fontsize=7, zorder=4)
