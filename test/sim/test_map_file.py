import numpy as np
import pytest
from rooms import save_map

from ssp_explorer.sim.map_file import read_map

GREYS = np.array([[0, 89, 90, 100, 150, 205, 206, 255]], dtype=np.uint8)
TRINARY = [100, 100, -1, -1, -1, -1, 0, 0]


@pytest.mark.parametrize(
    ("keys", "cells"),
    [
        ({}, TRINARY),
        ({"name": "map.png", "negate": "false", "resolution": "1e-1"}, TRINARY),
        ({"free_thresh": 0.25}, [100, 100, -1, -1, -1, 0, 0, 0]),
        ({"negate": 1}, [0, -1, -1, -1, -1, 100, 100, 100]),
        ({"mode": "Scale"}, [100, 100, 99, 91, 48, 0, 0, 0]),
        ({"mode": "raw", "negate": "true"}, [0, 89, 90, 100, -1, -1, -1, -1]),
        ({"occupied_thresh": 1, "free_thresh": 0}, [100, -1, -1, -1, -1, -1, -1, 0]),
    ],
)
def test_greys_become_cells_as_in_map_server(tmp_path, keys, cells):
    assert read_map(save_map(tmp_path, GREYS, **keys)).cells.tolist() == [cells]


def test_the_top_row_is_the_highest_and_the_origin_may_be_turned(tmp_path):
    pixels = np.array([[0, 254, 254], [254, 254, 254]], dtype=np.uint8)
    obstacles = read_map(save_map(tmp_path, pixels, resolution=2, origin=[10, 20, np.pi / 2]))
    assert obstacles.cells.tolist() == [[0, 0, 0], [100, 0, 0]]
    assert obstacles.known_free(np.array([[9.0, 21], [7, 21]])).tolist() == [True, False]


@pytest.mark.parametrize(
    ("mode", "cells"), [("trinary", [100, -1, 0, -1]), ("raw", [29, -1, -1, 0])]
)
def test_colour_counts_by_luma_and_transparency_is_unknown(tmp_path, mode, cells):
    pixels = np.uint8([[(0, 0, 255, 255), (0, 255, 0, 255), (255, 255, 0, 255), (0, 0, 0, 254)]])
    assert read_map(save_map(tmp_path, pixels, "map.png", mode=mode)).cells.tolist() == [cells]


def test_sixteen_bits_are_scaled(tmp_path):
    path = save_map(tmp_path, GREYS.astype(np.uint16) * 257, "map.png")
    assert read_map(path).cells.tolist() == [TRINARY]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"negate": None}, r"lacks the keys \['negate'\]"),
        ({"negate": "maybe"}, "'negate': expected true or false"),
        ({"resolution": 0}, "'resolution': expected a number"),
        ({"resolution": "0,05"}, "'resolution': expected a number"),
        ({"origin": [1, 2]}, "'origin': expected three numbers"),
        ({"origin": "[1, 2"}, "expected map_server's YAML file.*line"),
        ({"mode": "binary"}, "'mode': expected one of trinary, scale, raw"),
        ({"image": "absent.pgm"}, "absent.pgm': No such file"),
        ({"image": "map.yaml"}, "expected PGM, PNG"),
    ],
)
def test_a_bad_key_is_named(tmp_path, keys, cause):
    with pytest.raises(ValueError, match=f"cannot use '.*map.yaml' as a map: .*{cause}"):
        read_map(save_map(tmp_path, GREYS, **keys))


@pytest.mark.parametrize(
    ("header", "cause"),
    [(b"P5 9 9", "damaged"), (b"P5 6000 6000", "25,000,000"), (b"P5 90000 90000", "25,000,000")],
)
def test_an_image_that_is_cut_short_or_huge_is_refused(tmp_path, header, cause):
    path = save_map(tmp_path, GREYS)
    (tmp_path / "map.pgm").write_bytes(header + b" 255\n\0\0")
    with pytest.raises(ValueError, match=cause):
        read_map(path)


def test_the_image_is_not_taken_for_the_yaml_file(tmp_path):
    save_map(tmp_path, GREYS)
    with pytest.raises(ValueError, match="expected map_server's YAML file"):
        read_map(tmp_path / "map.pgm")
