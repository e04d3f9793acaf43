"""Play a bag's poses and readings to the node's `Synchronizer`, on the clock of the poses."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.formats.bag.file import Bag
from ssp_explorer.formats.bag.poses import Poses, namespace
from ssp_explorer.formats.bag.sensor import Measurement
from ssp_explorer.formats.bag.transforms import TransformTree
from ssp_explorer.formats.source import Source
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.readings import Readings
from ssp_explorer.sensing import trajectory
from ssp_explorer.sensing.messages import fix_of, frame_of, pose_of, stamp_of
from ssp_explorer.sensing.mount import base_frames
from ssp_explorer.sensing.synchronizer import INVALID, UNPLACED, Synchronizer, history
from ssp_explorer.settings import Settings

_ROWS = 5000  # that are held for their poses, and then for a batch
_AHEAD = 500  # messages whose fixes are projected together
_PROBED = 100  # messages that show a topic's rate and clock
_PERIODS = 2.5  # between poses that are bridged: enough for one to be missing
_TICK, _TF_TICK = 5.0, 0.2  # seconds between placings; tf's glitches must be seen to pass
_SAME_CLOCK = 2.0  # seconds by which two clocks may differ and be one
_LATEST = 30.0  # seconds by which a reading's stamp may lag and be on the poses' clock
_LEAP, _FASTEST = 5.0, 100.0  # seconds, and times real time, beyond which a clock has jumped


class Replay:
    """`source` gives the readings, and closes the bag at their end."""

    def __init__(self, bag: Bag, settings: Settings, sensor: Measurement, poses: Poses) -> None:
        self._bag, self._sensor, self._poses = bag, sensor, poses
        notes = [sensor.name, poses.describe()]
        self._settings = settings = self._probe(settings, notes)
        self._tree = TransformTree(poses.global_frame, history(settings) + _TICK)
        self._synchronizer = Synchronizer(settings, self._tree)
        self._bodies = [poses.base] if poses.base else base_frames("", namespace(poses.topic))
        if poses.degrees:
            self._bodies = []
        transformed = poses.frame != poses.global_frame
        self._moving = bool(poses.base or transformed or (settings.sensor_frame and self._bodies))
        self._tick = _TF_TICK if transformed or settings.sensor_frame else _TICK
        self._header_frame = ""
        self._mounted = False
        self._held: list[tuple[float, float, float]] = []  # recording time, stamp or NaN, number
        self._clock: list[tuple[float, float]] = []  # recording times and stamps of recent poses
        self._points: deque[list[float] | None] = deque()  # of the fixes that are about to come
        self._placed: list[Readings] = []
        self._added: list[tuple[Any, ...]] = []
        self._frame = ""
        self.source = Source(self._batches(), "; ".join(notes), sensor.name, datum=poses.datum)

    def _probe(self, settings: Settings, notes: list[str]) -> Settings:
        """Decide whose stamps to believe, and how long to wait for a pose."""
        bag, sensor, topic = self._bag, self._sensor.topic, self._poses.topic
        readings = self._times(sensor, bag.first(topic, 1)[0][0])
        poses = self._times(topic, readings[0, 0])
        self._stamped_poses, self._stamped = _ticking(poses), _ticking(readings)
        if not self._stamped_poses:
            poses[:, 1] = poses[:, 0]
        poses = poses[np.isfinite(poses[:, 1])]
        if self._stamped:
            lead = _lead(readings[np.isfinite(readings[:, 1])], poses)
            self._stamped = -_LATEST <= lead <= _SAME_CLOCK
            if not self._stamped:
                notes.append(f"readings at their recording time, as stamps are {lead:+.0f} s off")
        times = np.unique(poses[:, 1])
        needed = _PERIODS * float(np.median(np.diff(times))) if len(times) > 1 else 0.0
        if settings.pose_timeout == Settings.pose_timeout and needed > settings.pose_timeout:
            notes.append(f"poses up to {needed:.3g} s apart are bridged")
            return replace(settings, pose_timeout=needed)
        return settings

    def _times(self, topic: str, start: float) -> Floats:
        """Some recording times and stamps (or NaN), from `start` on if there are several."""
        for since in (start - 1e-3, 0.0):
            rows: list[tuple[float, float | None]]
            if topic == self._poses.tf:
                rows = list(islice(self._tf_poses(since), _PROBED))
            else:
                rows = [(at, stamp_of(each)) for at, each in self._bag.first(topic, _PROBED, since)]
            if len(rows) > 1:
                break
        return np.array(rows or [(start, None)], dtype=float)

    def _tf_poses(self, start: float) -> Iterator[tuple[float, float]]:
        poses, last = self._poses, None
        tree = TransformTree(poses.global_frame, _LATEST)
        for _, _, message in self._bag.messages([poses.tf_static]):
            tree.add(message, static=True)
        for _, recorded, message in self._bag.messages([poses.tf], start):
            tree.add(message)
            if (pose := tree.lookup(poses.base, None)) and pose.stamp and pose.stamp != last:
                yield recorded, (last := pose.stamp)

    def _batches(self) -> Iterator[tuple[Readings, float]]:
        try:
            yield from self._play()
        finally:
            self._bag.close()

    def _play(self) -> Iterator[tuple[Readings, float]]:
        bag, poses, tree, held = self._bag, self._poses, self._tree, self._held
        sensor, read, stamped = self._sensor.topic, self._sensor.read, self._stamped
        # A recorder may hear the static transforms after the first readings.
        for _, message in reversed(bag.first(poses.tf_static, _ROWS)):
            tree.add(message, static=True)
        topics = {sensor, poses.topic, poses.tf_static, poses.tf if self._moving else ""}
        total = sum(bag.counts[topic] for topic in topics)
        take = self._take_tf if poses.base else self._take_fix if poses.degrees else self._take_pose
        messages = bag.messages(topics)
        if poses.degrees and poses.datum:
            messages = self._projecting(messages, poses.datum)
        for count, (topic, recorded, message) in enumerate(messages):
            if topic == sensor:
                if not held:
                    self._header_frame = frame_of(message)
                held.append((recorded, (stamped and stamp_of(message)) or math.nan, read(message)))
                if len(held) >= _ROWS:
                    self._place(keep=len(held) // 2)
            elif topic == poses.tf or topic == poses.tf_static:
                tree.add(message, static=topic != poses.tf)
            if topic == poses.topic:
                take(recorded, message)
            if len(self._placed) >= _PROBED:
                yield self._batch(min(count / total, 1.0))
        self._place(final=True)
        self._conclude()
        if self._placed:
            yield self._batch(1.0)

    def _take_pose(self, recorded: float, message: Any) -> None:
        if body := getattr(message, "child_frame_id", ""):
            self._bodies = [body]
        self._add(recorded, self._stamp(recorded, message), *pose_of(message))

    def _projecting(self, messages: Iterator[Any], datum: Datum) -> Iterator[Any]:
        """Pass messages on, with `_points` ready. One at a time, projection is the main cost."""
        topic, degrees = self._poses.topic, self._poses.degrees
        while block := list(islice(messages, _AHEAD)):
            fixes = [fix_of(message, degrees) for name, _, message in block if name == topic]
            sound = list(filter(None, fixes))
            points = iter(datum.to_metres(sound).tolist() if sound else [])
            self._points.extend(next(points) if fix else None for fix in fixes)
            yield from block

    def _take_fix(self, recorded: float, message: Any) -> None:
        if point := self._points.popleft():
            self._add(
                recorded, self._stamp(recorded, message), "", (*point, 0.0), (0, 0, 0, 1), 0.0
            )
        else:
            self._synchronizer.invalid_poses += 1

    def _take_tf(self, recorded: float, _: Any) -> None:
        pose, last = self._tree.lookup(self._poses.base, None), self._clock[-1:]
        if pose and pose.stamp and not (last and pose.stamp == last[0][1]):
            self._add(recorded, pose.stamp, self._poses.frame, pose.translation, pose.rotation, 0.0)

    def _stamp(self, recorded: float, message: Any) -> float:
        if not self._stamped_poses:
            return recorded
        then, stamp = self._clock[-1] if self._clock else (0.0, 0.0)
        return stamp_of(message) or stamp + (recorded - then)

    def _add(self, recorded: float, stamp: float, *pose: Any) -> None:
        clock, synchronizer = self._clock, self._synchronizer
        if clock:
            then, before = clock[-1]
            jumped = not -_LEAP <= stamp - before <= _LEAP + _FASTEST * (recorded - then)
            if jumped or pose[0] != self._frame:
                self._place(final=True)
                synchronizer.restart()
                clock.clear()
            elif stamp - before > _TICK:
                self._place(keep=sum(row[0] > then for row in self._held))  # before poses expire
        clock.append((recorded, stamp))
        self._frame = pose[0]
        self._added.append((stamp, *pose[1:]))
        if stamp - clock[0][1] >= self._tick or len(clock) >= _ROWS:
            self._place()

    def _place(self, keep: int = 0, final: bool = False) -> None:
        """Hand over the held readings but for the last `keep`, and collect those placed."""
        synchronizer, held, clock = self._synchronizer, self._held, self._clock
        now = clock[-1][1] if clock else -math.inf
        if self._added:
            times, positions, rotations, speeds = zip(*self._added)
            synchronizer.add_poses(
                trajectory.Poses(times, positions, rotations, speeds, self._frame)
            )
            self._added.clear()
        if count := len(held) - keep:
            recorded, stamps, raw = np.array(held[:count]).T
            del held[:count]
            if not clock:
                synchronizer.unplaced += count
                return
            # Simulated time runs at any pace, so each pose tells anew how far off its clock is.
            heard, known = np.array(clock).T
            offsets = np.interp(recorded, heard, known - heard)
            arrivals = recorded + np.where(np.abs(offsets) > _SAME_CLOCK, offsets, 0.0)
            stamps = np.where(np.isnan(stamps), arrivals, stamps)
            synchronizer.add_measurements(stamps, raw, arrivals)
            now = max(now, arrivals[-1] - _SAME_CLOCK)
        del clock[:-1]
        self._mounted |= synchronizer.find_mount(self._bodies, self._header_frame)
        self._placed.append(synchronizer.place(math.inf if final else now))

    def _batch(self, share: float) -> tuple[Readings, float]:
        readings, self._placed = Readings.concatenate(self._placed), []
        return readings, share

    def _conclude(self) -> None:
        synchronizer, source, poses = self._synchronizer, self.source, self._poses
        counts = {
            INVALID: synchronizer.invalid,
            UNPLACED: synchronizer.unplaced + synchronizer.pending,
        }
        source.dropped.update({reason: count for reason, count in counts.items() if count})
        if not synchronizer.placed:
            advice = (
                "check the field and --valid-range"
                if counts[INVALID] >= counts[UNPLACED]
                else "check --pose, --pose-timeout, --max-speed and --sensor-delay"
            )
            reasons = "; ".join(f"{count}: {reason}" for reason, count in source.dropped.items())
            raise ValueError(
                f"no reading of {source.name} is usable with {poses.describe()} ({reasons}): "
                + advice
            )
        named = self._settings.sensor_frame
        if named and not self._mounted:
            cause = "fixes have no heading" if poses.degrees else "tf does not link it to the robot"
            source.description += f"; sensor frame '{named}' is ignored, as {cause}"
        elif any(synchronizer.mount.translation):
            source.description += f"; sensor at '{named or self._header_frame}'"
        if refused := synchronizer.invalid_poses + synchronizer.glitches:
            source.description += f"; {refused} poses left out as invalid or as glitches"


def _ticking(times: Floats) -> bool:
    """Whether there are stamps, and not one that a driver set once and for all."""
    stamps = times[np.isfinite(times[:, 1]), 1]
    return bool(len(stamps) and (len(stamps) == 1 or np.ptp(stamps) > 0))


def _lead(readings: Floats, poses: Floats) -> float:
    """Seconds by which readings are stamped later than poses that were recorded with them."""
    recorded, stamps = readings[: max(1, int(np.searchsorted(readings[:, 0], poses[-1, 0])))].T
    offsets = np.interp(recorded, poses[:, 0], poses[:, 1] - poses[:, 0])
    return float(np.median(stamps - recorded - offsets))
