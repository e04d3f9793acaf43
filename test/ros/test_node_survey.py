"""A whole mission that needs no generated interfaces, so `make test-kilted` can run it too."""

from waypoint_follower import SETTINGS, Follower, check_the_hill_is_mapped

from ssp_explorer import FieldModel


def test_a_robot_that_follows_waypoints_maps_the_hill_and_saves_it(rig):
    Follower(rig.node)
    state_file = rig.folder / "mission.npz"
    node = rig.start(state_file=str(state_file), **SETTINGS)
    check_the_hill_is_mapped(rig)
    assert rig.set(objective="seek").successful
    assert not rig.set(budget=-1.0).successful
    assert rig.call("save").success
    assert FieldModel.load(state_file).readings >= rig.count("mapped_readings") > 0
    node.terminate()
    assert rig.wait_for_exit(node) == 0
