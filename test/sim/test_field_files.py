"""GeoTIFFs and fitted maps as the simulator's field."""

import numpy as np
import pytest
import rasterio
from made_results import hill
from pyproj import Geod, Transformer

from ssp_explorer.formats import geotiff
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.results import export
from ssp_explorer.sim import Field, field_file


@pytest.fixture
def fitted(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "write_report", lambda *_: None)
    result = hill(datum=Datum(-33.9, 151.2, 0.6))
    export.export(result, tmp_path)
    return result


@pytest.fixture
def write(tmp_path):
    def write(values, crs, transform, scale=1.0, **options):
        height, width = values.shape
        path, placed = tmp_path / "field.tif", rasterio.Affine(*transform)
        with rasterio.open(
            path, "w", "GTiff", width, height, 1, crs, placed, values.dtype, **options
        ) as raster:
            raster.write(values, 1)
            raster.scales = [scale]
        return path

    return write


def summit(field):
    row, column = np.unravel_index(np.nanargmax(field.values), field.values.shape)
    return (np.array([column, row]) + 0.5) * field.cell_size


@pytest.mark.parametrize("name", ["", "map.npz", "mean.tif"])
def test_our_results_load(fitted, tmp_path, name):
    field = Field.load(tmp_path / name)
    np.testing.assert_allclose(field.values, fitted.mean, rtol=1e-7)
    assert field.cell_size == pytest.approx(2)
    assert tuple(field.origin) == ((0, 0) if name == "mean.tif" else fitted.grid.origin)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("datum", [None, Datum(52.0, 4.4), Datum(-33.9, 151.2, 0.6)])
@pytest.mark.parametrize("origin", [(0.0, -30.0), (700.0, 20.0)])
def test_a_geotiff_of_ours_comes_back_cell_for_cell(tmp_path, datum, origin):
    result, path = hill(origin=origin, resolution=1.0), tmp_path / "mean.tif"
    geotiff.write_geotiff(result.mean, result.grid, datum, path, name="", units="")
    values, size = geotiff.read_geotiff(path)
    np.testing.assert_array_equal(values, result.mean.astype(np.float32))
    assert size == pytest.approx(1)


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", (1e-4, 0, 10.7, 0, -1e-4, 60.0)),
        ("EPSG:4326", (1e-4, 0, 179.997, 0, -1e-4, -17.0)),  # across the antimeridian
        ("EPSG:3857", (10, 0, 1.2e6, 0, -10, 8.4e6)),  # whose metres are half a metre here
        ("EPSG:32756", (5, 0, 334e3, 0, -5, 6.25e6)),
        ("EPSG:32756", (4, 3, 334e3, 3, -4, 6.25e6)),  # rotated
        ("EPSG:2263", (10, 0, 1e6, 0, -10, 2e5)),  # feet
    ],
)
def test_any_crs_becomes_true_metres(write, crs, transform):
    rows, columns = np.indices((40, 60))
    path = write(-np.hypot(rows - 10, columns - 45), crs, transform, compress="deflate")
    pixels = np.array([(0, 20, 1), (60, 20, 1), (30, 0, 1), (30, 40, 1)])
    to_degrees = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    lon, lat = to_degrees.transform(*(np.reshape(transform, (2, 3)) @ pixels.T))
    size = Geod(ellps="WGS84").inv(lon[::2], lat[::2], lon[1::2], lat[1::2])[2]
    field = Field.load(path)
    np.testing.assert_allclose((field.width, field.height), size, atol=field.cell_size / 2)
    np.testing.assert_allclose(summit(field), size * (45.5 / 60, 29.5 / 40), atol=field.cell_size)
    assert np.isfinite(field.values).all()


@pytest.mark.parametrize(
    ("crs", "metres"),
    [("EPSG:32632", 2), (None, 2), ('LOCAL_CS["site",UNIT["foot",0.3048]]', 0.6096)],
)
@pytest.mark.parametrize("north_up", [True, False])
def test_nodata_scale_and_row_order_are_honoured(write, crs, metres, north_up):
    values = np.arange(20, dtype=np.int16).reshape(4, 5)
    values[1, 2] = -9999
    transform = (2, 0, 5e5, 0, -2 if north_up else 2, 5e6)
    field = Field.load(
        write(values[::-1] if north_up else values, crs, transform, 0.5, nodata=-9999)
    )
    np.testing.assert_allclose(field.values, np.where(values < 0, np.nan, values / 2), atol=1e-3)
    assert field.cell_size == pytest.approx(metres, rel=1e-3)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("crs", "transform", "cause"),
    [
        (None, (1, 0, 0, 0, 1, 0), "no georeferencing"),
        (None, (1e-4, 0, 10, 0, -1e-4, 60), "degrees, but names no CRS"),
        ("EPSG:4326", (90, 0, -180, 0, -45, 90), "2000 km"),
        ("EPSG:4326", (5, 0, 334e3, 0, -5, 6.25e6), "on the Earth"),
    ],
)
def test_a_raster_that_cannot_be_placed_says_why(write, crs, transform, cause):
    with pytest.raises(ValueError, match=f"field.tif.*{cause}"):
        Field.load(write(np.ones((4, 4)), crs, transform))


@pytest.mark.parametrize("kept_bytes", [0, 100, 2000])
def test_a_truncated_geotiff_is_called_damaged(fitted, tmp_path, kept_bytes):
    path = tmp_path / "mean.tif"
    path.write_bytes(path.read_bytes()[:kept_bytes])
    with pytest.raises(ValueError, match="mean.tif.*damaged"):
        Field.load(path)


@pytest.mark.parametrize(
    ("name", "module", "limit"),
    [
        ("map.npz", field_file, "MOST_CELLS"),
        ("map.npz", field_file, "_MOST_BYTES"),
        ("mean.tif", geotiff, "MOST_CELLS"),
    ],
)
def test_the_size_is_limited(fitted, tmp_path, monkeypatch, name, module, limit):
    monkeypatch.setattr(module, limit, 1000)
    with pytest.raises(ValueError, match="more than .* cells"):
        Field.load(tmp_path / name)


def test_a_folder_needs_a_map(tmp_path):
    with pytest.raises(ValueError, match="folder with no map.npz"):
        Field.load(tmp_path)
