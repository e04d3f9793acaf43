"""The polygons of KML (OGC 07-147r2), and of KMZ, which is KML in a zip archive."""

from __future__ import annotations

import io
import zipfile
import zlib
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.area_files.drawing import Drawn, area_of
from ssp_explorer.geometry.geo_area import GeoArea

DEEPEST, MOST_ELEMENTS = 64, 200_000


class _Refused(Exception):
    """The XML is of a kind that could take much time or memory."""


def read(data: bytes) -> GeoArea:
    """The area in a document. Links to other documents are never followed."""
    root = _parsed(data)
    if root.tag != "kml":
        raise ValueError(f"KML (the file is XML that begins with <{root.tag[:40]}>)")
    names = {
        polygon: placemark.findtext("name", "")
        for placemark in root.iter("Placemark")
        for polygon in placemark.iter("Polygon")
    }
    return area_of([Drawn(name, _rings(polygon)) for polygon, name in names.items()])


def unzipped(data: bytes, largest: int) -> bytes:
    """An archive's main document, which is its first at the top level. Nothing is put on disk."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            found = [item for item in archive.infolist() if item.filename.lower().endswith(".kml")]
            main = min(found, key=lambda item: item.filename.count("/"), default=None)
            # Other methods cannot be unpacked a part at a time, and KMZ does not allow them.
            if main and main.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                with archive.open(main) as file:
                    document = file.read(largest + 1)
            else:
                document = b""
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise ValueError(f"a KMZ archive that can be read ({error})") from None
    if not 0 < len(document) <= largest:
        raise ValueError(f"a KMZ archive with a .kml file of at most {largest >> 20} MB in it")
    return document


def _parsed(data: bytes) -> Element:
    """The tree, without attributes or prefixes. With no DOCTYPE, there can be no entities."""
    builder, parser, depth, count = TreeBuilder(), expat.ParserCreate(), 0, 0

    def start(tag: str, attributes: object) -> None:
        nonlocal depth, count
        depth, count = depth + 1, count + 1
        if depth > DEEPEST or count > MOST_ELEMENTS:
            raise _Refused(f"of at most {MOST_ELEMENTS:,} elements, nested {DEEPEST} deep at most")
        builder.start(tag.rpartition(":")[2], {})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    def doctype(*declaration: object) -> None:
        raise _Refused("without a DOCTYPE")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, doctype
    parser.buffer_text = True
    try:
        parser.Parse(data.lstrip(), True)
    except _Refused as limit:
        raise ValueError(f"KML {limit}") from None
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise ValueError(f"well-formed KML ({error})") from None
    return builder.close()


def _rings(polygon: Element) -> list[Floats]:
    outer, inner = (
        polygon.findall(f"{side}BoundaryIs/LinearRing/coordinates") for side in ("outer", "inner")
    )
    if len(outer) != 1:
        raise ValueError("KML whose polygons each have one outer boundary")
    return [_ring(ring.text or "") for ring in outer + inner]


def _ring(text: str) -> Floats:
    places = []
    for word in ",".join(part.strip() for part in text.split(",")).split():
        try:
            longitude, latitude, *height = map(float, word.split(","))
            if len(height) > 1:
                raise ValueError
        except ValueError:
            raise ValueError(f"KML's longitude,latitude[,height] (not {word[:60]!r})") from None
        places.append((latitude, longitude))
    return np.reshape(places, (-1, 2))
