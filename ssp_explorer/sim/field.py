"""The true field that a simulated sensor reads."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ssp_explorer.arrays import Bools, Floats, Grid, as_position, side_of
from ssp_explorer.sim.field_file import read_arrays, read_field

DEFAULT_FIELD = "jacksboro"
# The real cells are about 80 m wide. At this size the terrain fits a ground robot's yard.
_JACKSBORO_CELL_SIZE = 0.1  # m
_STRETCHED_CELLS = 400  # to a side, at least, so that resampling keeps a field's detail


class Field:
    """A raster of square cells, `values[row=y, col=x]`, with its lower-left corner at `origin`.

    A cell that is not finite has no value, and a sensor over it reads NaN.
    """

    def __init__(
        self,
        values: ArrayLike,
        cell_size: ArrayLike,
        *,
        name: str = "field",
        origin: ArrayLike = (0.0, 0.0),
    ) -> None:
        grid, size = np.asarray(values), np.asarray(cell_size)
        if grid.dtype.kind not in "fiu" or grid.ndim != 2 or min(grid.shape) < 2:
            raise ValueError(
                "'values' must be a 2-D array of numbers, at least 2 x 2, "
                f"got {grid.dtype} of shape {grid.shape}"
            )
        if size.dtype.kind not in "fiu" or size.size != 1 or not 0 < size.item() < math.inf:
            raise ValueError(f"'cell_size' must be one positive number of metres, got {size}")
        missing = ~np.isfinite(grid)
        if missing.all():
            raise ValueError("'values' holds no finite number")

        self.name = name
        self.origin = as_position(origin, "origin")
        self.cell_size = float(size.item())
        self.values: Floats = np.where(missing, np.nan, grid.astype(np.float64))
        self.spread = float(np.nanstd(self.values))
        self.width = grid.shape[1] * self.cell_size
        self.height = grid.shape[0] * self.cell_size
        # Gaps take their nearest value, so that interpolation does not widen them.
        nearest = ndimage.distance_transform_edt(
            missing, return_distances=False, return_indices=True
        )
        self._filled = self.values[tuple(nearest)]

    @classmethod
    def load(cls, source: str | Path = DEFAULT_FIELD) -> Field:
        """Load "jacksboro", a GeoTIFF, a fitted map, or an .npz with `values` and `cell_size`."""
        if source == DEFAULT_FIELD:
            from matplotlib import cbook  # slow to import, and only this field needs it

            sample = cbook.get_sample_data("jacksboro_fault_dem.npz", asfileobj=False)
            north_up = read_arrays(Path(str(sample)), ["elevation"])["elevation"]
            return cls(north_up[::-1], _JACKSBORO_CELL_SIZE, name=DEFAULT_FIELD)
        path = Path(source).expanduser()
        try:
            values, cell_size, origin = read_field(path)
            return cls(values, cell_size, name=path.stem or path.resolve().name, origin=origin)
        except ValueError as error:
            raise ValueError(f"cannot use '{path}' as a field: {error}") from None

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """x_min, y_min, x_max, y_max in metres, as the `area` setting takes them."""
        x, y = self.origin.tolist()
        return x, y, x + self.width, y + self.height

    @property
    def side(self) -> float:
        """The square root of the field's area, in metres."""
        return math.sqrt(self.width * self.height)

    def stretched(self, bounds: Floats) -> Field:
        """This field, pulled along each axis until it covers the (2, 2) bounds."""
        size = side_of(bounds) / max(math.sqrt(self.values.size), _STRETCHED_CELLS)
        counts = np.maximum(np.ceil(np.diff(bounds)[:, 0] / size), 2).astype(int)
        shares = Grid(*((np.arange(count) + 0.5) / count for count in counts)).points
        values = self.sample(self.origin + shares * (self.width, self.height))
        return Field(values.reshape(counts[::-1]), size, name=self.name, origin=bounds[:, 0])

    def contains(self, points: ArrayLike) -> Bools:
        """Whether each of `points` (..., 2) is on the field, give or take rounding."""
        half = np.array([self.width, self.height]) / 2
        offsets = np.abs(np.asarray(points) - self.origin - half)
        return np.asarray(np.all(offsets <= half * (1 + 1e-6), axis=-1))

    def sample(self, points: ArrayLike) -> Floats:
        """Bilinear values (n,) at `points` (n, 2); NaN off the field and over its gaps."""
        cells = (np.asarray(points, dtype=float) - self.origin)[:, ::-1].T / self.cell_size - 0.5
        smooth = ndimage.map_coordinates(self._filled, cells, order=1, mode="nearest")
        own_cell = ndimage.map_coordinates(self.values, cells, order=0, mode="nearest")
        return np.where(self.contains(points) & np.isfinite(own_cell), smooth, np.nan)
