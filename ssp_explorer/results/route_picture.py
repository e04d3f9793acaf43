"""The picture of a planned route. No text of the user's is drawn."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ssp_explorer.planning import routes
from ssp_explorer.results.route import PlannedRoute

_ROUTE = "#0b5cad"
_ARROWS = 24


def save_picture(route: PlannedRoute, title: str, path: Path) -> None:
    """Draw the area, the zones, the earlier readings and the route."""
    figure = Figure(figsize=(8, 7), dpi=130, facecolor="white")
    FigureCanvasAgg(figure)
    axes = figure.add_axes((0.1, 0.16, 0.86, 0.78))
    area, points = route.workspace.area, route.outing.points
    if area.parts:
        axes.fill(*area.vertices.T, fill=False, edgecolor="grey", ls=":", label="May be crossed")
    for k, part in enumerate(area.parts or [area]):
        axes.fill(*part.vertices.T, fc="#e6f2e0", ec="#4a7c3a", label=None if k else "Area")
    if zones := [zone.vertices for zone in route.workspace.zones]:
        barred = PolyCollection(zones, facecolor="#fde3e3", edgecolor="#c0392b", hatch="///")
        axes.add_collection(barred, autolim=False)
        axes.fill([], [], fc="#fde3e3", ec="#c0392b", hatch="///", label="Keep out")
    if len(route.earlier):
        axes.plot(*route.earlier.T, ".", color="grey", ms=2, label="Earlier readings")
    axes.plot(*points.T, ".-", color=_ROUTE, lw=1.2, ms=4, label="Route")
    posts = (np.arange(_ARROWS) + 0.5) * route.metres / _ARROWS
    for (x, y), heading in zip(routes.points_at(points, posts), routes.headings_at(points, posts)):
        axes.plot(x, y, marker=(3, 0, np.degrees(heading) - 90), color=_ROUTE, ms=7)
    if route.outing.sites.any():
        axes.plot(*points[route.outing.sites].T, "o", color="#e67e22", ms=6, label="Samples")
    axes.plot(*points[-1], "s", color="black", ms=9, label="End")
    axes.plot(*points[0], "o", color="#2ecc71", ms=7, label="Start")
    origin = "of {:.6f}, {:.6f}".format(*route.datum[:2])
    turned = route.datum.yaw != 0
    axes.set_xlabel("x (m)" if turned else f"x (m east {origin})")
    axes.set_ylabel("y (m)" if turned else "y (m north)")
    axes.set_title(title)
    axes.set_aspect("equal", "datalim")
    figure.legend(loc="lower center", ncol=4, frameon=False, fontsize=9)
    figure.savefig(path, format="png")
