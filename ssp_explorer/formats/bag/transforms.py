"""A tree of recorded transforms that answers as tf2 does, without ROS."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.formats.bag.series import EMPTY, Series
from ssp_explorer.geometry.transforms import IDENTITY, UNTURNED, Transform, unit_quaternions
from ssp_explorer.sensing.clock import jumped

_DEEPEST = 100  # frames in a chain; a longer one is a loop


class _Link(NamedTuple):
    """A frame's transforms into its parent, in the order of their stamps. A static link has one."""

    parent: str
    samples: Series
    static: bool

    def at(self, times: Floats) -> tuple[Floats, Rotation]:
        """Return the translations and rotations. Outside the samples, the translations are NaN."""
        stamps, values = self.samples.stamp, self.samples.values
        after = np.searchsorted(stamps, times).clip(max=len(stamps) - 1)
        translations, quaternions = values[after, :3], unit_quaternions(values[after, 3:])
        if not self.static:
            inside = (stamps[0] <= times) & (times <= stamps[-1])
            translations[~inside] = np.nan
            if (between := inside & (stamps[after] != times)).any():
                used = np.union1d(after[between] - 1, after[between])
                slerp = Slerp(stamps[used], Rotation.from_quat(unit_quaternions(values[used, 3:])))
                quaternions[between] = slerp(times[between]).as_quat()
                for axis in range(3):
                    translations[between, axis] = np.interp(times[between], stamps, values[:, axis])
        return translations, Rotation.from_quat(quaternions)


class TransformTree:
    """The `Frames` of a bag. It interpolates between transforms, and never extrapolates.

    A link restarts, and forgets its past, when it gets a new parent, when its clock jumps back,
    or when it is static and changes.
    """

    def __init__(self, global_frame: str = "") -> None:
        self.global_frame = global_frame
        self._links: dict[str, _Link] = {}  # by the child frame

    def add(self, transforms: Series, static: bool = False) -> None:
        """Take in the result of `series.transforms`."""
        for child in set(transforms.child):
            samples = self._continued(child, transforms, static)
            samples = samples[np.flatnonzero(_starts(samples, static))[-1] :]
            by_stamp = np.unique(samples.stamp, return_index=True)[1]
            kept = samples[by_stamp[:1] if static else by_stamp]
            self._links[child] = _Link(samples.frame[0], kept, static)

    def restarts(self, transforms: Series, children: Iterable[str], static: bool = False) -> Floats:
        """Return the recording times at which `transforms` would restart these frames' links."""
        links = (self._continued(child, transforms, static) for child in children)
        return np.concatenate([[], *(link.recorded[_starts(link, static)][1:] for link in links)])

    def forget(self, recorded: float) -> None:
        """Drop all but the newest of each link's transforms that were recorded before this time."""
        for child, link in self._links.items():
            first = max(int((link.samples.recorded < recorded).sum()) - 1, 0)
            self._links[child] = link._replace(samples=link.samples[first:])

    def frames(self) -> list[str]:
        """Return the name of every frame."""
        return sorted({*self._links, *(link.parent for link in self._links.values())})

    def ancestry(self, frame: str) -> list[str]:
        """Return a frame, its parent, and so on up to the root of its tree."""
        frames = [frame]
        while (link := self._links.get(frames[-1])) and len(frames) < _DEEPEST:
            frames.append(link.parent)
        return frames

    def root(self, frame: str) -> str:
        """Return the frame at the top of this one's tree."""
        return self.ancestry(frame)[-1]

    def lookup(self, frame: str, stamp: float | None, into: str = "") -> Transform | None:
        """Return the transform from `frame` at `stamp` (None: the newest), or None if unknown.

        It leads into the global frame, unless `into` names another.
        """
        if self._path(frame, into) == ([], []):
            return IDENTITY
        newest = min((samples.stamp[-1] for samples in self._moving(frame, into)), default=None)
        if stamp is None or newest is None:
            stamp = None if newest is None else float(newest)
        (translation,), (rotation,) = self.at(frame, np.array([stamp or 0.0]), into)
        if np.isnan(translation).any():
            return None
        return Transform(tuple(translation.tolist()), tuple(rotation.tolist()), stamp)

    def at(self, frame: str, times: Floats, into: str = "") -> tuple[Floats, Floats]:
        """Return the (n, 3) translations and (n, 4) quaternions from `frame`; NaN if unknown."""
        if (path := self._path(frame, into)) is None or not len(times):
            return np.full((len(times), 3), np.nan), np.full((len(times), 4), np.nan)
        motions = [link.at(times) for link in path[0]]
        for translations, rotations in (link.at(times) for link in reversed(path[1])):
            motions.append((-rotations.apply(translations, inverse=True), rotations.inv()))
        if not motions:
            return np.zeros((len(times), 3)), np.full((len(times), 4), UNTURNED)
        translations, rotations = motions[0]
        for shifts, turns in motions[1:]:
            translations, rotations = shifts + turns.apply(translations), turns * rotations
        return translations, np.where(np.isnan(translations[:, :1]), np.nan, rotations.as_quat())

    def stamps(self, frame: str, after: float) -> Floats:
        """Return the rising stamps, after `after`, of the links up to the global frame."""
        stamps = np.concatenate([[], *(samples.stamp for samples in self._moving(frame))])
        return np.unique(stamps[stamps > after])

    def recorded(self, frame: str, times: Floats) -> Floats:
        """Return when a moving frame's transforms for these times were recorded.

        The nearest moving link tells, because a localiser's may be dated into the future.
        """
        samples = self._moving(frame)[0]
        return np.asarray(np.interp(times, samples.stamp, np.maximum.accumulate(samples.recorded)))

    def _continued(self, child: str, transforms: Series, static: bool) -> Series:
        """Return the samples that a link has, and then its new ones."""
        link = self._links.get(child)
        old = link.samples if link and link.static == static else EMPTY
        return Series.merge([old, transforms[transforms.child == child]])

    def _moving(self, frame: str, into: str = "") -> list[Series]:
        rising, falling = self._path(frame, into) or ([], [])
        return [link.samples for link in (*rising, *reversed(falling)) if not link.static]

    def _path(self, frame: str, into: str) -> tuple[list[_Link], list[_Link]] | None:
        """Return the links that lead from each of two frames up to their common ancestor."""
        into = into.lstrip("/") or self.global_frame
        up, down = self.ancestry(frame.lstrip("/") or into), self.ancestry(into)
        if up[-1] != down[-1]:
            return None
        while up and down and up[-1] == down[-1]:
            del up[-1], down[-1]
        return [self._links[name] for name in up], [self._links[name] for name in down]


def _starts(samples: Series, static: bool) -> Bools:
    """Which of one link's samples do not continue those before them."""
    starts = np.ones(len(samples), dtype=bool)
    changed = (
        np.diff(samples.values, axis=0).any(axis=1) if static else jumped(np.diff(samples.stamp))
    )
    starts[1:] = changed | (samples.frame[1:] != samples.frame[:-1])
    return starts
