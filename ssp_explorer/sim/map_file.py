"""Reads the maps of Nav2's map_server: a YAML file that describes an image."""

from __future__ import annotations

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from ssp_explorer.planning import Obstacles
from ssp_explorer.settings import SettingError, Spec

MOST_CELLS = 25_000_000
_MOST_YAML = 100_000  # bytes
_FREE, _OCCUPIED, _UNKNOWN = 0, 100, -1
_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF")  # Pillow counts PGM as PPM
_KEYS = {
    "image": Spec("", "Its path, relative to the YAML file.", required=True),
    "resolution": Spec(0.0, "Metres to a pixel.", minimum=1e-6),
    "origin": Spec((), "The x, y and yaw of the image's lower-left corner."),
    "negate": Spec(False, "Whether white is occupied."),
    "occupied_thresh": Spec(0.0, "The occupancy from which a cell is occupied."),
    "free_thresh": Spec(0.0, "The occupancy up to which a cell is free."),
    "mode": Spec("", "How pixels become cells.", choices=("trinary", "scale", "raw")),
}

Pixels = NDArray[np.uint8]


def read_map(path: str | Path) -> Obstacles:
    """The grid that map_server would publish for the YAML file at `path`."""
    path = Path(path).expanduser()
    try:
        keys = _read_keys(path)
        grey, alpha = _read_image(path.parent / keys["image"])
        cells = _cell_of_each_grey(keys)[grey]
        if keys["mode"] != "raw":
            cells[alpha < 255] = _UNKNOWN
        return Obstacles(cells[::-1].copy(), keys["resolution"], origin=keys["origin"])
    except SettingError as error:
        problem = f"its '{error.name}': {error.problem}"
    except ValueError as error:
        problem = str(error)
    except OSError as error:
        problem = error.strerror or str(error)
    raise ValueError(f"cannot use '{path}' as a map: {problem}")


def _read_keys(path: Path) -> dict[str, Any]:
    expected = "expected map_server's YAML file, which names the image"
    with path.open("rb") as file:
        text = file.read(_MOST_YAML + 1)
    try:
        # BaseLoader leaves every scalar as text, for its key to interpret as map_server does.
        document = yaml.load(text, yaml.BaseLoader) if len(text) <= _MOST_YAML else None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"{expected}: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise ValueError(expected)
    document["mode"] = str(document.get("mode", "trinary")).lower()
    if missing := [name for name in _KEYS if name not in document]:
        raise ValueError(f"it lacks the keys {missing}")
    negate = str(document["negate"]).lower()
    spellings = {"0": False, "no": False, "off": False, "1": True, "yes": True, "on": True}
    document["negate"] = spellings.get(negate, negate)
    keys = {name: spec.coerce(name, document[name]) for name, spec in _KEYS.items()}
    if len(keys["origin"]) != 3:
        raise SettingError("origin", "three numbers: x, y, yaw", list(keys["origin"]))
    return keys


def _read_image(path: Path) -> tuple[Pixels, Pixels]:
    """The grey level and the opacity of each pixel, top row first."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # ours is stricter
            image = Image.open(path, formats=_FORMATS)
        with image:
            if math.prod(image.size) > MOST_CELLS:
                raise Image.DecompressionBombError
            if image.mode.startswith("I"):  # 16 bits, which `convert` would clip
                grey = np.rint(np.asarray(image) / 257).astype(np.uint8)
                return grey, np.full_like(grey, 255)
            coloured = image.convert("RGBA")
            return np.asarray(coloured.convert("L")), np.asarray(coloured.getchannel("A"))
    except Image.DecompressionBombError:
        problem = f"it has more than {MOST_CELLS:,} pixels"
    except UnidentifiedImageError:
        problem = "expected PGM, PNG, BMP, JPEG, TIFF or GIF"
    except (OSError, ValueError, SyntaxError) as error:
        problem = getattr(error, "strerror", None) or f"it is damaged ({error})"
    raise ValueError(f"its image '{path}': {problem}")


def _cell_of_each_grey(keys: dict[str, Any]) -> NDArray[np.int8]:
    """The cell value for each of the 256 grey levels."""
    greys = np.arange(256)
    if keys["mode"] == "raw":
        return np.where(greys <= _OCCUPIED, greys, _UNKNOWN).astype(np.int8)
    # Single precision, as in map_server, decides the levels that fall on a threshold.
    shade = greys.astype(np.float32) / np.float32(255)
    occupancy = shade if keys["negate"] else 1 - shade
    free, occupied = np.float32(keys["free_thresh"]), np.float32(keys["occupied_thresh"])
    cells = np.full(256, _UNKNOWN, dtype=np.int8)
    if keys["mode"] == "scale" and free < occupied:
        cells[:] = np.floor(((occupancy - free) / (occupied - free)).clip(0, 1) * 100 + 0.5)
    cells[occupancy >= occupied] = _OCCUPIED
    cells[occupancy <= free] = _FREE
    return cells
