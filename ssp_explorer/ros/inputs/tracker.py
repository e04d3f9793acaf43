"""Poses from the odom topic or from tf, and the sensor's place on the robot."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.ros.inputs.frames import TfFrames
from ssp_explorer.ros.inputs.georeference import Georeference
from ssp_explorer.ros.inputs.topics import CLOCK_ADVICE, Topic
from ssp_explorer.sensing.messages import FIX_TYPE, POSE_TYPES, fix_of, pose_of, stamp_of
from ssp_explorer.sensing.synchronizer import Synchronizer, base_frames, find_mount
from ssp_explorer.settings import Settings

_DISCOVERY = 2.0  # seconds in which odom's silence is no reason to turn to tf


class Tracker:
    """Feeds a `Synchronizer` with poses."""

    def __init__(
        self,
        node: Node,
        settings: Settings,
        clock: Callable[[], float],
        frames: TfFrames,
        earth: Georeference,
        synchronizer: Synchronizer,
    ) -> None:
        self.topic = Topic(node, "odom", clock, self._on_pose, (*POSE_TYPES, FIX_TYPE))
        self._settings, self._frames, self._earth, self._synchronizer = (
            settings,
            frames,
            earth,
            synchronizer,
        )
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
        silent = now - self.topic.heard > settings.pose_timeout
        expected = time.monotonic() - self._started >= _DISCOVERY
        # Staying with tf while it lasts suits AMCL, whose poses stop whenever the robot does.
        if settings.robot_frame or self._from_tf or (silent and expected):
            self._follow_tf(now)
        self._mount(header_frame.lstrip("/"))

    def restart(self) -> None:
        """Forget all times, as the clock has jumped."""
        self.topic.heard = self._valid = self._stamp = -math.inf

    def problem(self, now: float) -> str | None:
        """Why there is no position."""
        timeout, name, synchronizer = (
            self._settings.pose_timeout,
            self.topic.name,
            self._synchronizer,
        )
        if synchronizer.astray:
            return "the pose is over 10 km from the area: check localisation and the datum"
        if self._from_tf:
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
            return jumping if synchronizer.gate.rejected else None
        return self._frames.explain(synchronizer.frame)

    def warning(self) -> str | None:
        """Say so if `sensor_frame` is not being honoured."""
        if not self._unmounted:
            return None
        cause = "fixes have no heading" if self._headless else "tf does not link it to the robot"
        return (
            f"sensor_frame is '{self._settings.sensor_frame}', but {cause}: "
            "readings are placed at the robot's position"
        )

    @property
    def _headless(self) -> bool:
        return self.topic.type_name == FIX_TYPE and not self._from_tf

    def _on_pose(self, now: float, message: Any) -> None:
        if self._from_tf:
            return
        stamp = stamp_of(message) or now
        if self._take_fix(stamp, message) if self._headless else self._take_pose(stamp, message):
            self._valid, self._stamp = now, stamp

    def _take_pose(self, stamp: float, message: Any) -> bool:
        self._body = getattr(message, "child_frame_id", self._body)
        return self._synchronizer.add_pose(stamp, *pose_of(message))

    def _take_fix(self, stamp: float, message: Any) -> bool:
        if (place := fix_of(message)) is None:
            self._synchronizer.dropped_poses += 1
            return False
        if point := self._earth.project(*place):
            self._synchronizer.add_pose(stamp, self._frames.global_frame, (*point, 0.0))
        return True

    def _follow_tf(self, now: float) -> None:
        for base in self._bases:
            pose = self._frames.lookup(base, None)
            if pose and pose.stamp and abs(now - pose.stamp) <= self._settings.pose_timeout:
                self._switch(from_tf=True)
                if pose.stamp != self._stamp:
                    self._body, self._stamp = base, pose.stamp
                    frame = self._frames.global_frame
                    self._synchronizer.add_pose(pose.stamp, frame, pose.translation, pose.rotation)
                return
        self._switch(from_tf=False)

    def _switch(self, from_tf: bool) -> None:
        if from_tf != self._from_tf:
            self._from_tf = from_tf
            self._synchronizer.forget_poses()

    def _mount(self, header_frame: str) -> None:
        named = self._settings.sensor_frame
        bodies = [] if self._headless else [self._body] if self._body else self._bases
        world = self._frames.global_frame, self._synchronizer.frame.lstrip("/")
        arm = find_mount(self._frames.lookup, bodies, named, header_frame, world)
        self._unmounted = (
            bool(named) and arm is None and self._synchronizer.poses.latest is not None
        )
        self._synchronizer.arm = (arm or Transform()).translation
