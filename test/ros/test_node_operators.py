"""The node in a process of its own, with people who use Nav2 too, and a planner that trespasses."""

import time

import pytest
from action_msgs.srv import CancelGoal
from ros_rig import AREA, PATIENT, point_of
from scripted_nav2 import ABORTED, ACCEPTED_AT, SUCCEEDED, OtherAction, ScriptedNav2
from test_node_nav2 import ACTION, REMAP, next_goal


def reach_state(rig, state):
    rig.wait(lambda: rig.figures.get("state") == state)


def linger(rig, seconds):
    until = time.monotonic() + seconds
    rig.wait(lambda: time.monotonic() > until)


@pytest.mark.slow
def test_cancelling_all_goals_pauses_the_node(rig, robot):
    rig.start(area=AREA, resume_after=0.1, **PATIENT)
    client = rig.node.create_client(CancelGoal, "navigate_to_pose/_action/cancel_goal")
    rig.wait(lambda: robot.goals and client.service_is_ready())
    client.call_async(CancelGoal.Request())
    reach_state(rig, "paused")
    linger(rig, 1.0)
    assert len(robot.goals) == 1
    rig.call("resume")
    rig.wait(lambda: len(robot.goals) == 2)


@pytest.mark.slow
def test_the_node_yields_to_nav2s_other_actions(rig, robot):
    server = ScriptedNav2(rig.node, ACTION)
    names = ["follow_waypoints", "follow_gps_waypoints", "dock_robot", "undock_robot"]
    route, *others = (
        OtherAction(rig.node, f"scripted/{n}") for n in ["navigate_through_poses", *names]
    )
    rig.start(*REMAP, area=AREA, resume_after=0.1, **PATIENT)

    # Nav2 aborts the route at once, because our goal runs. The second try finds the way free.
    ours = next_goal(rig, server)
    route.request(ABORTED, second=ACCEPTED_AT + 1)
    rig.wait(lambda: ours.cancel_asked)

    for action in (route, *others):
        ours = next_goal(rig, server, after=ours)
        action.request()
        rig.wait(lambda ours=ours: ours.cancel_asked and not server.running)
        reach_state(rig, "yielding")
        if action is others[0]:  # It sends goals of its own, and waits at each.
            theirs = server.operator()
            linger(rig, 0.3)
            server.end(theirs, SUCCEEDED)
            linger(rig, 1.0)
            assert not theirs.cancel_asked
        assert server.received[-1] is ours
        action.end()
    next_goal(rig, server, after=ours)
    assert not rig.count("goals_failed")


def test_a_path_through_a_zone_withdraws_the_goal(rig, robot):
    server = ScriptedNav2(rig.node, ACTION)
    rig.start(*REMAP, area=AREA, keep_out="0, 8, 2, 8.1", **PATIENT)
    ours = next_goal(rig, server)
    rig.wait(server.planner.get_subscription_count)
    here, goal = robot.position, point_of(ours.pose)

    server.plan(here, (1.0, 9.0), (-30.0, 9.0))  # someone else's
    linger(rig, 0.3)
    server.plan(here, goal)
    linger(rig, 0.3)
    assert not ours.cancel_asked

    server.plan(here, (1.0, 9.0), goal)
    rig.wait(lambda: ours.cancel_asked)
    assert point_of(next_goal(rig, server, after=ours).pose) != goal
