"""Reads a GeoTIFF's first band onto square cells of true metres. Our own need no rasterio."""

from __future__ import annotations

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import SOFTWARE

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.geodesy import Datum, on_earth
from ssp_explorer.results import geotiff

MOST_CELLS = 16_000_000
TOO_LARGE = f"it has more than {MOST_CELLS:,} cells; crop it or make it coarser"
_WIDEST = 2e6  # metres, over which a flat frame is true to 0.4%


def read_geotiff(path: Path) -> tuple[Floats, float]:
    """The values[row=y, col=x], with NaN for no data, and the metres to a cell.

    x runs along the raster's rows.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # what matters among them becomes an error
        values, size = _read_ours(path) or _read_any(path)
    return values[::-1], size


def _read_ours(path: Path) -> tuple[Floats, float] | None:
    """None unless we wrote the file. GIS programs keep the writer's name in what they derive."""
    try:
        with Image.open(path, formats=["TIFF"]) as image:
            tags = getattr(image, "tag_v2", {})
            if (
                tags.get(SOFTWARE) != geotiff.WRITER
                or tags.get(geotiff.GDAL_NODATA) != "nan"
                or not tags.get(geotiff.TEXTS, "").startswith(
                    (geotiff.LOCAL_CRS, geotiff.EARTH_CRS)
                )
                or math.prod(image.size) > MOST_CELLS
            ):
                return None
            if matrix := tags.get(geotiff.TRANSFORMATION):
                across, down = np.hypot(matrix[0:2], matrix[4:6])
            else:
                across, down, _ = tags[geotiff.PIXEL_SCALE]
            if not math.isclose(across, down):
                return None
            try:
                return np.asarray(image, dtype=float), float(across)
            except (OSError, TypeError):  # older numpy hides the first behind the second
                raise ValueError("it is damaged") from None
    except (OSError, KeyError, Image.DecompressionBombError):
        return None


def _read_any(path: Path) -> tuple[Floats, float]:
    try:
        import rasterio
    except ImportError:
        raise ValueError(
            "reading a GeoTIFF from another program needs rasterio: pip install '.[geotiff]'"
        ) from None
    from pyproj.exceptions import ProjError

    try:
        with rasterio.open(path.resolve(), driver="GTiff") as raster:
            if raster.width * raster.height > MOST_CELLS:
                raise ValueError(TOO_LARGE)
            if raster.transform.is_identity or raster.transform.is_degenerate:
                raise ValueError("it is a TIFF with no georeferencing, so its size is unknown")
            band = raster.read(1, masked=True, out_dtype=float).filled(np.nan)
            return _on_the_ground(band * raster.scales[0] + raster.offsets[0], raster)
    except rasterio.errors.RasterioError:
        raise ValueError("it is not a GeoTIFF, or it is damaged") from None
    except ProjError:
        raise ValueError("its CRS cannot be converted to latitude and longitude") from None


def _on_the_ground(band: Floats, raster: Any) -> tuple[Floats, float]:
    """Resample onto a flat frame around the raster's centre."""
    from rasterio import Affine, warp

    # Nine points: the corners, the middles of the edges, and the centre.
    columns, rows = np.meshgrid(*(np.linspace(0, count, 3) for count in band.shape[::-1]))
    a, b, c, d, e, f = raster.transform[:6]
    x, y = (a * columns + b * rows + c).ravel(), (d * columns + e * rows + f).ravel()
    points, source, target = _in_metres(x, y, raster)
    ground = points @ (1, 1j)
    across, down = (ground[5] - ground[3]) / raster.width, (ground[7] - ground[1]) / raster.height
    turn = across / abs(across)
    square = ground / turn
    left, top = square.real.min(), square.imag.max()
    spans = np.array([np.ptp(square.imag), np.ptp(square.real)])
    size = float(max(min(abs(across), abs(down)), math.sqrt(spans.prod() / MOST_CELLS)))
    placed = Affine.rotation(np.angle(turn, deg=True)) * Affine(size, 0, left, 0, -size, top)
    values = np.full(np.maximum(np.rint(spans / size), 1).astype(int), np.nan)
    warp.reproject(
        band,
        values,
        src_transform=raster.transform,
        src_crs=source,
        src_nodata=np.nan,
        dst_transform=placed,
        dst_crs=target,
        dst_nodata=np.nan,
        resampling=warp.Resampling.bilinear,
    )
    return values, size * (1.0 if source is not target else _metres_to_a_unit(raster))


def _in_metres(x: Floats, y: Floats, raster: Any) -> tuple[Floats, Any, Any]:
    """The points in a flat frame around the middle one, the CRS they were in, and that frame's."""
    from pyproj import Transformer

    crs = raster.crs
    if not crs or not (crs.is_geographic or crs.is_projected):
        if not crs and raster.res[0] < 0.01 and on_earth(np.column_stack([y, x])).all():
            raise ValueError("it seems to be in degrees, but names no CRS")
        plane = "EPSG:3857"  # any will do, when it is on both sides
        return np.column_stack([x, y]), plane, plane
    to_degrees = Transformer.from_crs(crs.to_wkt(), "EPSG:4326", always_xy=True)
    places = np.column_stack(to_degrees.transform(x, y)[::-1])
    too_wide = ValueError(f"it must lie on the Earth, within {_WIDEST / 1000:g} km across; crop it")
    if not np.isfinite(places).all():
        raise too_wide
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    if not on_earth(places).all():
        raise too_wide
    datum = Datum(*places[len(places) // 2].tolist())
    points = datum.to_metres(places)
    if not np.ptp(points, axis=0).max() <= _WIDEST:
        raise too_wide
    return points, crs, f"+proj=aeqd +lat_0={datum.latitude} +lon_0={datum.longitude} +datum=WGS84"


def _metres_to_a_unit(raster: Any) -> float:
    """Of a raster that is not placed on the Earth."""
    return float(raster.crs.units_factor[1]) if raster.crs else 1.0
