"""Areas from the files of ground stations, Google Earth and a GIS."""

import io
import json
import zipfile

import numpy as np
import pytest
from shapely.geometry import LineString, Point, box

from ssp_explorer.geometry.area_files import LARGEST, read_geo_area
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.workspaces import drivable_area
from ssp_explorer.settings import SettingError, Settings

HERE = Datum(-33.9, 151.2)
U = [(0, 0), (100, 0), (100, 100), (70, 100), (70, 20), (30, 20), (30, 100), (0, 100)]


def ring(*corners):
    """Latitudes and longitudes, from a box's four numbers or from corners."""
    return HERE.to_degrees(box(*corners).exterior.coords if len(corners) == 4 else corners).tolist()


def kml(*named):
    marks = "".join(
        f"<Placemark><name>{name}</name><Polygon><outerBoundaryIs><LinearRing><coordinates>"
        + " ".join(f"{east}, {north},0" for north, east in places)
        + "</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark>"
        for name, places in named
    )
    return f'<kml xmlns="http://www.opengis.net/kml/2.2"><Folder>{marks}</Folder></kml>'


def kmz(text, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        archive.writestr("files/other.kml", "<kml/>")
        archive.writestr("doc.kml", text)
    return data.getvalue()


def plan(fences=(), zones=(), surveys=(), circles=()):
    shapes = [{"inclusion": places in fences, "polygon": places} for places in (*fences, *zones)]
    rounds = [
        {"inclusion": inclusion, "circle": {"center": HERE.to_degrees(at)[0].tolist(), "radius": r}}
        for inclusion, at, r in circles
    ]
    items = [{"complexItemType": "survey", "polygon": places} for places in surveys]
    fence = {"polygons": shapes, "circles": rounds}
    return json.dumps({"fileType": "Plan", "geoFence": fence, "mission": {"items": items}})


def lines(places, form="{} {}"):
    return "#saved by Mission Planner\r\n" + "".join(form.format(*p) + "\r\n" for p in places)


@pytest.fixture
def save(tmp_path):
    def write(content, name="area"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return write


@pytest.fixture
def read(save):
    return lambda *file: read_geo_area(save(*file)).checked().in_frame(HERE)


FIELD = ring(0, 0, 100, 60)


@pytest.mark.parametrize(
    "file",
    [
        [kml(("Field", FIELD))],
        [kml(("Field", FIELD), ("Copy", FIELD)).encode("utf-16")],
        [kmz(kml(("Field", FIELD)))],
        [plan(fences=[FIELD])],
        [plan(surveys=[FIELD])],
        [plan(surveys=[ring(0, 0, 150, 60)], fences=[ring(-50, -50, 100, 100)])],
        [plan(fences=[FIELD, ring(-9, -9, 200, 200)], circles=[(True, (0, 0), 500)])],
        [lines(FIELD)],
        [lines(FIELD).replace(".", ",")],
        [lines(FIELD, "{},{}").encode("utf-8-sig")],
        [lines([ring(40, 30, 50, 50)[0], *FIELD]), "area.fen"],
    ],
    ids=range(11),
)
def test_every_format_gives_the_same_field(read, file):
    area, zones = read(*file)
    assert area.polygon.symmetric_difference(box(0, 0, 100, 60)).area < 0.01
    assert not (zones or area.parts)


def test_circles_err_on_the_safe_side(read):
    area, (zone,) = read(plan(circles=[(True, (0, 0), 50), (False, (10, 0), 5)]))
    assert 49.8 < area.polygon.exterior.distance(Point(0, 0)) < 50
    assert np.hypot(*area.vertices.T).max() < 50.001
    assert 4.999 < zone.polygon.exterior.distance(Point(10, 0)) < 5.02


def test_zones_are_drawn_inside_or_named(read):
    drawn = ("Nogorod", FIELD), ("Island", ring(9, 9, 20, 20)), ("No-go", ring(90, 50, 120, 70))
    area, zones = read(kml(*drawn))
    assert area.side**2 == pytest.approx(6000)
    assert sorted(round(zone.side**2) for zone in zones) == [121, 600]


def test_the_gap_may_be_crossed_but_not_the_bay_of_a_part(read):
    area, zones = read(kml(("U", ring(*U)), ("East", ring(150, 0, 200, 100))))
    places = [(10, 50), (170, 50), (125, 50), (50, 60)]
    assert area.surveyed(places).tolist() == [True, True, False, False]
    assert [Workspace(area, zones).contains(p) for p in places] == [True, True, True, False]


def test_the_way_between_parts_keeps_to_the_fence(read):
    area, zones = read(plan([ring(*U)], surveys=[ring(5, 60, 25, 90), ring(75, 60, 95, 90)]))
    assert area.polygon.covers(LineString([(15, 70), (15, 10), (85, 10), (85, 70)]))
    assert not Workspace(area, zones).allows((15, 70), (85, 70))[0]


def test_the_way_in_keeps_to_the_fence(read):
    workspace = Workspace(*read(plan([ring(*U)], surveys=[ring(5, 60, 25, 90)])))
    assert workspace.allows([(15, 10), (85, 70)], (15, 70)).tolist() == [True, False]


def test_there_is_a_way_round_a_zone_between_parts(save):
    parts = ring(0, 0, 40, 40), ring(80, 0, 120, 40)
    site = drivable_area(Settings(area_file=save(plan([], [ring(50, -9, 70, 50)], parts))))
    assert site.in_frame(HERE)[0].contains([(60, 52)]).all()


def test_fences_apart_are_mapped_but_not_driven(save):
    path = save(plan([ring(0, 0, 40, 40), ring(80, 0, 120, 40)]))
    assert (
        len(drivable_area(Settings(area_file=path, navigator="none")).in_frame(HERE)[0].parts) == 2
    )
    with pytest.raises(SettingError, match="area_file.*leaves no fence"):
        drivable_area(Settings(area_file=path))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: '<!DOCTYPE kml [<!ENTITY a "b">]><kml>&a;</kml>', "without a DOCTYPE"),
        (lambda: "<kml>" * 100, "nested"),
        (lambda: "<kml><a></kml>", "well-formed.*line 1"),
        (lambda: "<gpx/>", "<gpx>"),
        (lambda: kml(("", [("x", 1)])), "not '1,x,0'"),
        (lambda: kml(("keep out", FIELD)), "ground to survey"),
        (lambda: kml(*[("", FIELD)] * 501), "at most 500"),
        (lambda: kmz(" " * (LARGEST + 1)), "at most 16 MB"),
        (lambda: kmz("<kml/>")[:-30], "KMZ"),
        (lambda: b" " * (LARGEST + 1), "at most 16 MB"),
        (lambda: "[" * 100_000, "GeoJSON"),
        (lambda: plan(), "has none"),
        (lambda: plan([FIELD]).replace("true", '"false"'), "true or false"),
        (lambda: plan(circles=[(True, (0, 0), -1)]), "radius"),
        (lambda: plan([FIELD], surveys=[ring(200, 0, 300, 50)]), "within any fence"),
        (lambda: lines(FIELD) + "1 2 3", "line 7"),
        (lambda: lines(FIELD[:2]), "three corners"),
        (lambda: lines(np.fliplr(FIELD)), "latitudes within 90"),
    ],
)
def test_a_bad_file_is_explained(read, content, words):
    with pytest.raises(ValueError, match=words):
        read(content())
