"""Writes the generated files in gazebo/: the map, from the world's walls, and the field's table."""

from __future__ import annotations

import itertools
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import yaml
from PIL import Image

from ssp_explorer.arrays import Floats
from ssp_explorer.planning.obstacles import Layout

ASSETS = Path(__file__).absolute().parents[1] / "gazebo"
_PIXEL = 0.05  # m
_FIELD_STEP = 0.5  # m
_FIELD_HEIGHTS = (0, 1)  # m; Gazebo gives no reading outside the table's volume
# x, y and width in metres, and degrees above the room's 20
_SPOTS = ((9.5, 6.0, 1.5, 9.0), (2.0, 5.5, 1.2, 5.0), (7.0, 1.5, 1.6, -4.0))


def temperature(x: Floats, y: Floats) -> Floats:
    """The true field: two heaters and a draught."""
    bumps = [
        rise * np.exp(-((x - at_x) ** 2 + (y - at_y) ** 2) / (2 * width**2))
        for at_x, at_y, width, rise in _SPOTS
    ]
    return np.asarray(20 + np.sum(bumps, axis=0))


def write_assets(folder: Path) -> None:
    """Write map.png, map.yaml and field.csv, each over the box that bounds the walls."""
    walls = _read_walls()
    signs = np.array(list(itertools.product((-1, 1), repeat=2)))
    corners = np.vstack([frame.to_world(signs * half) for frame, half in walls])
    low, high = corners.min(axis=0).round(6), corners.max(axis=0).round(6)
    _write_map(folder, walls, low, high)
    _write_field(folder, low, high)


def _read_walls() -> list[tuple[Layout, Floats]]:
    """Each box's own frame, and half its length and width."""
    walls = []
    for link in ElementTree.parse(ASSETS / "world.sdf").iterfind(".//model[@name='walls']/link"):
        x, y, *_, yaw = map(float, link.findtext("pose", "").split())
        size = np.array(link.findtext("collision/geometry/box/size", "").split(), dtype=float)
        walls.append((Layout((x, y), yaw, 1.0), size[:2] / 2))
    return walls


def _write_map(folder: Path, walls: list[tuple[Layout, Floats]], low: Floats, high: Floats) -> None:
    xs, ys = (np.arange(start + _PIXEL / 2, end, _PIXEL) for start, end in zip(low, high))
    centres = np.stack(np.meshgrid(xs, ys), axis=-1)
    inside = [(np.abs(frame.to_cells(centres)) <= half).all(axis=-1) for frame, half in walls]
    greys = np.where(np.any(inside, axis=0), 0, 255).astype(np.uint8)
    Image.fromarray(greys[::-1]).save(folder / "map.png")
    keys = {
        "image": "map.png",
        "resolution": _PIXEL,
        "origin": [*low.tolist(), 0.0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,
    }
    text = yaml.safe_dump(keys, default_flow_style=None, sort_keys=False)
    (folder / "map.yaml").write_text(f"# Written by tools/gazebo_assets.py.\n{text}")


def _write_field(folder: Path, low: Floats, high: Floats) -> None:
    first, last = np.floor(low / _FIELD_STEP), np.ceil(high / _FIELD_STEP)
    xs, ys = (_FIELD_STEP * np.arange(start, end + 1) for start, end in zip(first, last))
    rows = [
        f"0,{x:g},{y:g},{z},{temperature(x, y):.2f}\n"
        for x, y, z in itertools.product(xs, ys, _FIELD_HEIGHTS)
    ]
    (folder / "field.csv").write_text("t,x,y,z,temperature\n" + "".join(rows))


if __name__ == "__main__":
    write_assets(ASSETS)
