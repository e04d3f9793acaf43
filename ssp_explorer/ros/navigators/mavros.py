"""Drives an ArduPilot or PX4 vehicle by position setpoints. It never arms or changes mode.

ArduPilot keeps a position setpoint for ever. Each one therefore lies on the route and only a little
ahead, so that a vehicle which hears no more stops there.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile

from ssp_explorer.arrays import Floats, Point
from ssp_explorer.mission.navigator import GoalStatus, Route
from ssp_explorer.ros.endpoints import advertise
from ssp_explorer.ros.inputs.autopilot import Autopilot
from ssp_explorer.ros.navigators.mavros_control import GUIDED, Control
from ssp_explorer.ros.navigators.mavros_pursuit import Pursuit, lookahead
from ssp_explorer.ros.outputs.publishers import WaypointTopic
from ssp_explorer.ros.poses import pose_message
from ssp_explorer.settings import Settings

_SETPOINT = "setpoint_position/local"
# PX4 enters OFFBOARD only while setpoints come. ArduPilot has the first two modes too, in which it
# ignores them.
_PX4_MODES = ("MANUAL", "ACRO", "STABILIZED", "RATTITUDE", "ALTCTL", "POSCTL", "AUTO.", "OFFBOARD")

# In seconds.
_PERIOD = 0.1  # PX4 needs more than two setpoints a second.
_REPEAT_FOR = 1.0  # Nothing acknowledges a setpoint.
_BRAKING = 1.0  # of travel to the place of a stop, as a boat would circle back to one behind it


class MavrosNavigator:
    """A mission's `Navigator`. `settings` gives those that are in force."""

    drives = hands_over = True

    def __init__(
        self,
        node: Node,
        autopilot: Autopilot,
        waypoint: WaypointTopic,
        settings: Callable[[], Settings],
    ) -> None:
        self._node, self._autopilot, self._control = node, autopilot, Control(autopilot)
        self._waypoint, self._settings = waypoint, settings
        self._pursuit: Pursuit | None = None
        self._setpoint: tuple[Point, float] | None = None  # in the autopilot's frame, with a yaw
        self._repeat_until, self._ticked = -math.inf, time.monotonic()
        topic = autopilot.name(_SETPOINT)
        self._publisher = advertise(node, PoseStamped, topic, QoSProfile(depth=1))
        node.create_timer(_PERIOD, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def problem(self) -> str | None:
        """The vehicle must be linked, located, armed, and in GUIDED or OFFBOARD."""
        self._check_control()
        if problem := self._control.problem():
            return problem
        if not self._publisher.get_subscription_count():
            name = self._autopilot.name(_SETPOINT)
            return f"nothing subscribes to {name}: enable MAVROS's setpoint_position plugin"
        return None

    def taken_over(self) -> bool:
        """Whether the pilot, or a failsafe, has changed the mode."""
        return self._control.taken_over

    def remaining(self) -> float | None:
        """Metres along the route to the goal."""
        return self._pursuit.remaining if self._pursuit else None

    def path(self) -> Floats | None:
        """The autopilot plans no path of its own."""
        return None

    def send(self, route: Route) -> None:
        """Lead the vehicle along the route. One that is under way does not slow down."""
        if (position := self._position()) is None:
            self.cancel(None)
            return
        lead = math.dist(position, self._pursuit.setpoint) if self._pursuit else 0.0
        self._pursuit = Pursuit(route, position, min(lead, lookahead(self._settings())))
        self._waypoint.publish(route.goal, route.heading)
        self._tick()

    def poll(self, position: Point) -> GoalStatus:
        """Judge arrival by distance, as nobody reports it."""
        if self._pursuit is None:
            return GoalStatus.FAULT
        arrived = self._pursuit.arrived or self._pursuit.route.reached_from(position)
        return GoalStatus.SUCCEEDED if arrived else GoalStatus.ACTIVE

    def cancel(self, stop_at: Point | None) -> None:
        """Hold the place on the route at which the vehicle can stop."""
        if self._pursuit and self._position():
            self._aim(self._pursuit.ahead(_BRAKING * self._autopilot.speed), self._pursuit.heading)
        self._pursuit = None
        self._waypoint.release()

    def settled(self) -> bool:
        """Whether the last setpoint has been repeated often enough."""
        return time.monotonic() >= self._repeat_until

    def _tick(self) -> None:
        self._check_control()
        now = time.monotonic()
        seconds, self._ticked = now - self._ticked, now
        if self._pursuit and (position := self._position()):
            before = self._pursuit.setpoint
            self._pursuit.advance(position, seconds, self._settings())
            if self._pursuit.setpoint != before or not self._pursuit.arrived:
                self._aim(self._pursuit.setpoint, self._pursuit.heading)
        self._stream()

    def _check_control(self) -> None:
        """Forget every order once control is lost, so that none is obeyed when it comes back."""
        idle = self._autopilot.mode == GUIDED and self._pursuit is None and self.settled()
        self._control.update(time.monotonic(), idle=idle)
        if self._control.height is None:
            self._pursuit = self._setpoint = None
            self._repeat_until = -math.inf

    def _stream(self) -> None:
        """PX4 always needs setpoints. ArduPilot is left in peace at a stop, so a boat loiters."""
        mode, pose, height = self._autopilot.mode, self._autopilot.pose, self._control.height
        wanted = not self.settled() if mode == GUIDED else (mode or "").startswith(_PX4_MODES)
        if pose and (height is None or self._setpoint is None):
            self._setpoint = (pose.x, pose.y), pose.yaw
            height = pose.z if height is None else height
        if wanted and self._setpoint and height is not None:
            message = pose_message(self._settings().global_frame, *self._setpoint)
            message.header.stamp = self._node.get_clock().now().to_msg()
            message.pose.position.z = height
            self._publisher.publish(message)

    def _aim(self, point: Point, heading: float) -> None:
        assert self._autopilot.offset is not None
        x, y = np.subtract(point, self._autopilot.offset).tolist()
        self._setpoint, self._repeat_until = ((x, y), heading), time.monotonic() + _REPEAT_FOR

    def _position(self) -> Point | None:
        """The vehicle's place in the global frame."""
        pose, offset = self._autopilot.pose, self._autopilot.offset
        if pose is None or offset is None:
            return None
        return pose.x + float(offset[0]), pose.y + float(offset[1])
