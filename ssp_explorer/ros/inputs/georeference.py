"""Where on Earth the global frame lies."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.node import Node

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.ros.endpoints import subscribe
from ssp_explorer.ros.inputs.topics import SENSOR_QOS, load_type
from ssp_explorer.sensing.fixes import AGREEING, has_fix, project, steady_fix
from ssp_explorer.settings import SettingError, Settings

_SERVICE, _WITNESS = "fromLL", "odometry/gps"
_ASK_EVERY = 2.0  # seconds
_SAME_PLACE = 0.05  # metres by which two datums may differ and be one
_FARTHEST = 200e3  # metres from the origin to the area


class Georeference:
    """`datum` is None until the frame's position is certain, as a guess would misdirect the robot.

    The parameter comes first. A frame that is the node's own, as nobody is sent goals in it, may
    lie anywhere. So may that of an autopilot's mission, whose setpoints are converted. Any other is
    robot_localization's, and may differ from the `saved` one.
    """

    def __init__(self, node: Node, settings: Settings, saved: Datum | None) -> None:
        self.datum: Datum | None = None
        self._node, self._settings, self._saved = node, settings, saved
        site = settings.geo_area()
        self._near = site.centre if site else None  # a position at which to ask
        self._fixes = np.empty((0, 2))  # the latest, until some agree
        self._navsat: _NavSat | None = None
        self._given = bool(settings.datum)
        self._own = settings.navigator == "mavros"
        if self._given:
            self._adopt(Datum(*settings.datum))
        area = site.in_frame(self.datum)[0] if site and self.datum else None
        if area and np.abs(area.bounds).min(axis=1).max() > _FARTHEST:
            expected = (
                f"a place within {_FARTHEST / 1000:g} km of the area "
                "(latitude comes first here, and longitude in GeoJSON)"
            )
            raise SettingError("datum", expected, list(settings.datum))

    @property
    def needed(self) -> bool:
        """Whether the area or the map is already tied to a place on Earth."""
        return bool(self.datum or self._saved or self._settings.geographic)

    def locate(self, fix: Sequence[float], local: Floats) -> Floats:
        """The place in the global frame of a fix that an autopilot has at `local` in its own.

        A new mission takes the autopilot's origin for its datum.
        """
        if self.datum is None:
            origin = Datum(*Datum(*fix).to_degrees(-local)[0].tolist())
            self._adopt(self._saved if self._saved and not self._saved.yaw else origin)
        assert self.datum
        return np.asarray(self.datum.to_metres(fix)[0])

    def project(self, fixes: Floats) -> Floats | None:
        """The (n, 2) fixes in the global frame, or None while there is no datum."""
        if self.datum is None:
            self._own = self._settings.navigator == "none"
            self._fixes = np.vstack([self._fixes[1 - AGREEING :], fixes[has_fix(fixes)]])
            self._near = self._near or steady_fix(self._fixes)
            if self._own and (origin := self._saved or self._near):
                self._adopt(origin)
        return project(self.datum, fixes) if self.datum else None

    def update(self) -> None:
        """Keep asking robot_localization, whose datum is set late and may be set again."""
        if self._given or self._own or (near := self._near) is None:
            return
        self._navsat = self._navsat or _NavSat(self._node, self._settings.global_frame)
        if found := self._navsat.poll(near):
            probes = near.probes()
            moved = self.datum is None or (
                np.abs(found.to_metres(probes) - self.datum.to_metres(probes)).max() > _SAME_PLACE
            )
            if moved:
                self._adopt(found)

    def problem(self) -> str | None:
        """Why latitudes and longitudes cannot be used."""
        if self.datum is not None or self._navsat is None:
            return None
        return (
            f"the place of frame '{self._settings.global_frame}' on Earth is unknown: "
            f"set parameter 'datum', or use robot_localization ({self._navsat.problem})"
        )

    def _adopt(self, datum: Datum) -> None:
        self.datum = datum
        self._node.get_logger().info(
            f"frame '{self._settings.global_frame}' has datum "
            f"[{datum.latitude:.8f}, {datum.longitude:.8f}, {datum.yaw:.6f}]"
        )


class _NavSat:
    """Learns a datum from robot_localization's navsat_transform_node."""

    def __init__(self, node: Node, global_frame: str) -> None:
        self.problem = "it is not installed"
        self._node, self._global_frame = node, global_frame.lstrip("/")
        self._kind = load_type("robot_localization/srv/FromLL")
        self._frame: str | None = None
        self._answers: list[Any] = []
        self._asked = -math.inf
        if self._kind:
            self._client = node.create_client(self._kind, _SERVICE)
            # The service does not name the frame of its answers. The node's odometry does.
            subscribe(node, Odometry, _WITNESS, self._on_odometry, SENSOR_QOS)

    def poll(self, near: Datum) -> Datum | None:
        """The datum, whenever a sound answer has come."""
        if self._answers and all(answer.done() for answer in self._answers):
            points, self._answers = [answer.result().map_point for answer in self._answers], []
            try:
                return near.aligned([(point.x, point.y) for point in points])
            except ValueError as error:
                self.problem = f"{_SERVICE} gives degenerate answers: expected {error}"
        elif self._kind and time.monotonic() - self._asked >= _ASK_EVERY:
            self._ask(near)
        return None

    def _ask(self, near: Datum) -> None:
        for answer in self._answers:
            self._client.remove_pending_request(answer)
            self.problem = f"{_SERVICE} does not answer"
        self._answers = []
        if not self._client.service_is_ready():
            self.problem = f"there is no service {_SERVICE}"
        elif self._frame is None:
            self.problem = f"{self._node.resolve_topic_name(_WITNESS)} is silent"
        elif self._frame != self._global_frame:
            self.problem = f"it works in frame '{self._frame}': set global_frame to that"
        else:
            self._asked = time.monotonic()
            for latitude, longitude in near.probes().tolist():
                request = self._kind.Request()
                request.ll_point.latitude, request.ll_point.longitude = latitude, longitude
                self._answers.append(self._client.call_async(request))

    def _on_odometry(self, message: Odometry) -> None:
        self._frame = message.header.frame_id.lstrip("/")
