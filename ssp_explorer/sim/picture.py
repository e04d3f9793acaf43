"""The picture of a simulated mission."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ssp_explorer.sim.record import Record

_MAP_WIDTH = 3.1  # inches


def save_picture(record: Record, path: Path) -> None:
    """Draw the truth, the mean, the uncertainty with the route, and error against distance."""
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
        axes.set(title=title, xlabel="x (m)", ylabel="y (m)")

    x, y = np.transpose(record.route)
    uncertainty.plot(x, y, color="navy", linewidth=0.8)
    uncertainty.plot(x[0], y[0], "o", color="navy", clip_on=False)

    error.plot(record.distances, record.errors, color="navy")
    error.set(title="Map error", xlabel="distance driven (m)", ylabel="RMSE / field s.d.")
    error.set_xlim(left=0)
    error.set_ylim(bottom=0)
    error.grid(alpha=0.3)
    figure.savefig(path, dpi=90)
