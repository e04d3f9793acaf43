"""The navigators that need no Nav2 package, and the choice among all of them."""

from __future__ import annotations

from collections.abc import Callable

from rclpy.node import Node

from ssp_explorer.arrays import Floats
from ssp_explorer.mission.locator import Frames
from ssp_explorer.mission.ports import Goal, Navigator, Status
from ssp_explorer.mission.poses import Point
from ssp_explorer.ros.outputs import WaypointTopic
from ssp_explorer.settings import SettingError, Settings


class SuggestingNavigator:
    """Shows each goal on the waypoint topic, and expects nobody to follow it."""

    drives = False

    def __init__(self, waypoint: WaypointTopic) -> None:
        self._waypoint = waypoint
        self._goal: Goal | None = None

    def problem(self) -> str | None:
        """A suggestion can always be made."""
        return None

    def taken_over(self) -> bool:
        """Nothing tells of other goals."""
        return False

    def remaining(self) -> float | None:
        """Nothing tells of the path."""
        return None

    def path(self) -> Floats | None:
        """Nothing tells of the path."""
        return None

    def send(self, goal: Goal) -> None:
        """Publish `goal`."""
        self._goal = goal
        self._waypoint.publish(goal.point, goal.heading)

    def poll(self, position: Point) -> Status:
        """Judge arrival by distance, as nobody reports it. A new height renews the waypoint."""
        if self._goal and self._waypoint.update_height():
            self.send(self._goal)
        arrived = self._goal is not None and self._goal.reached_from(position)
        return Status.SUCCEEDED if arrived else Status.ACTIVE

    def cancel(self, stop_at: Point | None) -> None:
        """Forget the goal."""
        self._goal = None
        self._waypoint.release()

    def settled(self) -> bool:
        """There is no answer to wait for."""
        return True


class TopicNavigator(SuggestingNavigator):
    """Drives a robot that follows the waypoint topic."""

    drives = True

    def __init__(self, waypoint: WaypointTopic) -> None:
        super().__init__(waypoint)
        self._told: tuple[int, frozenset[bytes]] | None = None  # the audience of the last goal

    def problem(self) -> str | None:
        """A goal needs a subscriber that does more than watch."""
        followers = self._waypoint.followers
        if followers.present():
            return None
        but = f" but viewers ({', '.join(followers.viewers)})" if followers.viewers else ""
        return f"nothing subscribes to {self._waypoint.name}{but}"

    def send(self, goal: Goal) -> None:
        """Publish `goal`."""
        self._told = self._audience()
        super().send(goal)

    def poll(self, position: Point) -> Status:
        """Also repeat the goal to a new subscriber, which a volatile one would otherwise miss."""
        if self._goal and self._audience() != self._told:
            self.send(self._goal)
        return super().poll(position)

    def cancel(self, stop_at: Point | None) -> None:
        """A topic has no cancellation, so send the robot to where it is.

        That holds for a goal that counts as reached too, as the robot may still be driving to it.
        """
        if self._goal and stop_at:
            self._waypoint.publish(stop_at, self._goal.heading)
        super().cancel(stop_at)

    def settled(self) -> bool:
        """Whether the robot has heard the last waypoint."""
        return self._waypoint.delivered()

    def _audience(self) -> tuple[int, frozenset[bytes]]:
        return self._waypoint.listeners, self._waypoint.followers.present()


def make_navigator(
    node: Node,
    settings: Settings,
    wake: Callable[[], None],
    frames: Frames,
    height: Callable[[], float],
) -> Navigator:
    """The navigator that `settings` names. It calls `wake` when it has news.

    `frames` leads into the global frame, and `height` measures the robot's z there.
    """
    waypoint = WaypointTopic(node, settings.global_frame, height)
    if settings.navigator == "none":
        return SuggestingNavigator(waypoint)
    if settings.navigator == "topic":
        return TopicNavigator(waypoint)
    try:
        from ssp_explorer.ros.nav2 import Nav2Navigator
    except ImportError as error:
        expected = f"topic or none, as nav2_msgs cannot be imported ({error})"
        raise SettingError("navigator", expected, settings.navigator) from error
    if settings.navigator == "nav2":
        return Nav2Navigator(node, settings.global_frame, waypoint, wake, frames)
    try:
        from ssp_explorer.ros.commander import CommanderSender
    except ImportError as error:
        expected = f"nav2, topic or none, as nav2_simple_commander cannot be imported ({error})"
        raise SettingError("navigator", expected, settings.navigator) from error
    return Nav2Navigator(node, settings.global_frame, waypoint, wake, frames, CommanderSender)
