"""The Nav2 navigator against a scripted server, through real rclpy in one process."""

import gc
import time
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from nav_msgs.msg import Path
from rcl_interfaces.msg import Log
from rclpy.serialization import deserialize_message, serialize_message
from scripted_nav2 import (
    ABORTED,
    ACCEPTED_AT,
    CANCELED,
    SUCCEEDED,
    UNKNOWN,
    OtherAction,
    ScriptedNav2,
    path_message,
)

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.mission.navigator import GoalStatus, Route
from ssp_explorer.ros.navigators import nav2, nav2_link, nav2_operators
from ssp_explorer.ros.navigators.nav2_outcomes import outcome
from ssp_explorer.ros.navigators.nav2_paths import decode_path
from ssp_explorer.ros.outputs.publishers import WaypointTopic

HERE, GOAL = (0.0, 0.0), Route(((3.0, 4.0),), heading=0.0, tolerance=0.5)


def connect(rig, transforms=None):
    known = transforms or {"map": Transform()}
    frames = SimpleNamespace(lookup=lambda frame, _: known.get(frame))
    waypoint = WaypointTopic(rig.node, "map", lambda: 0.0)
    navigator = nav2.Nav2Navigator(rig.node, "map", waypoint, lambda: None, frames)
    rig.wait(lambda: not navigator.problem())
    return navigator


@pytest.fixture
def server(rig):
    return ScriptedNav2(rig.node, rate=100)


@pytest.fixture
def navigator(rig, server):
    return connect(rig)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(nav2_link, "SILENCE", 0.5)
    monkeypatch.setattr(nav2_link, "ANSWER_WITHIN", 1.0)


def start(rig, server, navigator):
    count = len(server.received)
    navigator.send(GOAL)
    rig.wait(lambda: server.received[count:] and server.received[-1].result_asked)
    assert navigator.poll(HERE) is GoalStatus.ACTIVE
    return server.received[-1]


def ending(rig, navigator):
    rig.wait(lambda: navigator.poll(HERE) not in (GoalStatus.PENDING, GoalStatus.ACTIVE))
    return navigator.poll(HERE)


def test_each_status_and_error_code_has_a_meaning():
    def coded(code):
        return outcome(ABORTED, SimpleNamespace(error_code=code))

    assert outcome(ABORTED, object()) is GoalStatus.ABORTED, "Humble's result is empty"
    assert {coded(code) for code in (0, 104, 207, 9000, 12345)} == {GoalStatus.ABORTED}
    assert {coded(code) for code in (105, 204, 206, 208)} == {GoalStatus.UNREACHABLE}
    assert {coded(code) for code in (1, 2, 102, 202, 203, 205, 9001, 9002)} == {GoalStatus.FAULT}
    assert {outcome(status, None) for status in (0, 1, 2, 3, 99)} == {GoalStatus.FAULT}


def test_goals_end_in_every_way_and_leave_nothing_behind(rig, server, navigator, monkeypatch):
    futures, call = weakref.WeakSet(), nav2_link.Calls.call

    def watched(calls, goal, *rest):
        call(calls, goal, *rest)
        futures.add(calls._open[goal])

    monkeypatch.setattr(nav2_link.Calls, "call", watched)
    endings = {
        SUCCEEDED: GoalStatus.SUCCEEDED,
        ABORTED: GoalStatus.ABORTED,
        CANCELED: GoalStatus.CANCELED,
        UNKNOWN: GoalStatus.FAULT,
    }
    for status, expected in [*endings.items()] * 5:
        server.end(start(rig, server, navigator), status)
        assert ending(rig, navigator) is expected and not navigator.taken_over()
    server.active = False
    navigator.send(GOAL)
    assert ending(rig, navigator) is GoalStatus.REJECTED and navigator.settled()
    rig.wait(lambda: gc.collect() >= 0 and len(futures) <= 2)


@pytest.mark.parametrize("first", ["status", "result"])
@pytest.mark.parametrize("replaced", [ABORTED, CANCELED])
def test_a_preemption_is_no_failure(rig, server, navigator, first, replaced, monkeypatch):
    server.replaced = replaced
    monkeypatch.setattr(nav2, "_EXPLAIN_WITHIN", 60.0)
    start(rig, server, navigator)
    server.listing = first == "status"
    theirs = server.operator()
    rig.wait(lambda: not navigator._link._followed)
    server.listing = True
    server.list()
    assert ending(rig, navigator) is GoalStatus.PREEMPTED and navigator.taken_over()

    navigator.cancel(None)
    navigator.send(GOAL)
    assert ending(rig, navigator) is GoalStatus.PREEMPTED and navigator.settled()
    server.end(theirs, SUCCEEDED)
    rig.wait(lambda: not navigator.taken_over())
    assert len(server.received) == 1 and not theirs.cancel_asked


def test_a_goal_withdrawn_before_its_acceptance_is_cancelled(rig, server, navigator):
    server.accepting = False
    navigator.send(GOAL)
    rig.wait(lambda: server.received)
    navigator.cancel(None)
    assert not navigator.settled()
    server.accepting = True
    rig.wait(navigator.settled)
    assert server.received[0].cancel_asked


@pytest.mark.parametrize("accepted", [True, False])
def test_a_goal_under_way_is_preempted_and_not_cancelled(rig, server, navigator, accepted):
    old = start(rig, server, navigator)
    server.active = accepted
    if accepted:
        new = start(rig, server, navigator)
        assert (old.status, old.cancel_asked) == (ABORTED, False) and not navigator.taken_over()
        server.end(new, SUCCEEDED)
        assert ending(rig, navigator) is GoalStatus.SUCCEEDED
    else:
        navigator.send(GOAL)
        assert ending(rig, navigator) is GoalStatus.REJECTED and not old.cancel_asked
        navigator.cancel(HERE)
        rig.wait(lambda: old.status == CANCELED)


def test_a_stop_during_a_handover_withdraws_both_goals(rig, server, navigator):
    old, server.accepting = start(rig, server, navigator), False
    navigator.send(GOAL)
    rig.wait(lambda: len(server.received) == 2)
    navigator.cancel(HERE)
    rig.wait(lambda: old.status == CANCELED)
    server.accepting = True
    rig.wait(lambda: server.received[1].status == CANCELED and navigator.settled())


def test_the_next_goal_waits_for_a_cancellation(rig, server, navigator, monkeypatch):
    monkeypatch.setattr(nav2, "_HOLD_FOR", 60.0)
    server.stops_at_once = False
    old = start(rig, server, navigator)
    navigator.cancel(HERE)
    navigator.send(GOAL)
    rig.wait(navigator.settled)
    assert server.received == [old] and old.cancel_asked
    server.end(old, ABORTED)
    rig.wait(lambda: server.received[-1] is not old and server.received[-1].result_asked)
    assert navigator.poll(HERE) is GoalStatus.ACTIVE and not navigator.taken_over()


def test_feedback_is_sampled_and_an_implausible_distance_is_ignored(rig, server, monkeypatch):
    heard, original = [], nav2_link.Nav2Link._on_feedback
    monkeypatch.setattr(
        nav2_link.Nav2Link, "_on_feedback", lambda *given: heard.append(original(*given))
    )
    navigator = connect(rig)
    start(rig, server, navigator)
    began = time.monotonic()
    for server.distance, expected in [(7.0, 7.0), (0.2, None), (6.0, 6.0), (0.0, None)]:
        rig.wait(lambda expected=expected: navigator.remaining() == expected)
    assert len(heard) <= 3 + 4 * (time.monotonic() - began)


def test_a_server_that_dies_restarts_or_leaves_is_a_fault(rig, server, navigator, impatient):
    start(rig, server, navigator)
    rig.wait(navigator.remaining)
    server.crash()
    assert ending(rig, navigator) is GoalStatus.FAULT
    assert "does not answer" in navigator.problem()
    server.alive = True
    rig.wait(lambda: not navigator.problem() and navigator.settled())

    start(rig, server, navigator)
    server.crash()
    server.alive = True
    assert ending(rig, navigator) is GoalStatus.FAULT

    server.operator()
    rig.wait(navigator.taken_over)
    server.crash()
    server.alive = True
    rig.wait(lambda: not navigator.taken_over() and not navigator.problem())

    start(rig, server, navigator)
    server.shut_down()
    assert ending(rig, navigator) is GoalStatus.FAULT
    rig.wait(lambda: "no action server" in (navigator.problem() or ""))


@pytest.mark.parametrize("listing", [True, False], ids=["listed", "feedback only"])
def test_an_operators_goal_from_before_the_start_is_respected(rig, server, listing):
    server.listing = listing
    theirs = server.operator()
    assert connect(rig).taken_over() and not theirs.cancel_asked


def linger(rig, seconds):
    until = time.monotonic() + seconds
    rig.wait(lambda: time.monotonic() > until)


def test_only_someone_elses_cancellation_is_reported(rig, server, navigator):
    ours = start(rig, server, navigator)
    navigator.cancel(HERE)
    rig.wait(lambda: ours.status == CANCELED and not navigator._link.running())
    assert navigator.poll(HERE) is not GoalStatus.CANCELED

    # The server may take long to stop, and may then call it an abort.
    server.stops_at_once = False
    server.cancel(goal := start(rig, server, navigator))
    assert ending(rig, navigator) is GoalStatus.CANCELED
    server.end(goal, ABORTED)

    # The first that is heard of the goal is that it has been cancelled.
    server.listing = False
    navigator.send(GOAL)
    server.end(rig.wait(lambda: server.running)[0], CANCELED)
    server.listing = True
    server.list()
    assert ending(rig, navigator) is GoalStatus.CANCELED


def test_old_goals_of_other_actions_and_those_of_lost_servers_do_not_count(rig, server, navigator):
    ours = start(rig, server, navigator)
    docking = OtherAction(rig.node, "dock_robot")
    docking.request(SUCCEEDED, second=ACCEPTED_AT - 60)
    rig.wait(docking.publisher.get_subscription_count)
    linger(rig, 0.4)
    assert navigator.poll(HERE) is GoalStatus.ACTIVE and not navigator.taken_over()

    docking.request()
    rig.wait(lambda: navigator.taken_over() and ours.cancel_asked)
    OtherAction(rig.node, "dock_robot")  # Its successor has no list until it has a goal.
    rig.node.destroy_publisher(docking.publisher)
    rig.wait(lambda: not navigator.taken_over())


def test_a_waypoint_followers_first_goal_meets_no_cancellation(rig, server, navigator, monkeypatch):
    monkeypatch.setattr(nav2_operators, "_HAND_OVER_WITHIN", 60.0)
    ours = start(rig, server, navigator)
    OtherAction(rig.node, "follow_waypoints").request()
    assert ending(rig, navigator) is GoalStatus.PREEMPTED
    navigator.cancel(HERE)
    linger(rig, 0.3)
    assert not ours.cancel_asked and not navigator.settled()
    theirs = server.operator()
    rig.wait(navigator.settled)
    assert not theirs.cancel_asked


def test_a_refusal_that_shows_only_in_the_log_makes_way(rig, server, navigator):
    ours = start(rig, server, navigator)
    log = rig.node.create_publisher(Log, "/rosout", 10)
    text = (
        "Requested navigation from navigate_through_poses while another navigator is processing, "
        "rejecting request."
    )
    rig.wait(log.get_subscription_count)
    log.publish(Log(name="another_robot.bt_navigator", msg=text))
    linger(rig, 0.3)
    assert not navigator.taken_over() and not ours.cancel_asked
    log.publish(Log(name=f"{rig.namespace[1:]}.bt_navigator", msg=text))
    assert ending(rig, navigator) is GoalStatus.PREEMPTED
    rig.wait(lambda: ours.cancel_asked)


def test_paths_are_decoded_as_rclpy_does():
    rng = np.random.default_rng(0)
    for length in range(18):
        message = path_message(rng.normal(0, 1e3, (length, 2)).tolist(), "f" * length)
        for pose in message.poses:
            pose.header.frame_id, pose.pose.position.z = "g" * rng.integers(9), rng.normal()
        serialised = serialize_message(message)
        slow = deserialize_message(serialised, Path)
        points = [pose.pose.position for pose in slow.poses]
        frame, positions = decode_path(serialised)
        assert frame == slow.header.frame_id and positions.shape == (length, 3)
        assert positions.tolist() == [[point.x, point.y, point.z] for point in points]


def test_only_a_path_to_the_present_goal_is_reported(rig, server):
    transforms = {"map": Transform()}
    navigator = connect(rig, transforms)
    rig.wait(server.planner.get_subscription_count)

    def after(*points, frame="map"):
        server.plan(*points, frame=frame)
        linger(rig, 0.15)
        return navigator.path()

    assert after(HERE, GOAL.goal) is None
    start(rig, server, navigator)
    assert navigator.path() is None and after(HERE, (-3.0, 1.0)) is None and after() is None
    server.plan(HERE, (np.nan, 0.0), (3.0, 2.5))  # The planner's tolerance is wide.
    rig.wait(lambda: navigator.path() is not None)
    path = navigator.path()
    assert path.tolist() == [[0, 0], [3, 2.5]] and after(HERE, (9.0, 9.0)) is path

    assert after((0.0, 0.0), (4.0, 7.0), frame="odom") is path
    transforms["odom"] = Transform((10.0, 0.0, 0.0), (0.0, 0.0, 0.5**0.5, 0.5**0.5))
    rig.wait(lambda: navigator.path() is not path)
    np.testing.assert_allclose(navigator.path(), [(10, 0), GOAL.goal])

    navigator.send(Route(((3.0, 5.5),), heading=0.0, tolerance=0.5))
    rig.wait(lambda: navigator.poll(HERE) is GoalStatus.ACTIVE)
    assert navigator.path() is None and after(HERE, GOAL.goal) is None
    server.operator()
    rig.wait(navigator.taken_over)
    assert after(HERE, (3.0, 5.5)) is None
