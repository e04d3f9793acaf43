"""Reads a field's raster from a file. Each `ValueError` here says what is wrong with the file."""

from __future__ import annotations

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ssp_explorer.formats.geotiff import MOST_CELLS, TOO_LARGE, read_geotiff

_PLAIN, _FITTED = ["values", "cell_size"], ["mean", "resolution", "origin"]
_MOST_BYTES = 8 * MOST_CELLS + 1000  # of one array, with its header


def read_field(path: Path) -> tuple[ArrayLike, ArrayLike, ArrayLike]:
    """The values[row=y, col=x], the metres to a cell, and the lower-left corner."""
    try:
        if path.is_dir():
            path = path / "map.npz"
            if not path.exists():
                raise ValueError("it is a folder with no map.npz")
        with path.open("rb") as file:
            is_tiff = file.read(2) in (b"II", b"MM")
        if is_tiff or path.suffix.lower() in (".tif", ".tiff"):
            return (*read_geotiff(path), (0.0, 0.0))
        arrays = read_arrays(path, _PLAIN, _FITTED)
    except OSError as error:
        raise ValueError(error.strerror or str(error)) from None
    values, cell_size, *_ = arrays.values()
    return values, cell_size, arrays.get("origin", (0.0, 0.0))


def read_arrays(path: Path, *choices: Sequence[str]) -> dict[str, NDArray[Any]]:
    """The arrays of an .npz file that are named by the first of `choices` that it holds."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            names = next((names for names in choices if set(names) <= set(archive.files)), None)
            if names is None:
                expected = " or ".join(map(str, choices))
                raise ValueError(f"expected the arrays {expected}, found {archive.files}")
            entries = zipfile.ZipFile(file).infolist()
            if any(e.file_size > _MOST_BYTES for e in entries if Path(e.filename).stem in names):
                raise ValueError(TOO_LARGE)
            arrays = {name: np.asarray(archive[name]) for name in names}
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise ValueError("it is not an .npz file or a GeoTIFF, or it is damaged") from None
    if any(array.size > MOST_CELLS for array in arrays.values()):
        raise ValueError(TOO_LARGE)
    return arrays
