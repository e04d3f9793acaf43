"""Notices an operator who drives the robot through an action other than NavigateToPose.

Every action lists its goals on a status topic of one type, so none of their own types is needed.
"""

from __future__ import annotations

import math
import time
from typing import Any

from action_msgs.msg import GoalStatusArray
from rcl_interfaces.msg import Log
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_action_status_default

from ssp_explorer.ros.endpoints import Mailbox
from ssp_explorer.ros.navigators.nav2_link import RUNNING, accepted_at, beside, goal_id_of

# These send NavigateToPose goals of their own, the first of which replaces ours.
_DELEGATING = ("follow_waypoints", "follow_gps_waypoints", "dock_robot")
# The last two are the Create 3's, and so the TurtleBot 4's.
_DIRECT = ("navigate_through_poses", "undock_robot", "dock", "undock")

# From Lyrical on, Nav2 rejects this goal while ours runs, and only its log tells of the attempt.
_REFUSAL = "Requested navigation from navigate_through_poses while another navigator is processing"
_LOG_QOS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)

# In seconds of steady time.
_NOTICE_FOR = 0.5  # a request counts this long even if it ended at once, so that a tick sees it
_HAND_OVER_WITHIN = 0.25  # for a delegating action's first goal to arrive
_DISCOVER_WITHIN = 3.0  # for the graph to show the publisher of a list that has been heard


class _Action:
    """One action's goals."""

    def __init__(self, node: Node, name: str) -> None:
        self.running = False
        self.requested = -math.inf  # when a new goal was last heard of
        self._node, self._topic = node, f"{name}/_action/status"
        self._known: set[bytes] | None = None
        self._ours_since = math.inf
        self._heard = -math.inf
        self._servers: set[bytes] = set()  # one of which published the last list
        qos = qos_profile_action_status_default
        self._mailbox = Mailbox(node, GoalStatusArray, self._topic, self._on_statuses, qos)

    def update(self, ours_since: float) -> None:
        """Take in the newest list, and drop it once its server has gone or been replaced."""
        self._ours_since = ours_since
        self._mailbox.collect()
        if self.running:
            publishers = self._node.get_publishers_info_by_topic(self._topic)
            present = {bytes(publisher.endpoint_gid) for publisher in publishers}
            self._servers = self._servers or present
            if self._servers:
                self.running = not self._servers.isdisjoint(present)
            else:
                self.running = time.monotonic() - self._heard < _DISCOVER_WITHIN

    def _on_statuses(self, message: Any) -> None:
        self._heard, self._servers = time.monotonic(), set()
        if any(map(self._is_request, message.status_list)):
            self.requested = self._heard
        self._known = set(map(goal_id_of, message.status_list))
        self.running = any(item.status in RUNNING for item in message.status_list)

    def _is_request(self, item: Any) -> bool:
        """Up to Kilted, Nav2 aborts a goal at once while ours runs, so it may never be seen to run.

        The first list is latched, and may tell of goals from long ago.
        """
        if self._known is not None:
            return goal_id_of(item) not in self._known
        during_ours = self._ours_since < math.inf and not 0 < accepted_at(item) < self._ours_since
        return during_ours or item.status in RUNNING


class Operators:
    """Watches the actions beside `action`. Call `update` before asking."""

    def __init__(self, node: Node, action: str) -> None:
        self._actions = {
            name: _Action(node, beside(node, action, name)) for name in _DELEGATING + _DIRECT
        }
        self._logger_prefix = action.split("/")[1:-1]
        self._log = Mailbox(node, Log, "/rosout", self._on_log, _LOG_QOS)

    def update(self, ours_since: float) -> None:
        """Take in the news. `ours_since` is Nav2's stamp on our goal, or infinity without one."""
        self._log.collect()
        for action in self._actions.values():
            action.update(ours_since)

    def busy(self) -> bool:
        """Whether one of the actions runs, or has just been asked for."""
        lately = time.monotonic() - _NOTICE_FOR
        return any(action.running or action.requested > lately for action in self._actions.values())

    def handing_over(self) -> bool:
        """Whether an operator's NavigateToPose goal is about to arrive."""
        lately = time.monotonic() - _HAND_OVER_WITHIN
        return any(self._actions[name].requested > lately for name in _DELEGATING)

    def _on_log(self, message: Any) -> None:
        if message.msg.startswith(_REFUSAL) and message.name.split(".")[:-1] == self._logger_prefix:
            self._actions["navigate_through_poses"].requested = time.monotonic()
