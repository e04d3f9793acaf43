import json

import numpy as np
import pytest
from pyproj import Geod, Proj

from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.settings import SettingError, Settings

OUTLINE = [[-80.54, 43.47], [-80.539, 43.47], [-80.539, 43.471], [-80.54, 43.471], [-80.54, 43.47]]
HOLE = [[-80.5398, 43.4702, 300], [-80.5396, 43.4702, 300], [-80.5396, 43.4704, 300]]
POLYGON = {"type": "Polygon", "coordinates": [OUTLINE, HOLE]}
FEATURE = {"type": "Feature", "properties": None, "geometry": POLYGON}
MARKER = {"type": "Feature", "geometry": {"type": "Point", "coordinates": OUTLINE[0]}}


def read(folder, document):
    path = folder / "area.geojson"
    path.write_text(document if isinstance(document, str) else json.dumps(document), "utf-8-sig")
    return Settings(area_file=str(path)).geo_area()


@pytest.mark.parametrize("origin", [(0.1, 0.1), (43.47, -80.54), (-78, 166), (-16.8, 179.999)])
def test_metres_are_true_and_east_north_up(origin):
    longitude, latitude, _ = Geod(ellps="WGS84").fwd(origin[1], origin[0], 90, 1000)
    np.testing.assert_allclose(Datum(*origin).to_metres([latitude, longitude]), [(1e3, 0)], 0, 1e-3)
    northward = Datum(*origin, np.pi / 2)
    np.testing.assert_allclose(northward.to_metres([latitude, longitude]), [(0, -1e3)], 0, 1e-3)
    np.testing.assert_allclose(northward.to_degrees([(0, -1e3)]), [(latitude, longitude)])


def test_a_frame_in_utm_is_matched_near_the_area():
    utm, near = Proj(proj="utm", zone=32, ellps="WGS84"), Datum(60.0, 11.5)

    def in_map(places):
        return np.column_stack(utm(places[:, 1], places[:, 0])) - utm(11.45, 60.02)

    datum = near.aligned(in_map(near.probes()))
    corners = near.to_degrees([(-200, -200), (200, 200)])
    np.testing.assert_allclose(datum.to_metres(corners), in_map(corners), 0, 0.1)


@pytest.mark.parametrize(
    "points",
    [
        np.zeros((3, 2)),
        np.full((3, 2), np.nan),
        [(0, 0), (0, 100), (100, 0)],
        np.array([(0, 0), (100, 0), (0, 100)]) + (5e5, 4e6),
    ],
)
def test_a_degenerate_alignment_is_refused(points):
    with pytest.raises(ValueError):
        Datum(43.47, -80.54).aligned(points)


@pytest.mark.parametrize(
    "document",
    [
        POLYGON,
        FEATURE,
        {"type": "FeatureCollection", "features": [MARKER, FEATURE]},
        {"type": "MultiPolygon", "coordinates": [[OUTLINE, HOLE]]},
    ],
)
def test_geojson_gives_an_area_and_its_holes(tmp_path, document):
    area, (hole,) = read(tmp_path, document).in_frame(Datum(43.47, -80.54))
    np.testing.assert_allclose(area.bounds, [(0, 80.91), (0, 111.10)], 0, 0.01)
    assert area.contains(hole.vertices).all()


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ("", "is empty"),
        ("{", "GeoJSON .*line 1"),
        ("[1]", "rings of"),
        ({"type": "Polygon", "coordinates": OUTLINE}, "rings of"),
        ({**POLYGON, "type": "polygon"}, "not 'polygon'"),
        (MARKER, "the file has none"),
        ({**POLYGON, "crs": {"properties": {"name": "EPSG:4267"}}}, "EPSG:4267"),
        ({"type": "Polygon", "coordinates": [[[5e5, 4e6]] * 4]}, "degrees"),
        ({"type": "Polygon", "coordinates": [[[0, 0]] * 4]}, "enclose ground"),
        ({"type": "Polygon", "coordinates": [[OUTLINE[i] for i in (0, 2, 1, 3)]]}, "crossing"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, document, words):
    with pytest.raises(SettingError, match=f"'area_file': expected .*{words}"):
        read(tmp_path, document)


def test_a_box_may_cross_the_date_line():
    site = Settings(area_latlon=[-16.801, 179.999, -16.8, -179.999]).geo_area()
    assert site.in_frame(site.centre)[0].side == pytest.approx(153.6, abs=0.5)


@pytest.mark.parametrize(
    "bad",
    [
        {"area_latlon": [0, 0, 20, 10]},
        {"area_latlon": [1, 2, 3]},
        {"area_latlon": [43.471, -80.54, 43.47, -80.539]},
        {"area_file": "missing.geojson"},
        {"datum": [120, 40]},
        {"datum": [40, 120, 90]},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(SettingError, match=next(iter(bad))):
        Settings(**bad).geo_area()
