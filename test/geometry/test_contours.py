"""Polygons from samples, and those polygons as GeoJSON."""

import json

import numpy as np
import pytest
from shapely.geometry import MultiPolygon, Point, box, shape

from ssp_explorer.geometry.area_files import read_geo_area
from ssp_explorer.geometry.contours import positive_ground
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.geometry.geojson import write_polygons

RING = MultiPolygon([box(-50, -40, 50, 40).difference(box(10, -10, 30, 10))])


@pytest.mark.parametrize("seed", range(4))
def test_the_polygons_of_noise_hold_exactly_its_positive_samples(seed):
    values = np.random.default_rng(seed).normal(0.3 * (seed - 1), size=(14, 19)).round(1)
    xs, ys = 5e5 + 2.0 * np.arange(19), 5e6 + 0.5 * np.arange(14)
    ground = positive_ground(xs, ys, values)
    assert ground.is_valid
    assert [[ground.contains(Point(x, y)) for x in xs] for y in ys] == (values > 0).tolist()


def test_an_island_in_a_lake_has_its_true_area():
    xs = ys = np.linspace(-4, 4, 161)
    radii = np.hypot(xs, ys[:, None])
    ground = positive_ground(xs, ys, (1 - radii) * (2 - radii) * (3 - radii))
    assert sorted(len(part.interiors) for part in ground.geoms) == [0, 1]
    assert ground.area == pytest.approx(6 * np.pi, rel=1e-3)
    assert positive_ground(xs, ys, -1 - radii).is_empty


@pytest.mark.parametrize(("longitude", "parts"), [(151.2, 1), (180.0, 2), (-179.9999, 2)])
def test_degrees_follow_the_right_hand_rule_and_are_cut_at_the_antimeridian(
    tmp_path, longitude, parts
):
    datum, path = Datum(-33.9, longitude, 0.1), tmp_path / "contour.geojson"
    write_polygons(RING, datum, path, {})
    document = json.loads(path.read_text())
    (feature,) = document["features"]
    found = shape(feature["geometry"])
    patches = list(getattr(found, "geoms", [found]))
    assert "crs" not in document and found.is_valid and len(patches) == parts
    metres = 0.0
    for patch in patches:
        assert patch.exterior.is_ccw and not any(hole.is_ccw for hole in patch.interiors)
        assert -180 <= patch.bounds[0] < patch.bounds[2] <= 180
        rings = [np.array(ring.coords)[:, ::-1] for ring in (patch.exterior, *patch.interiors)]
        metres += shape({"type": "Polygon", "coordinates": [*map(datum.to_metres, rings)]}).area
    assert metres == pytest.approx(feature["properties"]["area_m2"], rel=1e-4)


def test_metres_are_never_taken_for_degrees(tmp_path):
    write_polygons(RING, None, path := tmp_path / "contour.geojson", {})
    document = json.loads(path.read_text())
    assert document["coordinate_units"] == "metres"
    assert shape(document["features"][0]["geometry"]).equals(RING)
    with pytest.raises(ValueError, match="Local frame"):
        read_geo_area(str(path))
