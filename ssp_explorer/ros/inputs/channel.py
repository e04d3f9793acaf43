"""A sensor beside the main one, whose readings are placed by the poses that `Inputs` has."""

from __future__ import annotations

import math
from dataclasses import replace

from rclpy.node import Node

from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.readings import NO_READINGS, Readings
from ssp_explorer.ros.inputs.robot import Inputs
from ssp_explorer.ros.inputs.sensor import Sensor
from ssp_explorer.sensing.synchronizer import Synchronizer
from ssp_explorer.settings.channels import Channel

_PLACE_EVERY = 0.5  # seconds; a batch costs the same whatever its size, and no goal waits for it


class ChannelInput:
    """Reads the topic that has the channel's name. Nothing that goes wrong here stops the robot."""

    def __init__(self, node: Node, channel: Channel, inputs: Inputs) -> None:
        self._name, self._number, self._inputs = channel.name, channel.number, inputs
        self._settings = settings = replace(channel.settings, samples=inputs.settings.samples)
        field, prefix = settings.measurement_field, f"{channel.name}."
        self._sensor = Sensor(node, channel.name, inputs.now, field, prefix)
        self._synchronizer = Synchronizer(settings, inputs.frames, channel=channel.number)
        self._last_tried = self._last_placed = -math.inf
        self._mounted = True

    def update(self, robot: RobotState) -> Readings:
        """The valid readings since the last call, which must follow that of `Inputs.update`."""
        sensor, synchronizer, now = self._sensor, self._synchronizer, robot.now
        if (samples := self._inputs.settings.samples) != self._settings.samples:
            self._settings = replace(self._settings, samples=samples)
            self._restart()
        elif robot.clock_jumped:
            self._restart()
        sensor.topic.update()
        if samples:
            readings = sensor.spot_readings(self._settings, self._number)
            synchronizer.placed += int(readings.valid.sum())
            synchronizer.invalid += int((~readings.valid).sum())
        elif abs(now - self._last_tried) >= min(_PLACE_EVERY, self._settings.sensor_timeout / 2):
            self._last_tried = now
            synchronizer.follow(self._inputs.synchronizer)
            self._mounted = synchronizer.find_mount(self._inputs.bodies, sensor.frame)
            synchronizer.add_measurements(*sensor.take())
            readings = synchronizer.place(now)
        else:
            return NO_READINGS
        if readings.valid.any():
            self._last_placed = now
        return readings[readings.valid]

    def problems(self, robot: RobotState) -> list[str]:
        """Say, naming the channel, why it gives no readings or places them badly."""
        settings, located = self._settings, robot.position is not None
        valid = robot.now - self._last_placed <= settings.sensor_timeout
        found = [
            self._sensor.problem(
                settings, self._synchronizer, robot.now, valid=valid, located=located
            )
        ]
        if settings.sensor_frame and located and not self._mounted:
            found.append(
                f"nothing links '{settings.sensor_frame}' to the robot's heading, so readings "
                "are placed at the robot's position"
            )
        return [f"channel {self._name}: {problem}" for problem in found if problem]

    def figures(self) -> dict[str, float]:
        """The counters, each after the channel's name."""
        synchronizer, name = self._synchronizer, self._name
        return {
            f"{name}.readings": synchronizer.placed,
            f"{name}.dropped_readings": synchronizer.invalid,
            f"{name}.unplaced_readings": synchronizer.unplaced,
        }

    def _restart(self) -> None:
        self._synchronizer.unplaced += self._sensor.take().shape[1]
        self._synchronizer.drop_waiting()
        self._sensor.topic.last_received = self._last_placed = -math.inf
