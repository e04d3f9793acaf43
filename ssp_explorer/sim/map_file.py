"""The walls of a simulated world, or a planner's obstacles, from a map_server map."""

from __future__ import annotations

from pathlib import Path

from ssp_explorer.formats.map_server import read_occupancy
from ssp_explorer.planning import Obstacles


def read_map(path: str | Path) -> Obstacles:
    """The obstacles in the grid that map_server would publish for the YAML file at `path`.

    Raises a `ValueError` that names the file and says what is wrong with it.
    """
    path = Path(path).expanduser()
    try:
        cells, resolution, origin = read_occupancy(path)
        return Obstacles(cells, resolution, origin=origin)
    except ValueError as error:
        raise ValueError(f"cannot use '{path}' as a map: {error}") from None
