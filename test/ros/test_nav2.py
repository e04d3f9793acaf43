"""The Nav2 navigator against a scripted server, through real rclpy in one process."""

import gc
import time
import weakref
from types import SimpleNamespace

import pytest
from scripted_nav2 import ABORTED, CANCELED, SUCCEEDED, UNKNOWN, ScriptedNav2

from ssp_explorer.mission.ports import Goal, Status
from ssp_explorer.ros import nav2, nav2_link
from ssp_explorer.ros.nav2_outcomes import outcome
from ssp_explorer.ros.outputs import WaypointTopic

HERE, GOAL = (0.0, 0.0), Goal((3.0, 4.0), heading=0.0, tolerance=0.5)


def connect(rig):
    navigator = nav2.Nav2Navigator(rig.node, "map", WaypointTopic(rig.node, "map"), lambda: None)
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
    assert navigator.poll(HERE) is Status.ACTIVE
    return server.received[-1]


def ending(rig, navigator):
    rig.wait(lambda: navigator.poll(HERE) not in (Status.PENDING, Status.ACTIVE))
    return navigator.poll(HERE)


def test_each_status_and_error_code_has_a_meaning():
    def coded(code):
        return outcome(ABORTED, SimpleNamespace(error_code=code))

    assert outcome(ABORTED, object()) is Status.ABORTED, "Humble's result is empty"
    assert {coded(code) for code in (0, 104, 207, 9000, 12345)} == {Status.ABORTED}
    assert {coded(code) for code in (105, 204, 206, 208)} == {Status.UNREACHABLE}
    assert {coded(code) for code in (1, 2, 102, 202, 203, 205, 9001, 9002)} == {Status.FAULT}
    assert {outcome(status, None) for status in (0, 1, 2, 3, 99)} == {Status.FAULT}


def test_goals_end_in_every_way_and_leave_nothing_behind(rig, server, navigator, monkeypatch):
    futures, call = weakref.WeakSet(), nav2_link.Calls.call

    def watched(calls, goal, *rest):
        call(calls, goal, *rest)
        futures.add(calls._open[goal])

    monkeypatch.setattr(nav2_link.Calls, "call", watched)
    endings = {
        SUCCEEDED: Status.SUCCEEDED,
        ABORTED: Status.ABORTED,
        CANCELED: Status.CANCELED,
        UNKNOWN: Status.FAULT,
    }
    for status, expected in [*endings.items()] * 5:
        server.end(start(rig, server, navigator), status)
        assert ending(rig, navigator) is expected and not navigator.taken_over()
    server.active = False
    navigator.send(GOAL)
    assert ending(rig, navigator) is Status.REJECTED and navigator.settled()
    rig.wait(lambda: gc.collect() >= 0 and len(futures) <= 2)


@pytest.mark.parametrize("first", ["status", "result"])
def test_a_preemption_is_no_failure(rig, server, navigator, first, monkeypatch):
    monkeypatch.setattr(nav2, "_EXPLAIN_WITHIN", 60.0)
    start(rig, server, navigator)
    server.listing = first == "status"
    theirs = server.operator()
    rig.wait(lambda: navigator._attempt.aborted)
    server.listing = True
    server.list()
    assert ending(rig, navigator) is Status.PREEMPTED and navigator.taken_over()

    navigator.cancel(None)
    navigator.send(GOAL)
    assert ending(rig, navigator) is Status.PREEMPTED and navigator.settled()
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


def test_the_next_goal_waits_for_a_cancellation(rig, server, navigator, monkeypatch):
    monkeypatch.setattr(nav2, "_HOLD_FOR", 60.0)
    server.stops_at_once = False
    old = start(rig, server, navigator)
    navigator.send(GOAL)
    rig.wait(navigator.settled)
    assert server.received == [old] and old.cancel_asked
    server.end(old, ABORTED)
    rig.wait(lambda: server.received[-1] is not old and server.received[-1].result_asked)
    assert navigator.poll(HERE) is Status.ACTIVE and not navigator.taken_over()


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
    assert ending(rig, navigator) is Status.FAULT
    assert "does not answer" in navigator.problem()
    server.alive = True
    rig.wait(lambda: not navigator.problem() and navigator.settled())

    start(rig, server, navigator)
    server.crash()
    server.alive = True
    assert ending(rig, navigator) is Status.FAULT

    server.operator()
    rig.wait(navigator.taken_over)
    server.crash()
    server.alive = True
    rig.wait(lambda: not navigator.taken_over() and not navigator.problem())

    start(rig, server, navigator)
    server.shut_down()
    assert ending(rig, navigator) is Status.FAULT
    rig.wait(lambda: "no action server" in (navigator.problem() or ""))


def test_an_operators_goal_from_before_the_start_is_respected(rig, server):
    theirs = server.operator()
    assert connect(rig).taken_over() and not theirs.cancel_asked
