"""The coordinates in a table's rows, as metres or as latitudes and longitudes."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from ssp_explorer.arrays import Floats
from ssp_explorer.formats.table.columns import Axes
from ssp_explorer.formats.table.dialect import Dialect
from ssp_explorer.formats.table.rows import Converter, RowReader
from ssp_explorer.geometry.geodesy import on_earth

_WIDEST_IN_DEGREES = 2.0  # about the largest site


class CoordinateParser:
    """Reads (n, 2) positions block by block, with NaN for what cannot be read."""

    def __init__(self, dialect: Dialect, axes: Axes) -> None:
        self._dialect, self._axes = dialect, axes
        options = ("lat", "lon") if axes.geographic else ("x", "y")
        self._converters = [
            Converter.of_numbers(dialect, *each) for each in zip(axes.columns, options)
        ]
        self._count = self._off_earth = 0
        self._example = ""

    def __call__(self, rows: pd.DataFrame) -> Floats:
        points = np.column_stack([convert(rows) for convert in self._converters])
        points *= self._axes.scales
        self._count += len(points)
        if self._axes.geographic and (off := np.isfinite(points).all(1) & ~on_earth(points)).any():
            self._off_earth += int(off.sum())
            example = f"line {rows.index[off][0]} has {points[off][0].tolist()}"
            self._example = self._example or example
        return points

    def check(self) -> None:
        """Refuse the columns if most of their cells were not coordinates."""
        for converter in self._converters:
            converter.check()
        if 2 * self._off_earth > self._count:
            raise self._dialect.error(
                f"{self._example}, and most places are not in decimal degrees: "
                "check --lat and --lon, or use --x and --y with --metres"
            )


def refuse_hidden_degrees(path: Path, dialect: Dialect, axes: Axes, advice: str) -> None:
    """Refuse x and y that are a speck far from the origin, within the range of degrees.

    It reads on only while they are, since a robot may stand still for a long time at first.
    """
    if axes.certain:
        return
    parse, ends = CoordinateParser(dialect, axes), np.empty((0, 2))
    for rows, _ in RowReader(path, dialect, axes.columns):
        points = parse(rows)
        points = points[np.isfinite(points).all(axis=1) & points.any(axis=1)]  # 0, 0 is no fix.
        if len(points):
            stray = len(points) // 20
            ends = np.vstack([ends, np.sort(points, axis=0)[[stray, -1 - stray]]])
            extent, size = np.ptp(ends, axis=0).max(), np.abs(ends).max(axis=0)
            if extent > _WIDEST_IN_DEGREES or size.min() > 90 or size.max() > 360:
                return
    if len(ends) and size.max() > 10 * extent:
        names = " and ".join(map(dialect.label, axes.columns))
        cells = ", ".join(dialect.sample[column][-1].strip() for column in axes.columns)
        raise dialect.error(
            f"{names} look like degrees of latitude and longitude, not metres ({cells}). {advice}"
        )
