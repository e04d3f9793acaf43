"""Small map_server maps, written to a folder."""

import numpy as np
from PIL import Image


def save_map(folder, pixels, name="map.pgm", **keys):
    """Write the image and its YAML file, whose path is returned. A key of None is left out."""
    Image.fromarray(pixels).save(folder / name)
    usual = {"image": name, "resolution": 0.1, "origin": [0, 0, 0], "negate": 0}
    keys = {**usual, "occupied_thresh": 0.65, "free_thresh": 0.196, **keys}
    path = folder / "map.yaml"
    path.write_text("".join(f"{k}: {value}\n" for k, value in keys.items() if value is not None))
    return path


def save_rooms(folder, **keys):
    """12 x 6 m. The wall at x = 5 has a door above y = 4.5, and the one at x = 9.5 has none."""
    pixels = np.pad(np.full((58, 118), 254, dtype=np.uint8), 1)
    pixels[15:, 49:51] = 0
    pixels[:, 94:96] = 0
    return save_map(folder, pixels, **keys)
