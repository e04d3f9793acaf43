"""Where a bag's poses come from, and the frame to map in."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from os.path import commonprefix

import numpy as np

from ssp_explorer.formats.bag import series
from ssp_explorer.formats.bag.file import SAMPLE_BYTES, Bag
from ssp_explorer.formats.bag.sensor import COMMON
from ssp_explorer.formats.bag.transforms import TransformTree
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.sensing.fixes import choose_datum, has_fix
from ssp_explorer.sensing.messages import FIX_TYPE, POSE_TYPES, frame_of
from ssp_explorer.sensing.mount import base_frames, find_mount
from ssp_explorer.settings import Settings

_TF_TYPES = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_DEGREES = (("latitude", "lat"), ("longitude", "lon", "lng", "long"))
_NOT_THE_ROBOT = re.compile("goal|initialpose|setpoint|target|waypoint|home|origin", re.IGNORECASE)
_FIXES = 100  # that are enough to choose a datum
_SURVEYED = 2000  # tf messages that are taken to show its tree, but for a late global frame


@dataclass(frozen=True)
class PoseSource:
    """A topic of poses, a topic of fixes (with `degrees`), or tf (with `base`)."""

    topic: str
    frame: str = ""  # that they are in
    global_frame: str = ""
    degrees: tuple[str, ...] = ()  # the fields of latitude and longitude
    base: str = ""  # the robot's frame
    datum: Datum | None = None
    tf: str = ""  # topics, if the bag has them
    tf_static: str = ""
    bodies: tuple[str, ...] = ()  # the frames that the poses may be of; fixes have none
    chain: tuple[str, ...] = ()  # the frames whose links in tf lead into the global frame
    moving_mount: bool = False  # whether tf may move the sensor on the robot

    def describe(self) -> str:
        """The source and the frame, in a few words."""
        if self.degrees:
            return f"fixes from {self.topic}"
        source = f"{self.topic} ({self.base})" if self.base else self.topic
        through = " through tf" * (self.frame != self.global_frame)
        frame = f" in frame '{self.global_frame}'" * bool(self.global_frame)
        return f"poses from {source}{through}{frame}"


def namespace(topic: str) -> str:
    """The first part of a topic's name, if it has several."""
    first, slash, _ = topic.lstrip("/").partition("/")
    return first if slash else ""


def choose_poses(bag: Bag, settings: Settings, sensor: str, wanted: str, frame: str) -> PoseSource:
    """The source called `wanted`, or else the best for the topic `sensor`. `frame` may be empty."""
    topic = bag.find(wanted) if wanted else ""
    if topic is None:
        raise ValueError(f"--pose: there are no messages on '{wanted}'. {bag.listing()}")
    # Settings cannot tell a default from the same name given, but any other name was given.
    frame = frame or settings.global_frame * (settings.global_frame != Settings.global_frame)
    search = _Search(bag, settings, sensor, topic, frame.lstrip("/"))
    return search.with_tf(search.named(topic) if topic else search.best())


class _Search:
    def __init__(self, bag: Bag, settings: Settings, sensor: str, topic: str, frame: str) -> None:
        self._bag, self._settings, self._sensor = bag, settings, sensor
        self._insist, self._goal = bool(frame), frame or Settings.global_frame
        self._datum = Datum(*settings.datum) if settings.datum else None
        self._bases = base_frames(settings.robot_frame.lstrip("/"), namespace(topic or sensor))
        self._tf, self._static = (self._tf_topic(topic or sensor, end) for end in ("", "_static"))
        if topic and bag.types[topic] in _TF_TYPES:
            self._tf = topic

    def with_tf(self, poses: PoseSource) -> PoseSource:
        """Add what tf has to tell about these poses and the sensor's mount."""
        if poses.degrees:
            return poses
        poses = replace(poses, tf=self._tf, tf_static=self._static)
        if poses.base or poses.frame != poses.global_frame:
            ends = poses.base or poses.frame, poses.global_frame
            poses = replace(poses, chain=tuple(f for end in ends for f in self._tree.ancestry(end)))
        if named := self._settings.sensor_frame:
            mount = find_mount(self._tree, poses.bodies, named, "", ())
            poses = replace(poses, moving_mount=mount is None or mount.stamp is not None)
        return poses

    def named(self, topic: str) -> PoseSource:
        kind = self._bag.types[topic]
        if kind in _TF_TYPES:
            return self._required_tf()
        if self._settings.robot_frame:
            raise ValueError("--robot-frame takes poses from tf alone: leave out it or --pose")
        if kind in POSE_TYPES:
            return self._framed(self._poses(topic))
        if not self._degrees(topic):
            self._bag.first(topic)  # This tells of a missing definition.
            raise ValueError(
                f"--pose: {topic} has type {kind}: expected one of {', '.join(POSE_TYPES)}, "
                f"tf, or a message with latitude and longitude. {self._bag.listing()}"
            )
        if (fixes := self._fixes(topic)) is None:
            raise ValueError(f"{topic} never has a steady fix: choose other poses with --pose")
        return fixes

    def best(self) -> PoseSource:
        if self._settings.robot_frame:
            return self._required_tf()
        if own := self._fixes(self._sensor):
            return own
        types = self._bag.types
        topics = [t for t in sorted(types) if not _NOT_THE_ROBOT.search(t.rpartition("/")[2])]
        odometry, *others = (
            [self._poses(topic) for topic in topics if types[topic] == kind] for kind in POSE_TYPES
        )
        tf = list(filter(None, [self._from_tf()]))
        # AMCL's poses stop whenever the robot does, and its tf does not.
        for group in (odometry, tf, *others):
            if localised := [poses for poses in group if self._linked(poses.frame)]:
                return self._framed(self._only(localised))
        fixes = [] if self._insist else list(filter(None, map(self._fixes, topics)))
        standard = [poses for poses in fixes if types[poses.topic] == FIX_TYPE]
        for group in (standard, fixes, odometry, *others, tf):
            if group:
                return self._framed(self._only(group))
        if self._insist and (fixes := list(filter(None, map(self._fixes, topics)))):
            return self._only(fixes)
        for topic in topics:
            if not types[topic].startswith(COMMON) and not self._bag.fields(topic):
                raise ValueError(
                    f"no poses were found, but {types[topic]} is not defined: add --msg with a "
                    f"folder of .msg files. {self._bag.listing()}"
                )
        raise ValueError(
            "no topic has poses or a steady GPS fix, and tf does not move base_link: use --pose "
            f"TOPIC, or --robot-frame FRAME for tf. {self._bag.listing()}"
        )

    def _only(self, group: list[PoseSource]) -> PoseSource:
        """The one that is nearest the sensor by name, then in the global frame, then filtered."""
        parts = self._sensor.split("/")[:-1]

        def rank(poses: PoseSource) -> tuple[int, bool, bool]:
            shared = len(commonprefix([parts, poses.topic.split("/")[:-1]]))
            return shared, poses.frame == self._goal, "filtered" in poses.topic

        best = [poses for poses in group if rank(poses) == max(map(rank, group))]
        if len(best) > 1:
            names = ", ".join(poses.topic for poses in best)
            raise ValueError(
                f"{names} could each give the poses: choose with --pose. {self._bag.listing()}"
            )
        return best[0]

    def _poses(self, topic: str) -> PoseSource:
        _, message = self._bag.first(topic)
        bodies = base_frames(getattr(message, "child_frame_id", ""), namespace(topic))
        return PoseSource(topic, frame_of(message), datum=self._datum, bodies=tuple(bodies))

    def _degrees(self, topic: str) -> tuple[str, ...]:
        kind = self._bag.types[topic]
        fields = {} if kind.startswith(COMMON) and kind != FIX_TYPE else self._bag.fields(topic)
        real = [name for name, each in fields.items() if each.startswith("float")]
        names = [next((n for n in real if n.lower() in usual), "") for usual in _DEGREES]
        return tuple(names) if all(names) else ()

    def _fixes(self, topic: str) -> PoseSource | None:
        if not (degrees := self._degrees(topic)):
            return None
        fixes = np.empty((0, 2))
        for block in self._bag.blocks([topic], size=SAMPLE_BYTES):
            new = series.fixes(block[topic], degrees).values
            if len(fixes := np.vstack([fixes, new[has_fix(new)]])) >= _FIXES:
                break
        datum = choose_datum(self._settings, fixes)
        return datum and PoseSource(topic, degrees=degrees, datum=datum)

    def _from_tf(self) -> PoseSource | None:
        for base in self._bases if self._tf else ():
            frame = self._goal if self._linked(base) else self._tree.root(base)
            if frame != base:
                pose = self._tree.lookup(base, None, frame)
                if pose is None or pose.stamp is not None:  # A fixed frame is no robot's.
                    return PoseSource(self._tf, frame, base=base, datum=self._datum, bodies=(base,))
        return None

    def _required_tf(self) -> PoseSource:
        if (poses := self._from_tf()) is None:
            frames = ", ".join(self._tree.frames()) or "none"
            raise ValueError(
                f"tf does not move '{self._bases[-1]}': set --robot-frame to one of its frames "
                f"({frames}), or use --pose TOPIC"
            )
        return self._framed(poses)

    def _framed(self, poses: PoseSource) -> PoseSource:
        if poses.degrees or not poses.frame:
            return poses
        if self._linked(poses.frame):
            return replace(poses, global_frame=self._goal)
        if self._insist:
            raise ValueError(
                f"poses on {poses.topic} are in frame '{poses.frame}', which tf does not link to "
                f"'{self._goal}': use --global-frame {poses.frame}, or leave that option out"
            )
        return replace(poses, global_frame=poses.frame)

    def _linked(self, frame: str) -> bool:
        return frame == self._goal or self._tree.root(frame) == self._tree.root(self._goal)

    def _tf_topic(self, near: str, ending: str) -> str:
        """That of the innermost namespace around `near`, or else the only one."""
        types, name = self._bag.types, f"tf{ending}"
        found = [t for t in types if types[t] in _TF_TYPES and t.rpartition("/")[2] == name]
        around = [topic for topic in found if near.startswith(topic.removesuffix(name))]
        return max(around, key=len) if around else found[0] if len(found) == 1 else ""

    @cached_property
    def _tree(self) -> TransformTree:
        tree = TransformTree()
        tree.add(self._first_transforms(self._static), static=True)
        tree.add(self._first_transforms(self._tf))
        if self._bag.counts[self._tf] > _SURVEYED and self._goal not in tree.frames():
            tree.add(self._first_transforms(self._tf, containing=self._goal.encode()))
        return tree

    def _first_transforms(self, topic: str, containing: bytes = b"") -> series.Series:
        parts, count = [], 0
        for block in self._bag.blocks([topic], size=SAMPLE_BYTES, containing=containing):
            parts.append(series.transforms(block[topic]))
            if (count := count + sum(map(len, block[topic]))) >= _SURVEYED:
                break
        return series.Series.merge(parts)
