"""One layer of a map as a GeoTIFF, written with Pillow, so that it needs no GDAL.

The CRS is the datum's own azimuthal equidistant projection, so no cell is resampled.
"""

from __future__ import annotations

import math
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
from PIL import Image, TiffTags
from PIL.TiffImagePlugin import SOFTWARE, ImageFileDirectory_v2

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.geometry.grid import MapGrid

WRITER = "ssp_explorer"
LOCAL_CRS, EARTH_CRS = "Local frame", "WGS 84 / local azimuthal equidistant"
PIXEL_SCALE, TIE_POINT, TRANSFORMATION = 33550, 33922, 34264
_KEYS, _DOUBLES, TEXTS = 34735, 34736, 34737
_GDAL_METADATA, GDAL_NODATA = 42112, 42113
_USER_DEFINED = 32767

Tags = dict[int, tuple[int, object]]  # the type and the value of each


def write_geotiff(
    values: Floats, grid: MapGrid, datum: Datum | None, path: Path, *, name: str, units: str
) -> None:
    """Write `values[row=y, col=x]` as one band of 32-bit floats, with NaN for no data."""
    tags: Tags = {
        SOFTWARE: (TiffTags.ASCII, WRITER),
        **_placement(grid, 0.0 if datum is None else datum.yaw),
        **_crs(datum),
        _GDAL_METADATA: (TiffTags.ASCII, _band_labels(name, units)),
        GDAL_NODATA: (TiffTags.ASCII, "nan"),
    }
    directory = ImageFileDirectory_v2()
    for tag, (kind, value) in tags.items():
        directory.tagtype[tag] = kind
        directory[tag] = value
    Image.fromarray(values[::-1].astype(np.float32)).save(path, "TIFF", tiffinfo=directory)


def _placement(grid: MapGrid, yaw: float) -> Tags:
    """From columns and rows, counted from the upper-left corner, to metres east and north."""
    size = float(grid.resolution)
    turn = complex(math.cos(yaw), math.sin(yaw))
    corner = complex(grid.origin[0], grid.origin[1] + grid.height * size) * turn
    if yaw == 0:  # more programs read this form
        return {
            PIXEL_SCALE: (TiffTags.DOUBLE, (size, size, 0.0)),
            TIE_POINT: (TiffTags.DOUBLE, (0.0, 0.0, 0.0, corner.real, corner.imag, 0.0)),
        }
    matrix = np.diag([0.0, 0.0, 0.0, 1.0])
    steps = np.array([size * turn, -1j * size * turn, 0, corner])
    matrix[:2] = steps.real, steps.imag
    return {TRANSFORMATION: (TiffTags.DOUBLE, tuple(matrix.ravel().tolist()))}


def _crs(datum: Datum | None) -> Tags:
    keys: dict[int, int | float | str] = {
        1024: _USER_DEFINED,  # GTModelType
        1025: 1,  # GTRasterType: a pixel is an area
        1026: LOCAL_CRS,  # GTCitation
        3076: 9001,  # ProjLinearUnits: metres
    }
    if datum is not None:
        keys |= {
            1024: 1,  # projected
            1026: EARTH_CRS,
            2048: 4326,  # GeodeticCRS: WGS 84
            2054: 9102,  # GeogAngularUnits: degrees
            3072: _USER_DEFINED,  # ProjectedCRS
            3073: EARTH_CRS,  # ProjectedCitation
            3074: _USER_DEFINED,  # Projection
            3075: 12,  # ProjMethod: azimuthal equidistant
            3082: 0.0,  # ProjFalseEasting
            3083: 0.0,  # ProjFalseNorthing
            3088: float(datum.longitude),  # ProjCenterLong
            3089: float(datum.latitude),  # ProjCenterLat
        }
    entries = [1, 1, 0, len(keys)]
    doubles: list[float] = []
    texts = ""
    for key, value in sorted(keys.items()):
        if isinstance(value, str):
            entries += [key, TEXTS, len(value) + 1, len(texts)]
            texts += value + "|"
        elif isinstance(value, float):
            entries += [key, _DOUBLES, 1, len(doubles)]
            doubles.append(value)
        else:
            entries += [key, 0, 1, value]
    tags: Tags = {_KEYS: (TiffTags.SHORT, tuple(entries)), TEXTS: (TiffTags.ASCII, texts)}
    if doubles:
        tags[_DOUBLES] = (TiffTags.DOUBLE, tuple(doubles))
    return tags


def _band_labels(name: str, units: str) -> str:
    items = "".join(
        # GDAL unescapes twice.
        f'<Item name="{role.upper()}" sample="0" role="{role}">{escape(escape(text))}</Item>'
        for role, text in (("description", name), ("unittype", units))
        if text
    )
    return f"<GDALMetadata>{items}</GDALMetadata>".encode("ascii", "xmlcharrefreplace").decode()
