"""A tree of recorded transforms that answers as tf2 does, without ROS."""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import Any

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.transforms import (
    UNTURNED,
    Position,
    Quaternion,
    Transform,
    unit_quaternions,
)
from ssp_explorer.sensing.messages import stamp_of

_Motion = tuple[Position, Quaternion]
_STILL: _Motion = ((0.0, 0.0, 0.0), UNTURNED)
_IDENTITY = Transform()
_REWOUND = 5.0  # seconds by which a frame's stamps go back when their clock has restarted
_DEEPEST = 100  # frames in a chain; a longer one is a loop


class _Link:
    """A frame's places in its parent. A static link has one, and no stamps."""

    def __init__(self, parent: str) -> None:
        self.parent = parent
        self.stamps: list[float] = []
        self.motions: list[_Motion] = []

    def at(self, stamp: float) -> _Motion | None:
        stamps = self.stamps
        if not stamps:
            return self.motions[0]
        after = bisect_left(stamps, stamp)
        if after < len(stamps) and stamps[after] == stamp:
            return self.motions[after]
        if after in (0, len(stamps)):
            return None
        share = (stamp - stamps[after - 1]) / (stamps[after] - stamps[after - 1])
        return _between(self.motions[after - 1], self.motions[after], share)


class TransformTree:
    """Interpolates between transforms, never extrapolates, and keeps `history` seconds of them.

    A frame that is given a new parent forgets the old one.
    """

    def __init__(self, global_frame: str = "", history: float = math.inf) -> None:
        self.global_frame = global_frame
        self._history = history
        self._links: dict[str, _Link] = {}

    def add(self, message: Any, static: bool = False) -> None:
        """Take in a TFMessage."""
        for item in message.transforms:
            child, parent = item.child_frame_id.lstrip("/"), item.header.frame_id.lstrip("/")
            t, q = item.transform.translation, item.transform.rotation
            finite = math.isfinite(t.x + t.y + t.z + q.x + q.y + q.z + q.w)
            if not (finite and child and parent and child != parent):
                continue
            motion = (t.x, t.y, t.z), tuple(unit_quaternions((q.x, q.y, q.z, q.w))[0].tolist())
            link, stamp = self._links.get(child), stamp_of(item) or 0.0
            kept = link and link.parent == parent and link.stamps
            if link is None or static or not kept or stamp < link.stamps[-1] - _REWOUND:
                link = self._links[child] = _Link(parent)
            if static:
                link.motions.append(motion)
            elif (at := bisect_left(link.stamps, stamp)) == len(link.stamps):
                link.stamps.append(stamp)
                link.motions.append(motion)
                expired = bisect_left(link.stamps, stamp - self._history)
                del link.stamps[:expired], link.motions[:expired]
            elif link.stamps[at] != stamp:
                link.stamps.insert(at, stamp)
                link.motions.insert(at, motion)

    def frames(self) -> list[str]:
        """Every frame heard of."""
        return sorted({*self._links, *(link.parent for link in self._links.values())})

    def root(self, frame: str) -> str:
        """The frame at the top of this one's tree."""
        return self._ancestry(frame)[-1]

    def lookup(self, frame: str, stamp: float | None, into: str = "") -> Transform | None:
        """The transform from `frame` at `stamp` (None: the newest), or None if it is unknown.

        It leads into the global frame, unless `into` names another.
        """
        frame, into = frame.lstrip("/"), into.lstrip("/") or self.global_frame
        if frame in (into, ""):
            return _IDENTITY
        up, down = self._ancestry(frame), self._ancestry(into)
        if up[-1] != down[-1]:
            return None
        while up and down and up[-1] == down[-1]:
            del up[-1], down[-1]
        rising, falling = [self._links[f] for f in up], [self._links[f] for f in down]
        newest = min((link.stamps[-1] for link in rising + falling if link.stamps), default=None)
        if stamp is None or newest is None:
            stamp = newest
        there, here = _chain(rising, stamp or 0.0), _chain(falling, stamp or 0.0)
        if there is None or here is None:
            return None
        return Transform(*(_compose(_inverse(here), there) if falling else there), stamp)

    def stamps(self, frame: str, after: float) -> Floats:
        """The times after `after`, rising, of the transforms between `frame` and the global one."""
        names = {*self._ancestry(frame)} ^ {*self._ancestry(self.global_frame)}
        links = [self._links[name] for name in names if name in self._links]
        return np.array(sorted({stamp for link in links for stamp in link.stamps if stamp > after}))

    def at(self, frame: str, times: Floats) -> tuple[Floats, Floats]:
        """The (n, 3) translations and (n, 4) quaternions into the global frame; NaN if unknown."""
        rows = np.full((len(times), 7), np.nan)
        for row, time in enumerate(times.tolist()):
            if found := self.lookup(frame, time):
                rows[row] = *found.translation, *found.rotation
        return rows[:, :3], rows[:, 3:]

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame]
        while (link := self._links.get(frames[-1])) and len(frames) < _DEEPEST:
            frames.append(link.parent)
        return frames


def _chain(links: list[_Link], stamp: float) -> _Motion | None:
    total = _STILL
    for link in links:
        if (motion := link.at(stamp)) is None:
            return None
        total = motion if total is _STILL else _compose(motion, total)
    return total


def _compose(outer: _Motion, inner: _Motion) -> _Motion:
    ((east, north, up), (x, y, z, w)), ((a, b, c), (i, j, k, r)) = outer, inner
    u, v, s = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return (
        east + a + w * u + y * s - z * v,
        north + b + w * v + z * u - x * s,
        up + c + w * s + x * v - y * u,
    ), (
        w * i + x * r + y * k - z * j,
        w * j - x * k + y * r + z * i,
        w * k + x * j - y * i + z * r,
        w * r - x * i - y * j - z * k,
    )


def _inverse(motion: _Motion) -> _Motion:
    (a, b, c), (x, y, z, w) = motion
    return _compose((_STILL[0], (-x, -y, -z, w)), ((-a, -b, -c), UNTURNED))


def _between(first: _Motion, second: _Motion, share: float) -> _Motion:
    """Along the straight line, turning evenly the shorter way."""
    ((a, b, c), (x, y, z, w)), ((d, e, f), (i, j, k, r)) = first, second
    cosine = x * i + y * j + z * k + w * r
    angle, old, new = math.acos(min(abs(cosine), 1.0)), 1 - share, share
    if angle > 1e-6:
        old, new = math.sin(old * angle) / math.sin(angle), math.sin(new * angle) / math.sin(angle)
    new = -new if cosine < 0 else new
    return (
        (a + share * (d - a), b + share * (e - b), c + share * (f - c)),
        (old * x + new * i, old * y + new * j, old * z + new * k, old * w + new * r),
    )
