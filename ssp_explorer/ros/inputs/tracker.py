"""Poses from the odom topic, from tf or from an autopilot, and the sensor's mount on the robot."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from rclpy.node import Node

from ssp_explorer.arrays import Floats
from ssp_explorer.ros.inputs.autopilot import POSE, Autopilot
from ssp_explorer.ros.inputs.frames import TfFrames
from ssp_explorer.ros.inputs.georeference import Georeference
from ssp_explorer.ros.inputs.topics import CLOCK_ADVICE, Topic
from ssp_explorer.sensing.fixes import has_fix
from ssp_explorer.sensing.messages import FIX_TYPE, POSE_TYPES, fix_of, frame_of, pose_of, stamp_of
from ssp_explorer.sensing.mount import base_frames
from ssp_explorer.sensing.synchronizer import Synchronizer
from ssp_explorer.sensing.trajectory import Poses
from ssp_explorer.settings import Settings

_DISCOVERY = 2.0  # seconds in which odom's silence is no reason to turn to tf


class Tracker:
    """Feeds a `Synchronizer` with poses. With an `autopilot`, they come from that alone."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        clock: Callable[[], float],
        frames: TfFrames,
        earth: Georeference,
        synchronizer: Synchronizer,
        autopilot: Autopilot | None = None,
    ) -> None:
        self._autopilot, name = autopilot, autopilot.name(POSE) if autopilot else "odom"
        self.topic = Topic(node, name, clock, self._on_pose, (*POSE_TYPES, FIX_TYPE))
        self._settings, self._frames = settings, frames
        self._earth, self._synchronizer = earth, synchronizer
        self._received: list[tuple[float, Any]] = []  # messages, with their stamps
        self._bases = base_frames(settings.robot_frame, node.get_namespace())
        self._body = ""  # the frame whose poses these are, if they say
        self._from_tf = False
        self._started = time.monotonic()
        self._valid = self._stamp = -math.inf  # the last finite pose's arrival, and its stamp
        self._unmounted = False

    def update(self, now: float, header_frame: str) -> None:
        """Take a pose from tf if odom gives none. `header_frame` is that of the readings."""
        settings = self._settings
        if not settings.robot_frame:
            self.topic.update()
        self._take_received()
        silent = now - self.topic.last_received > settings.pose_timeout
        expected = not self._autopilot and time.monotonic() - self._started >= _DISCOVERY
        # Staying with tf while it lasts suits AMCL, whose poses stop whenever the robot does.
        if settings.robot_frame or self._from_tf or (silent and expected):
            self._follow_tf(now)
        mounted = self._synchronizer.find_mount(self.bodies, header_frame)
        tracked = len(self._synchronizer.trajectory.poses) > 0
        self._unmounted = bool(settings.sensor_frame) and tracked and not mounted

    def restart(self) -> None:
        """Forget all times, as the clock has jumped."""
        self._received.clear()
        self.topic.last_received = self._valid = self._stamp = -math.inf

    def problem(self, now: float) -> str | None:
        """Why there is no position."""
        timeout, name = self._settings.pose_timeout, self.topic.name
        synchronizer = self._synchronizer
        if synchronizer.position(now) is not None:
            return "the pose is over 10 km from the area: check localisation and the datum"
        if self._autopilot:
            if problem := self._autopilot.problem() or self.topic.silence(now, timeout):
                return problem
        elif self._from_tf:
            name = "tf"
        elif self._settings.robot_frame:
            return (
                f"robot_frame is '{self._settings.robot_frame}' and global_frame is "
                f"'{self._frames.global_frame}', but {self._frames.cause()}"
            )
        elif silence := self.topic.silence(now, timeout):
            base = self._bases[-1]
            return f"{silence}, and there is no '{base}' to follow: {self._frames.cause()}"
        elif now - self._valid > timeout:
            flaw = (
                "messages with no fix"
                if self.topic.type_name == FIX_TYPE
                else "NaN or infinite poses"
            )
            return f"{name} carries only {flaw}"
        elif self.topic.type_name == FIX_TYPE and self._earth.datum is None:
            return None  # The georeference says why.
        if abs(now - self._stamp) > timeout:
            return (
                f"stamps on {name} are more than {timeout:g} s from this node's clock: "
                + CLOCK_ADVICE
            )
        if not synchronizer.fresh(now):
            # Without glitches, this is only the moment for which a first pose is held.
            jumping = f"poses on {name} keep jumping: check localisation and max_speed"
            return jumping if synchronizer.glitches else None
        return self._frames.explain(synchronizer.frame)

    def warning(self) -> str | None:
        """Say so if `sensor_frame` is not being honoured."""
        if not self._unmounted:
            return None
        cause = "fixes have no heading" if self.headless else "tf does not link it to the robot"
        return (
            f"sensor_frame is '{self._settings.sensor_frame}', but {cause}: "
            "readings are placed at the robot's position"
        )

    @property
    def bodies(self) -> list[str]:
        """The frames that the poses may be of, on which a sensor can be mounted."""
        return [] if self.headless else [self._body] if self._body else self._bases

    @property
    def headless(self) -> bool:
        """Whether the poses are fixes, which have no heading."""
        return self.topic.type_name == FIX_TYPE and not self._from_tf

    def _on_pose(self, now: float, message: Any) -> None:
        if not self._from_tf:
            self._received.append((stamp_of(message) or now, message))

    def _take_received(self) -> None:
        received, self._received = self._received, []
        for frame, group in groupby(received, lambda each: frame_of(each[1])):
            stamps, messages = zip(*group)
            if self.headless:
                self._take_fixes(stamps, messages)
            else:
                self._body = getattr(messages[-1], "child_frame_id", self._body)
                _, positions, rotations, speeds = zip(*map(pose_of, messages))
                self._take_poses(Poses(stamps, positions, rotations, speeds, frame))

    def _take_poses(self, poses: Poses) -> None:
        if self._autopilot:
            placed = self._autopilot.place(poses.time, poses.position, poses.rotation)
            if placed is None:
                return
            poses = Poses(
                poses.time, placed, poses.rotation, poses.speed, self._frames.global_frame
            )
        self._synchronizer.add_poses(poses)
        self._note_valid(poses.time[poses.known])

    def _take_fixes(self, stamps: Sequence[float], messages: Sequence[Any]) -> None:
        fixes = np.array([fix_of(message) or (math.nan, math.nan) for message in messages])
        real = has_fix(fixes)
        self._note_valid(np.array(stamps)[real])
        if (points := self._earth.project(fixes)) is None:
            self._synchronizer.invalid_poses += int((~real).sum())
        else:
            self._synchronizer.add_poses(Poses.level(stamps, points))

    def _note_valid(self, stamps: Floats) -> None:
        if len(stamps):
            self._valid, self._stamp = self.topic.last_received, float(stamps[-1])

    def _follow_tf(self, now: float) -> None:
        timeout = self._settings.pose_timeout
        for base in self._bases:
            pose = self._frames.lookup(base, None)
            if pose and pose.stamp and abs(now - pose.stamp) <= timeout:
                # What is older than the timeout may have been counted from odom already.
                continued = self._from_tf and pose.stamp >= self._stamp
                after = self._stamp if continued else now - timeout
                self._switch(from_tf=True)
                self._body, self._stamp = base, pose.stamp
                self._synchronizer.add_poses(Poses.of_frame(self._frames, base, after, pose.stamp))
                return
        self._switch(from_tf=False)

    def _switch(self, from_tf: bool) -> None:
        if from_tf != self._from_tf:
            self._from_tf = from_tf
            self._synchronizer.forget_poses()
