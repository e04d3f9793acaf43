"""A NavigateToPose server written at the level of its services, so that it can misbehave."""

import os
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from nav2_msgs.action import NavigateToPose
from nav_msgs.msg import Path
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import qos_profile_action_status_default
from rclpy.task import Future
from std_msgs.msg import Header

from ssp_explorer.ros.navigators.nav2_link import goal_id_message
from ssp_explorer.ros.poses import pose_message

KINDS = NavigateToPose.Impl
UNKNOWN, EXECUTING = GoalStatus.STATUS_UNKNOWN, GoalStatus.STATUS_EXECUTING
SUCCEEDED, ABORTED = GoalStatus.STATUS_SUCCEEDED, GoalStatus.STATUS_ABORTED
CANCELING, CANCELED = GoalStatus.STATUS_CANCELING, GoalStatus.STATUS_CANCELED
ACCEPTED_AT = 1000  # the second in which every goal is accepted


def path_message(points, frame="map"):
    return Path(header=Header(frame_id=frame), poses=[pose_message(frame, p) for p in points])


class OtherAction:
    """The status topic of another of Nav2's actions."""

    def __init__(self, node, action):
        topic, qos = f"{action}/_action/status", qos_profile_action_status_default
        self.publisher, self._goals = node.create_publisher(GoalStatusArray, topic, qos), []

    def request(self, status=EXECUTING, second=0):
        self._goals.append(goal := GoalStatus())
        goal.goal_info.goal_id = goal_id_message(os.urandom(16))
        goal.goal_info.stamp.sec = second
        self.end(status)

    def end(self, status=SUCCEEDED):
        self._goals[-1].status = status
        self.publisher.publish(GoalStatusArray(status_list=self._goals))


@dataclass(eq=False)
class Goal:
    identity: bytes
    pose: object = None
    status: int = EXECUTING
    result_asked: int = 0  # times
    cancel_asked: bool = False
    ended: Future = field(default_factory=Future)


class ScriptedNav2:
    """Goals run until `end` is called, they are cancelled, or another preempts them as in Nav2.

    `received` holds every goal that a client sent. While `active` is false they are rejected, while
    `accepting` is false they are not answered, and while `listing` is false no statuses go out.
    """

    def __init__(self, node, action="navigate_to_pose", rate=20):
        self.received, self.distance, self.replaced = [], 100.0, ABORTED
        self.active = self.accepting = self.listing = self.alive = self.stops_at_once = True
        self._node, self._goals, self._waiting = node, {}, []
        group, prefix = ReentrantCallbackGroup(), f"{action}/_action"
        self._statuses = node.create_publisher(
            GoalStatusArray, f"{prefix}/status", qos_profile_action_status_default
        )
        self._feedback = node.create_publisher(KINDS.FeedbackMessage, f"{prefix}/feedback", 10)
        self.planner = node.create_publisher(Path, str(PurePosixPath(action).with_name("plan")), 5)
        self._services = [
            node.create_service(kind, f"{prefix}/{name}", callback, callback_group=group)
            for kind, name, callback in [
                (KINDS.SendGoalService, "send_goal", self._on_goal),
                (KINDS.GetResultService, "get_result", self._on_result),
                (CancelGoal, "cancel_goal", self._on_cancel),
            ]
        ]
        self._timer = node.create_timer(1 / rate, self._tick)

    @property
    def running(self):
        return [goal for goal in self._goals.values() if goal.status in (EXECUTING, CANCELING)]

    def operator(self):
        """Someone else sends a goal."""
        return self._start(Goal(os.urandom(16)))

    def cancel(self, goal):
        """Someone else cancels a goal."""
        goal.status = CANCELING
        self.list()

    def plan(self, *points, frame="map"):
        """The planner publishes a path."""
        self.planner.publish(path_message(points, frame))

    def end(self, goal, status, code=0):
        goal.status, result = status, NavigateToPose.Result()
        if hasattr(result, "error_code"):
            result.error_code = code
        self.list()
        goal.ended.set_result(result)

    def list(self):
        if self.listing:
            statuses = [GoalStatus(status=goal.status) for goal in self._goals.values()]
            for status, identity in zip(statuses, self._goals):
                status.goal_info.goal_id = goal_id_message(identity)
                status.goal_info.stamp.sec = ACCEPTED_AT
            self._statuses.publish(GoalStatusArray(status_list=statuses))

    def crash(self):
        """Fall silent and forget every goal, while DDS goes on listing the server."""
        self.alive, self._goals = False, {}

    def shut_down(self):
        self.crash()
        self._node.destroy_timer(self._timer)
        for service in self._services:
            self._node.destroy_service(service)

    def _start(self, goal):
        earlier, self._goals[goal.identity] = self.running, goal
        self.list()
        for other in earlier:
            self.end(other, self.replaced)
        return goal

    def _tick(self):
        for condition, future in self._waiting:
            if condition():
                future.set_result(None)
        self._waiting = [pair for pair in self._waiting if not pair[1].done()]
        for goal in self.running:
            message = KINDS.FeedbackMessage(goal_id=goal_id_message(goal.identity))
            message.feedback.distance_remaining = self.distance
            self._feedback.publish(message)
            if goal.status == CANCELING and self.stops_at_once:
                self.end(goal, CANCELED)

    async def _until(self, condition):
        if not condition():
            self._waiting.append((condition, future := Future(executor=self._node.executor)))
            await future

    async def _on_goal(self, request, response):
        goal = Goal(bytes(request.goal_id.uuid), request.goal.pose)
        self.received.append(goal)
        await self._until(lambda: self.alive and self.accepting)
        response.accepted = self.active
        if self.active:
            self._start(goal)
        return response

    async def _on_result(self, request, response):
        await self._until(lambda: self.alive)
        if goal := self._goals.get(bytes(request.goal_id.uuid)):
            goal.result_asked += 1
            await self._until(goal.ended.done)
            response.status, response.result = goal.status, goal.ended.result()
        return response

    async def _on_cancel(self, request, response):
        await self._until(lambda: self.alive)
        identity = bytes(request.goal_info.goal_id.uuid)
        assert any(identity), "a blank identity would cancel everyone's goals"
        if goal := self._goals.get(identity):
            goal.cancel_asked = True
            if goal.status == EXECUTING:
                goal.status, response.goals_canceling = CANCELING, [request.goal_info]
                self.list()
        return response
