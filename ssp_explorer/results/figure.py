"""The report's picture. No text of the user's is drawn, so fonts and `$` cannot garble it."""

from __future__ import annotations

import io
import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator
from PIL import Image

from ssp_explorer.arrays import Floats
from ssp_explorer.formats.map_server import value_range
from ssp_explorer.results.fit_result import FitResult
from ssp_explorer.results.numbers import figures

_WIDTH, _DPI = 10.0, 130  # inches
_LEFT, _RIGHT, _BELOW, _ABOVE, _LEGEND = 1.0, 0.85, 0.5, 0.32, 0.35  # inches around a map
_TALLEST, _THINNEST = 4.2, 0.8  # inches of map
_STACKED = 2.5  # width over height, from which one map goes above the other
_MOST_NUMBERED = 30
_JUMP = 10  # times the usual step: not driven, or not recorded


def draw(result: FitResult) -> bytes:
    """A PNG of the mean with the places of note, and of the uncertainty with the routes."""
    figure, (mean, std), stretched = _layout(result.grid.width / result.grid.height)
    note = " (axes not to scale)" if stretched else ""
    _draw_layer(mean, result, result.mean, "viridis", "Mean" + note)
    _draw_layer(std, result, result.std, "Oranges", "Uncertainty (1 s.d.)")
    _draw_track(std, result.track)
    _draw_predictions(mean, std, result)
    figure.legend(loc="lower center", ncol=5, frameon=False, fontsize=9, borderaxespad=0.1)
    canvas = FigureCanvasAgg(figure)
    pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    png = io.BytesIO()
    Image.frombytes("RGBA", size, pixels).convert("RGB").save(png, "PNG", compress_level=3)
    return png.getvalue()


def _layout(aspect: float) -> tuple[Figure, list[Axes], bool]:
    """Two frames, and whether they stretch the map. A layout engine would draw everything twice."""
    rows, columns = (2, 1) if aspect > _STACKED else (1, 2)
    room = _WIDTH / columns - _LEFT - _RIGHT
    width = min(room, _TALLEST * aspect)
    height = width / aspect
    stretched = min(width, height) < _THINNEST
    width, height = max(width, _THINNEST), max(height, _THINNEST)
    pitch = _BELOW + height + _ABOVE
    size = (_WIDTH, rows * pitch + _LEGEND)
    figure = Figure(figsize=size, dpi=_DPI, facecolor="white")
    frames = []
    for row, column in np.ndindex(rows, columns):
        left = column * _WIDTH / columns + _LEFT + (room - width) / 2
        bottom = _LEGEND + (rows - 1 - row) * pitch + _BELOW
        box = (left / size[0], bottom / size[1], width / size[0], height / size[1])
        frames.append(figure.add_axes(box))
    return figure, frames, stretched


def _draw_layer(axes: Axes, result: FitResult, values: Floats, colours: str, title: str) -> None:
    grid, figure, box = result.grid, axes.figure, axes.get_position()
    left, bottom = grid.origin
    right, top = left + grid.width * grid.resolution, bottom + grid.height * grid.resolution
    low, high = value_range(values)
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
        extent=(left, right, bottom, top),
    )
    axes.set(xlim=(left, right), ylim=(bottom, top), facecolor="#eeeeee")
    axes.set_title(title, fontsize=11, y=1)
    east_north = result.datum is not None and result.datum.yaw == 0
    axes.set_xlabel("x (m east)" if east_north else "x (m)", fontsize=9)
    axes.set_ylabel("y (m north)" if east_north else "y (m)", fontsize=9)
    inches = np.array(axes.bbox.size) / _DPI
    rungs = max(4, inches[1] / 0.4)
    axes.xaxis.set_major_locator(_ticks(inches[0] / 0.6))
    axes.yaxis.set_major_locator(_ticks(rungs))
    axes.ticklabel_format(style="plain", useOffset=False, useMathText=False)
    axes.tick_params(labelsize=8)
    bar = figure.add_axes((box.x1 + 0.01, box.y0, 0.014, box.height))
    figure.colorbar(
        image,
        cax=bar,
        ticks=LogLocator() if logarithmic else _ticks(rungs),
        format=FuncFormatter(lambda value, _: figures(value, 0 if logarithmic else high - low)),
    )
    bar.tick_params(labelsize=8)
    bar.minorticks_off()


def _ticks(most: float) -> MaxNLocator:
    return MaxNLocator(max(1, int(most)), steps=[1, 2, 5, 10], min_n_ticks=1 if most < 2 else 2)


def _draw_track(axes: Axes, track: Floats) -> None:
    """A line where the positions follow one another, and dots for samples taken here and there."""
    if not len(track):
        return
    steps = np.hypot(*np.diff(track, axis=0).T)
    usual = np.median(steps[steps > 0]) if steps.any() else math.inf
    driven = usual < np.ptp(track, axis=0).max() / 50
    if driven:
        track = np.insert(track, 1 + np.flatnonzero(steps > _JUMP * usual), np.nan, axis=0)
    style, size, label = (".-", 0.8, "track") if driven else (".", 3, "readings")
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
