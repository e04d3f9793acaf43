"""The navigators that need no Nav2 package."""

from __future__ import annotations

from ssp_explorer.arrays import Floats, Point
from ssp_explorer.mission.navigator import GoalStatus, Route
from ssp_explorer.ros.outputs.publishers import WaypointTopic


class SuggestingNavigator:
    """Shows each goal on the waypoint topic, and expects nobody to follow it."""

    drives = hands_over = False

    def __init__(self, waypoint: WaypointTopic) -> None:
        self._waypoint = waypoint
        self._route: Route | None = None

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

    def send(self, route: Route) -> None:
        """Publish the route's goal."""
        self._route = route
        self._waypoint.publish(route.goal, route.heading)

    def poll(self, position: Point) -> GoalStatus:
        """Judge arrival by distance, as nobody reports it. A new height renews the waypoint."""
        if self._route and self._waypoint.update_height():
            self.send(self._route)
        arrived = self._route is not None and self._route.reached_from(position)
        return GoalStatus.SUCCEEDED if arrived else GoalStatus.ACTIVE

    def cancel(self, stop_at: Point | None) -> None:
        """Forget the goal."""
        self._route = None
        self._waypoint.release()

    def settled(self) -> bool:
        """There is no answer to wait for."""
        return True


class TopicNavigator(SuggestingNavigator):
    """Drives a robot that follows the waypoint topic."""

    drives = hands_over = True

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

    def send(self, route: Route) -> None:
        """Publish the route's goal."""
        self._told = self._audience()
        super().send(route)

    def poll(self, position: Point) -> GoalStatus:
        """Also repeat the goal to a new subscriber, which a volatile one would otherwise miss."""
        if self._route and self._audience() != self._told:
            self.send(self._route)
        return super().poll(position)

    def cancel(self, stop_at: Point | None) -> None:
        """A topic has no cancellation, so send the robot to where it is.

        That holds for a goal that counts as reached too, as the robot may still be driving to it.
        """
        if self._route and stop_at:
            self._waypoint.publish(stop_at, self._route.heading)
        super().cancel(stop_at)

    def settled(self) -> bool:
        """Whether the robot has heard the last waypoint."""
        return self._waypoint.delivered()

    def _audience(self) -> tuple[int, frozenset[bytes]]:
        return self._waypoint.listeners, self._waypoint.followers.present()
