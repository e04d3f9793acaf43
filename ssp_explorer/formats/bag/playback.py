"""A bag's measurements and poses as arrays, one stretch of the recording after another."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.formats.bag import series
from ssp_explorer.formats.bag.decoding import Group
from ssp_explorer.formats.bag.file import Bag
from ssp_explorer.formats.bag.poses import PoseSource
from ssp_explorer.formats.bag.sensor import Sensor
from ssp_explorer.formats.bag.series import EMPTY, Series
from ssp_explorer.formats.bag.transforms import TransformTree
from ssp_explorer.sensing.fixes import project
from ssp_explorer.sensing.trajectory import Poses

_MOUNT_PERIOD = 0.2  # seconds for which a moving sensor is taken to keep its place on the robot


class Stretch(NamedTuple):
    """What was recorded in a span of time during which no link of tf restarted."""

    measurements: Series
    poses: Series  # with rows as from `series.poses`, whatever their source
    fraction: float  # of the messages that have been read


class Playback:
    """Reads the topics in use.

    `tree` holds the transforms of the latest stretch, and of `history` seconds before it.
    """

    def __init__(
        self, bag: Bag, source: PoseSource, history: float, sensor: Sensor | None = None
    ) -> None:
        self.tree = TransformTree(source.global_frame)
        self._bag, self._source, self._sensor = bag, source, sensor
        self._history = history
        self._last_tf_pose = -math.inf

    def stretches(self, start: float, size: int) -> Iterator[Stretch]:
        """Yield the stretches from the recording time `start`, reading `size` bytes at a time."""
        bag, source, sensor, tree = self._bag, self._source, self._sensor, self.tree
        # A recorder may receive the static transforms after the first readings, so the tree
        # starts with the first one of each frame.
        for block in islice(bag.blocks([source.tf_static]), 1):
            tree.add(series.transforms(block[source.tf_static])[::-1], static=True)
        tf = source.tf if source.chain or source.moving_mount else ""
        topics = {source.topic, tf, source.tf_static, sensor.topic if sensor else ""}
        total, count = sum(bag.counts[topic] for topic in topics), 0
        for block in bag.blocks(topics, start, size):
            count += sum(len(group) for groups in block.values() for group in groups)
            measurements = sensor.series(block[sensor.topic]) if sensor else EMPTY
            poses = EMPTY if source.base else self._poses(block[source.topic])
            moving = series.transforms(block[tf])
            static = series.transforms(block[source.tf_static])
            restarts = tree.restarts(moving, source.chain)
            for span in pairwise([-math.inf, *self._cuts(restarts, moving, static), math.inf]):
                if span[0] in restarts:
                    tree.forget(span[0])
                    self._last_tf_pose = -math.inf
                tree.add(static.between(*span), static=True)
                tree.add(moving.between(*span))
                new = self._tf_poses() if source.base else poses.between(*span)
                yield Stretch(measurements.between(*span), new, min(count / total, 1.0))
            if len(moving):
                tree.forget(moving.recorded[-1] - self._history)

    def _cuts(self, restarts: Floats, moving: Series, static: Series) -> Floats:
        """Return the recording times before which readings must be placed with the tree as is."""
        # The synchronizer notices a restart only if it sees the newest stamp go back.
        cuts = [restarts, np.nextafter(restarts, math.inf)]
        cuts.append(self.tree.restarts(static, set(static.child), static=True))
        if self._source.moving_mount:
            cuts.append(moving.recorded // _MOUNT_PERIOD * _MOUNT_PERIOD)
        return np.unique(np.concatenate(cuts))

    def _poses(self, groups: list[Group]) -> Series:
        degrees, datum = self._source.degrees, self._source.datum
        if not (degrees and datum):
            return series.poses(groups)
        fixes = series.fixes(groups, degrees)
        values = np.zeros((len(fixes), 8))
        values[:, :2] = project(datum, fixes.values)
        return replace(fixes, values=values)

    def _tf_poses(self) -> Series:
        """Return the poses that tf has given since the last call."""
        tree, base = self.tree, self._source.base
        if not len(poses := Poses.of_frame(tree, base, self._last_tf_pose)):
            return EMPTY
        self._last_tf_pose = poses.time[-1]
        values = np.column_stack([poses.position, poses.rotation, poses.speed])
        recorded = tree.recorded(base, poses.time)
        return Series.of(recorded, poses.time, self._source.frame, "", values)
