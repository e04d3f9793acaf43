"""The mean as a map for Nav2's map_server: a YAML file that describes an image."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from ssp_explorer.results.findings import FitResult
from ssp_explorer.results.levels import SCALE_IN_WORDS, to_levels, value_range

_HEADING = f"# A field mapped by ssp_explorer: {SCALE_IN_WORDS}, 255 is unknown.\n"


def write_map(findings: FitResult, path: Path, image: Path) -> None:
    """Write the YAML file at `path`, and the image beside it."""
    Image.fromarray(to_levels(findings.mean)[::-1].astype(np.uint8)).save(image)
    low, high = value_range(findings.mean)
    keys = {
        "image": image.name,
        "mode": "raw",
        "resolution": float(findings.grid.resolution),
        "origin": [*map(float, findings.grid.origin), 0.0],
        "negate": 0,
        "occupied_thresh": 0.65,  # required, though raw mode uses neither threshold
        "free_thresh": 0.196,
        "quantity": findings.quantity,
        "units": findings.units,
        "min": low,
        "max": high,
    }
    if findings.datum is not None:
        keys["datum"] = list(map(float, findings.datum))
    text = yaml.safe_dump(keys, sort_keys=False, default_flow_style=None, allow_unicode=True)
    path.write_text(_HEADING + text, encoding="utf-8")


def is_another_map(path: Path) -> bool:
    """Whether `path` is a map_server map that `write_map` did not make."""
    text = path.read_bytes() if path.is_file() else b""
    return b"image" in text and _HEADING.strip().encode() not in text
