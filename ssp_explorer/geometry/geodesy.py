"""Latitude and longitude on WGS 84, as true metres in a frame that lies on the ground.

Each `ValueError` here says what was expected.
"""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ssp_explorer.arrays import Bools, Floats

WIDEST = 200e3  # metres across a site
_PROBES = np.array([(0.0, 0.0), (100.0, 0.0), (0.0, 100.0)])  # metres east and north
_PROBE_ERROR = 1.0  # metres; UTM's own scale accounts for 0.1


def on_earth(places: ArrayLike) -> Bools:
    """Which of the (n, 2) pairs of degrees are a latitude and a longitude."""
    return np.asarray((np.abs(np.asarray(places, dtype=float)) <= (90, 180)).all(axis=-1))


@lru_cache(maxsize=8)
def _projection(latitude: float, longitude: float) -> Any:
    from pyproj import Proj  # slow, and most robots never need it

    return Proj(proj="aeqd", lat_0=latitude, lon_0=longitude, ellps="WGS84")


class Datum(NamedTuple):
    """A frame's origin in degrees, and the radians from east to its x axis, anticlockwise."""

    latitude: float
    longitude: float
    yaw: float = 0.0

    @classmethod
    def checked(cls, numbers: Sequence[float]) -> Datum:
        """From two or three numbers."""
        if len(numbers) not in (2, 3) or not on_earth(numbers[:2]):
            raise ValueError("a latitude and a longitude in degrees, and optionally a yaw")
        datum = cls(*map(float, numbers))
        if abs(datum.yaw) > 2 * np.pi + 1e-3:
            raise ValueError("a yaw in radians, not degrees")
        return datum

    def to_metres(self, places: ArrayLike) -> Floats:
        """The x, y of (n, 2) latitudes and longitudes."""
        latitudes, longitudes = np.asarray(places, dtype=float).reshape(-1, 2).T
        east, north = _projection(*self[:2])(longitudes.tolist(), latitudes.tolist())
        return _turned(np.column_stack([east, north]), -self.yaw)

    def to_degrees(self, points: ArrayLike) -> Floats:
        """The latitudes and longitudes of (n, 2) points."""
        east, north = _turned(np.asarray(points, dtype=float).reshape(-1, 2), self.yaw).T
        places = _projection(*self[:2])(east.tolist(), north.tolist(), inverse=True)
        return np.column_stack(places[::-1])

    def probes(self) -> Floats:
        """Three places around here, whose coordinates in a frame tell that frame's datum."""
        return self.to_degrees(_PROBES)

    def aligned(self, points: ArrayLike) -> Datum:
        """The datum of the frame in which `probes` lie at the (3, 2) `points`."""
        found = np.asarray(points, dtype=float)
        spans = (found - found[0]) @ (1, 1j)
        yaw = -cmath.phase(np.vdot(_PROBES @ (1, 1j), spans))
        if not np.abs(_turned(found - found[0], yaw) - _PROBES).max() <= _PROBE_ERROR:
            raise ValueError("places 100 m apart to stay so, and unmirrored")
        if np.hypot(*found[0]) > WIDEST:
            raise ValueError(f"an origin within {WIDEST / 1000:g} km")
        latitude, longitude = self.to_degrees(_turned(-found[:1], yaw))[0].tolist()
        # North at the origin is not quite north here.
        seen = Datum(latitude, longitude).to_metres(self.probes()) @ (1, 1j)
        return Datum(latitude, longitude, cmath.phase(np.vdot(spans, seen - seen[0])))


def _turned(points: Floats, angle: float) -> Floats:
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(points @ np.array([(cos, sin), (-sin, cos)]))


def same_place(one: Sequence[float] | None, other: Sequence[float] | None) -> bool:
    """Whether two datums agree to a metre, 100 m out. An unknown one agrees with any."""
    if not (one and other) or one == other:
        return True
    first, second = Datum(*one), Datum(*other)
    return bool(abs(first.to_metres(first.probes()) - second.to_metres(first.probes())).max() <= 1)
