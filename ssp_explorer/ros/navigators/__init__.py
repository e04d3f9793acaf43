"""The ways in which goals reach a robot, and the choice among them."""

from __future__ import annotations

from collections.abc import Callable

from rclpy.node import Node

from ssp_explorer.mission.navigator import Navigator
from ssp_explorer.ros.inputs.robot import Inputs
from ssp_explorer.ros.navigators.mavros import MavrosNavigator
from ssp_explorer.ros.navigators.topic import SuggestingNavigator, TopicNavigator
from ssp_explorer.ros.outputs.publishers import WaypointTopic
from ssp_explorer.settings import SettingError, Settings


def make_navigator(
    node: Node,
    settings: Settings,
    wake: Callable[[], None],
    inputs: Inputs,
) -> Navigator:
    """The navigator that `settings` names. It calls `wake` when it has news."""
    waypoint, frames = WaypointTopic(node, settings.global_frame, inputs.height), inputs.frames
    if inputs.autopilot:
        return MavrosNavigator(node, inputs.autopilot, waypoint, lambda: inputs.settings)
    if settings.navigator == "none":
        return SuggestingNavigator(waypoint)
    if settings.navigator == "topic":
        return TopicNavigator(waypoint)
    try:
        from ssp_explorer.ros.navigators.nav2 import Nav2Navigator
    except ImportError as error:
        expected = f"topic or none, as nav2_msgs cannot be imported ({error})"
        raise SettingError("navigator", expected, settings.navigator) from error
    if settings.navigator == "nav2":
        return Nav2Navigator(node, settings.global_frame, waypoint, wake, frames)
    try:
        from ssp_explorer.ros.navigators.commander import CommanderSender
    except ImportError as error:
        expected = f"nav2, topic or none, as nav2_simple_commander cannot be imported ({error})"
        raise SettingError("navigator", expected, settings.navigator) from error
    return Nav2Navigator(node, settings.global_frame, waypoint, wake, frames, CommanderSender)
