"""Two nodes in one fleet, each in a process of its own."""

import numpy as np
from ros_rig import Rig
from scipy.spatial import cKDTree
from std_msgs.msg import UInt8MultiArray
from waypoint_follower import SETTINGS, Follower

from ssp_explorer.ros.fleet import QOS, topic_of
from ssp_explorer.saved import log


def test_two_robots_split_the_ground_and_a_restart_counts_nothing_twice(rig, ros_context):
    (folder := rig.folder / "other").mkdir()
    other, fleet = Rig(ros_context, f"{rig.namespace}_other", folder), rig.namespace[1:]
    rig.also_spin(other.node)
    pair = (rig, other), (other, rig)

    def start(robot):
        state_file = str(robot.folder / "mission.npz")
        return robot.start(**{**SETTINGS, "budget": 25}, fleet=fleet, state_file=state_file)

    def settled(robot, peer):
        done = robot.figures.get("state") == "finished" and robot.count("fleet_shared")
        return done and robot.count("fleet_received") == peer.count("fleet_shared")

    try:
        Follower(rig.node), Follower(other.node)
        first, _ = start(rig), start(other)
        rig.wait(lambda: all(settled(*robots) for robots in pair))
        assert rig.figures["fleet_peers"] == f"{other.namespace}/ssp_explorer"
        assert rig.call("save").success
        rig.kill(first)
        start(rig)
        noise = rig.node.create_publisher(UInt8MultiArray, topic_of(fleet), QOS)
        rig.node.create_timer(0.2, lambda: noise.publish(UInt8MultiArray(data=[1, 2, 3])))
        rig.wait(lambda: rig.count("fleet_dropped") and rig.figures["fleet_peers"])
        rig.wait(lambda: settled(rig, other))
        assert "a fleet message was dropped" in rig.status.message
        assert rig.call("save").success
    finally:
        other.close()
    readings = next(log.read(log.log_path(rig.folder / "mission.npz")))[0]
    ours, theirs = readings[readings.source == 0], readings[readings.source == 1]
    assert len(theirs) == rig.count("fleet_received") > 100
    assert np.median(cKDTree(ours.position).query(theirs.position)[0]) > 0.3
