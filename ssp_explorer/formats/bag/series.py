"""The numbers that a replay needs from a block of messages, as arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.formats.bag.decoding import FieldPath, Group
from ssp_explorer.sensing.messages import Reader, frame_of

_NO_FIX = -1  # NavSatStatus.STATUS_NO_FIX


@dataclass(frozen=True)
class Series:
    """n measurements, poses, fixes or transforms, in the order recorded."""

    recorded: Floats  # (n,) seconds on the recorder's clock
    stamp: Floats  # (n,) seconds in the header; 0 if there are none
    frame: NDArray[np.object_]  # (n,) the header's frame
    child: NDArray[np.object_]  # (n,) the frame that a transform places; otherwise empty
    values: Floats  # (n, k) as the function that made the series describes

    @classmethod
    def of(
        cls, recorded: Floats, stamp: Floats, frame: str, child: str, values: ArrayLike
    ) -> Series:
        """Return a series whose rows all have the same frames."""
        frames, children = np.array([[frame], [child]], dtype=object).repeat(len(recorded), axis=1)
        return cls(recorded, stamp, frames, children, np.asarray(values, dtype=float))

    @classmethod
    def merge(cls, parts: Iterable[Series]) -> Series:
        """Return the rows of all parts, in the order recorded."""
        filled = [part for part in parts if len(part)]
        if len(filled) < 2:
            return filled[0] if filled else EMPTY
        whole = cls(*(np.concatenate([getattr(p, f.name) for p in filled]) for f in fields(cls)))
        return whole[np.argsort(whole.recorded, kind="stable")]

    def __len__(self) -> int:
        return len(self.recorded)

    def __getitem__(self, rows: slice | Bools | Ints) -> Series:
        return Series(*(getattr(self, field.name)[rows] for field in fields(self)))

    def between(self, start: float, stop: float) -> Series:
        """Return the rows that were recorded from `start` until just before `stop`."""
        return self[slice(*np.searchsorted(self.recorded, (start, stop)))]


EMPTY = Series.of(np.empty(0), np.empty(0), "", "", np.empty((0, 0)))


def measurements(groups: list[Group], read: Reader, path: FieldPath) -> Series:
    """Return rows of one number, which `read` makes of the part of a message at `path`."""
    parts = []
    for group in groups:
        # Without a path, the number may be in any part but the header.
        paths = [path] if path else [(name,) for name in vars(group.example) if name != "header"]
        values = np.array(group.apply(read, paths), dtype=float)[:, None]
        frame = frame_of(group.example)
        parts.append(Series.of(group.recorded, group.stamps(), frame, "", values))
    return Series.merge(parts)


def fixes(groups: list[Group], names: Sequence[str]) -> Series:
    """Return rows of latitude and longitude, from the fields `names`. NaN is a status of no fix."""
    parts = []
    for group in groups:
        degrees = group.numbers((), names)
        if group.has(("status", "status")):
            degrees[group.numbers(("status",), ["status"])[:, 0] == _NO_FIX] = np.nan
        parts.append(Series.of(group.recorded, group.stamps(), "", "", degrees))
    return Series.merge(parts)


def poses(groups: list[Group]) -> Series:
    """Return rows of position (3), quaternion (4) and reported speed, from `POSE_TYPES`."""
    parts = []
    for group in groups:
        example = group.example
        pose = ("pose", "pose") if hasattr(example.pose, "pose") else ("pose",)
        values = np.zeros((len(group), 8))
        values[:, :3] = group.numbers((*pose, "position"), "xyz")
        values[:, 3:7] = group.numbers((*pose, "orientation"), "xyzw")
        if hasattr(example, "twist"):
            values[:, 7] = np.hypot(*group.numbers(("twist", "twist", "linear"), "xy").T)
        parts.append(Series.of(group.recorded, group.stamps(), frame_of(example), "", values))
    return Series.merge(parts)


def transforms(groups: list[Group]) -> Series:
    """Return rows of translation (3) and quaternion (4), for each transform in tf messages.

    Like tf2, this ignores a transform that is not finite or does not link two named frames.
    """
    parts = []
    for group in groups:
        for index, item in enumerate(group.example.transforms):
            path = ("transforms", index)
            translation = group.numbers((*path, "transform", "translation"), "xyz")
            rotation = group.numbers((*path, "transform", "rotation"), "xyzw")
            parent, child = frame_of(item), item.child_frame_id.lstrip("/")
            if parent and child and parent != child:
                values = np.column_stack([translation, rotation])
                link = Series.of(group.recorded, group.stamps(path), parent, child, values)
                parts.append(link[np.flatnonzero(np.isfinite(values).all(axis=1))])
    return Series.merge(parts)
