"""Where corrections put the past, and which of them are worth a rebuild."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.closure import SIDE, Drive, as_rows
from ssp_explorer.closure.corrector import MOST_SAMPLES, SETTLE, Corrector, News, Tally
from ssp_explorer.closure.graph import PoseGraph
from ssp_explorer.closure.sampling import usable
from ssp_explorer.closure.track import Track, as_complex
from ssp_explorer.sensing.trajectory import Poses


def proposed(track, trajectory=None, **news):
    corrector = Corrector(Tally())
    corrector.take(track.time[-1] - 4, News(track, trajectory, **news))
    return corrector, corrector.proposal(track.time[-1], SIDE)


def misplaced(drive, proposal, **changes):
    readings = replace(drive.readings(lambda points: points[:, 0]), **changes)
    return np.abs(as_complex(proposal.correction.apply(readings).position) - drive.truth)


@pytest.mark.parametrize("source", ["trajectory", "graph"])
@pytest.mark.parametrize("drift", ["steady", "heading", "random walk", "wrong start"])
def test_readings_follow_the_corrected_poses(drift, source):
    drive = Drive.of(drift, 1)
    corrector, proposal = proposed(drive.track, drive.corrected(source))
    assert misplaced(drive, proposal).max() < 0.2
    assert misplaced(drive, proposal, odometry=np.full((len(drive.truth), 3), np.nan)).max() < 0.2

    corrector.settle(proposal, applied=True)
    assert corrector.tally == Tally(1, pytest.approx(2, abs=0.1))
    corrector.take(1e3, News(trajectory=drive.corrected(source, seed=1)))
    assert corrector.proposal(1e3 + SETTLE, SIDE) is None  # The same again, but for its noise.


def test_poses_in_the_global_frame_are_corrected_up_to_their_leap_and_no_further():
    drive = Drive.of("steady", 2)
    track = replace(drive.track, odometry=drive.track.place)
    nowhere = np.full((len(track), 3), np.nan)
    for poses in (drive.corrected("trajectory"), drive.corrected("trajectory")[:-3]):
        assert misplaced(drive, proposed(track, poses)[1], odometry=nowhere).max() < 0.15


def test_a_trajectory_that_ends_before_the_jump_leaves_what_follows_it():
    drive = Drive.of("heading", 1)
    assert misplaced(drive, proposed(drive.track, drive.corrected("graph")[:-4])[1]).max() < 0.15


def test_a_sensor_on_an_arm_turns_with_the_robot_and_peers_stay():
    drive = Drive.of("heading", 1)
    correction = proposed(drive.track, drive.corrected("trajectory"))[1].correction
    own = drive.readings(lambda points: points[:, 0])
    arm = replace(own, odometry=own.odometry + (0.5, 0, 0))
    swung = as_complex(correction.apply(arm).position - correction.apply(own).position)
    assert np.median(np.angle(swung[-300:])) == pytest.approx(
        np.angle(drive.track.turn[-1]), abs=0.02
    )
    peers = replace(own, source=own.source + 1)
    assert np.array_equal(correction.apply(peers).position, peers.position)


@pytest.mark.parametrize("drift", ["steady", "heading"])
def test_a_jump_is_spread_back_along_the_track(drift):
    drive = Drive.of(drift, 3)
    corrector, proposal = proposed(drive.track)
    assert misplaced(drive, proposal).max() < 0.05
    corrector.settle(proposal, applied=True)
    assert (corrector.tally.spread_jumps, corrector.tally.uncorrected_jumps) == (1, 0)
    assert corrector.proposal(math.inf, SIDE) is None


@pytest.mark.parametrize("case", ["initial_pose", "fixed_map", "early", "far"])
def test_a_jump_that_is_no_drift_is_left_and_counted(case):
    track = Drive.of("steady", 1, 30.0 if case == "far" else 2.0).track
    news = {case: True} if case in ("initial_pose", "fixed_map") else {}
    corrector, proposal = proposed(track[-200:] if case == "early" else track, **news)
    assert proposal is None
    assert corrector.tally == Tally(uncorrected_jumps=1)


def test_a_reset_of_the_odometry_is_no_drift():
    track = Drive.of("steady", 1, 0.0).track
    assert proposed(replace(track, odometry=track.odometry + 3 * (track.time > 300)))[1] is None


def test_a_negligible_correction_is_skipped():
    drive = Drive.of("steady", 1, 0.04)
    corrector, proposal = proposed(drive.track, drive.corrected("trajectory"))
    assert proposal is None and corrector.tally == Tally()


def test_the_track_of_a_long_mission_is_thinned():
    corrector = Corrector(Tally())
    for hour in range(4):
        times = 3600 * hour + np.arange(72_000) / 20
        corrector.take(times[-1], News(Track(times, times + 0j, times + 0j, 1 + 0j * times)))
    assert MOST_SAMPLES / 4 < len(corrector.track) <= MOST_SAMPLES
    assert np.diff(corrector.track.time, prepend=0, append=4 * 3600).max() < 2


def test_nodes_are_dated_through_optimisations_lost_poses_and_a_new_graph():
    graph, points = PoseGraph(), as_rows(np.arange(12) * (0.5 + 0.1j))

    def dated(poses, count, shift=0.0):
        for node in poses:
            graph.add_pose(100 + node, *(points[node] + shift * (node == count - 1)))
        return graph.trajectory(np.arange(count), points[:count] + shift).time.tolist()

    assert dated([2, 3, 4], 4) == [102, 103]  # It began before we did, and one pose is ahead.
    assert dated([5, 6], 7, 0.3) == [102, 103, 104, 105, 106]
    assert dated([7, 9], 10, 0.7) == [102, 103, 104, 105, 106, 109]
    assert dated([0, 1], 2) == [100, 101]


@pytest.mark.parametrize(
    ("times", "x", "frame", "cause"),
    [
        ([1, 2, 3], 0, "odom", "frame 'odom'"),
        ([5, 5, 5], 0, "map", "needs the stamp"),
        ([np.nan] * 3, 0, "map", "needs the stamp"),
        ([1, 2, 3], np.nan, "map", "NaN"),
    ],
)
def test_a_useless_trajectory_is_refused_by_its_flaw(times, x, frame, cause):
    with pytest.raises(ValueError, match=cause):
        usable(Poses.level(times, np.full((3, 2), x)), frame, "map")


def test_a_loop_that_ends_where_it_began_is_dated_in_order():
    graph, points = PoseGraph(), np.array([(0, 0), (1, 0), (1, 1), (0, 0)], dtype=float)
    for stamp, point in enumerate(points):
        graph.add_pose(stamp, *point)
    assert graph.trajectory(np.arange(4), points).time.tolist() == [0, 1, 2, 3]
