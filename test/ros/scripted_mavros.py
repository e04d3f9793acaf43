"""A stand-in for MAVROS and the vehicle behind it, with MAVROS's topics, QoS and timeouts.

Points are complex numbers: true metres east and north of `SITE`. The vehicles are several times
as fast as real ones, to keep the tests short.
"""

import cmath
import math

from geometry_msgs.msg import PoseStamped
from mavros_msgs.msg import ExtendedState, State
from mavros_msgs.srv import MessageInterval
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import BatteryState, NavSatFix, Temperature
from std_msgs.msg import Header

from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.ros.poses import pose_message

SITE = Datum(10.0, 20.0)
RATE = 20  # steps a second. Time is counted in steps, so a busy machine slows the vehicle.
CONN_TIMEOUT = 10 * RATE  # MAVROS's
_STATE_QOS = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_EARTH = 6371000.0  # metres; an autopilot's local frame lies on a sphere
_STANDBY, _ACTIVE = 3, 4


def temperature(point):
    return 20 + 5 * math.exp(-(abs(point - (40 + 15j)) ** 2) / (2 * 15**2))


def degrees(point):
    return SITE.to_degrees([point.real, point.imag])[0].tolist()


class Vehicle:
    """A test is the pilot: it sets `mode`, `armed` and `z`, and cuts `linked` or `sensing`."""

    guided = ""

    def __init__(self, node, position, origin, mode, streams):
        self.position, self.z, self.yaw, self.target = position, 0.0, 0.0, None
        self.mode, self.armed, self.flying, self.linked, self.sensing = mode, True, True, True, True
        self.charge, self.steps, self.track, self.setpoints = 0.9, 0, [], []
        self.streams, self._origin, self._heard = set(streams), degrees(origin), 0
        self._node = node

        def advertise(kind, topic, qos=qos_profile_sensor_data):
            return node.create_publisher(kind, topic, qos).publish

        self._state = advertise(State, "mavros/state", _STATE_QOS)
        self._extended = advertise(ExtendedState, "mavros/extended_state", _STATE_QOS)
        self._pose = advertise(PoseStamped, "mavros/local_position/pose")
        self._fix = advertise(NavSatFix, "mavros/global_position/global")
        self._battery = advertise(BatteryState, "mavros/battery")
        self._sensor = advertise(Temperature, "measurement")
        topic = "mavros/setpoint_position/local"
        node.create_subscription(PoseStamped, topic, self._on_setpoint, qos_profile_sensor_data)
        node.create_service(MessageInterval, "mavros/set_message_interval", self._on_interval)
        node.create_timer(1 / RATE, self._step)
        self._state(State())

    @property
    def local(self):
        (latitude, longitude), (south, west) = degrees(self.position), self._origin
        east = (longitude - west) * math.cos(math.radians(south))
        return complex(east, latitude - south) * math.radians(_EARTH)

    def restart(self, origin):
        """Boot anew, as after a change of battery."""
        self._origin, self.target = degrees(origin), None

    def _on_interval(self, request, response):
        self.streams.add(request.message_id)
        response.success = True
        return response

    def _on_setpoint(self, message):
        if self.linked:
            p = message.pose.position
            point = self.position + complex(p.x, p.y) - self.local
            self.setpoints.append((self.steps, point, p.z))
            if self.mode == self.guided:
                self.target = point, p.z

    def _step(self):
        self.steps += 1
        if self.mode != self.guided:
            self.target = None
        self.move(1 / RATE)
        self.track.append(self.position)
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id="map")
        if self.sensing and self.steps % 2:
            reading = temperature(self.position)
            self._sensor(Temperature(header=Header(stamp=header.stamp), temperature=reading))
        if self.linked:
            self._heard = self.steps
            self._report(header)
        elif self.steps - self._heard == CONN_TIMEOUT:
            self._state(State(header=header))

    def _report(self, header):
        if self.steps % 2 == 0 and 32 in self.streams:
            local = self.local
            pose = pose_message("map", (local.real, local.imag), self.yaw)
            pose.header, pose.pose.position.z = header, self.z
            self._pose(pose)
        if self.steps % 10 == 1 and {24, 33} <= self.streams:
            fix = NavSatFix(header=header)
            fix.status.status, (fix.latitude, fix.longitude) = 0, degrees(self.position)
            self._fix(fix)
        if self.steps % RATE == 0:
            status = _ACTIVE if self.flying or self.guided == "OFFBOARD" else _STANDBY
            fields = {"armed": self.armed, "mode": self.mode, "system_status": status}
            self._state(State(header=header, connected=True, **fields))
            if 245 in self.streams:
                self._extended(ExtendedState(header=header, landed_state=1 + self.flying))
            if 147 in self.streams:
                self._battery(BatteryState(percentage=self.charge, present=True, location="id0"))


class Boat(Vehicle):
    """ArduPilot Rover: it sends nothing until asked, and keeps a position target for ever."""

    guided = "GUIDED"
    RADIUS, CURRENT = 3.0, 0.4 + 0.3j
    _CRUISE, _ACCELERATION, _WP_RADIUS = 5.0, 5.0, 2.0

    def __init__(self, node, position, origin=-400 - 900j):
        super().__init__(node, position, origin, "MANUAL", ())
        self.speed, self._station = 0.0, position

    def move(self, seconds):
        gap = self.target[0] - self.position if self.target else 0j
        if self.target and abs(gap) <= self._WP_RADIUS:
            self._station, self.target = self.target[0], None
        if self.target:
            speed = min(self._CRUISE, math.sqrt(self._ACCELERATION * abs(gap)))
            wanted, drift = speed * gap / abs(gap) - self.CURRENT, self.CURRENT
            turn = math.remainder(cmath.phase(wanted) - self.yaw, math.tau)
            most = self.speed * seconds / self.RADIUS
            self.yaw += max(-most, min(turn, most))
            self._station = self.position
        else:  # It drifts, until the loiter radius makes it stem the current.
            adrift = abs(self.position - self._station) < self._WP_RADIUS
            wanted, drift = 0j, self.CURRENT * (adrift and self.mode == self.guided)
        most = self._ACCELERATION * seconds
        self.speed += max(-most, min(abs(wanted) - self.speed, most))
        self.position += (cmath.rect(self.speed, self.yaw) + drift) * seconds


class Multicopter(Vehicle):
    """PX4: OFFBOARD needs a stream of setpoints, and a gap sets off the failsafe."""

    guided = "OFFBOARD"
    SAG = 0.2  # metres below its setpoint
    _GAIN, _FASTEST, _ACCELERATION, _COM_OF_LOSS_T = 2.0, 12.0, 15.0, RATE

    def __init__(self, node, position):
        super().__init__(node, position, position, "POSCTL", (24, 32, 33, 147, 245))
        self.velocity = 0j

    @property
    def accepts_offboard(self):
        """Whether setpoints have come at over 2 Hz for more than a second."""
        ages = [self.steps - step for step, _, _ in self.setpoints[-30:]]
        return sum(age < RATE for age in ages) > 2 and max(ages) > RATE

    def move(self, seconds):
        if self.mode == self.guided and self.steps - self.setpoints[-1][0] > self._COM_OF_LOSS_T:
            self.mode, self.target = "AUTO.LOITER", None
        wanted = 0j
        if self.target and self.flying:
            wanted = _limited(self._GAIN * (self.target[0] - self.position), self._FASTEST)
            self.z += (self.target[1] - self.SAG - self.z) * self._GAIN * seconds
        self.velocity += _limited(wanted - self.velocity, self._ACCELERATION * seconds)
        self.position += self.velocity * seconds


def _limited(vector, most):
    return vector if abs(vector) <= most else vector * most / abs(vector)
