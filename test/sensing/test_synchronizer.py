import math
from dataclasses import astuple
from itertools import pairwise
from unittest.mock import Mock

import numpy as np
import pytest
from pose_tracks import RecordedFrames, make, pose
from scipy.spatial.transform import Rotation, Slerp

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.readings import Readings
from ssp_explorer.sensing.clock import SLEW, jumped
from ssp_explorer.sensing.trajectory import Poses, Trajectory

QUARTER_TURN = (0.0, 0.0, math.sqrt(0.5), math.sqrt(0.5))


def sliding(newest):
    """The odom frame is turned a quarter, and slides along x at 10 m/s; tf lags at `newest`."""
    return RecordedFrames(range(9), [(10 * t, 5, 0) for t in range(9)], QUARTER_TURN, newest)


def driven(until, frames=None, frame="map"):
    """A synchronizer and its odometer, whose robot moved along x at 1 m/s."""
    synchronizer, odometer = make(frames, max_speed=0)
    for second in range(until + 1):
        synchronizer.add_poses(pose(second, second, 0, frame))
    synchronizer.place(until)
    return synchronizer, odometer


def table(readings):
    return np.column_stack([readings.time, readings.position, readings.value, readings.raw])


def test_interpolation_neither_extrapolates_nor_bridges_gaps():
    trajectory, times = Trajectory(), np.array([-0.1, 0, 0.25, 5, 9, 9.1, np.nan])
    trajectory.add(Poses([0, 1, 9], np.outer([0, 2, 4], (1, 0, 0))), np.full(3, 2.0))
    exact, near = (trajectory.at(times, reach).position[:, 0] for reach in (0, 1))
    np.testing.assert_array_equal(exact, [np.nan, 0, 0.5, np.nan, 4, np.nan, np.nan])
    np.testing.assert_array_equal(near, [0, 0, 0.5, np.nan, 4, 4, np.nan])


@pytest.mark.parametrize("seed", range(5))
def test_arrival_order_repeats_and_the_signs_of_quaternions_do_not_matter(seed):
    rng, trajectory = np.random.default_rng(seed), Trajectory()
    stamps, positions = 1.8e9 + np.cumsum(rng.uniform(0.01, 0.2, 99)), rng.normal(size=(99, 3))
    turns = Rotation.from_rotvec(np.cumsum(rng.normal(0, 0.05, (99, 3)), axis=0))
    poses = Poses(stamps, positions, turns.as_quat() * rng.choice([-1, 1], (99, 1)))
    for rows in np.split(rng.permutation(2 * 99) % 99, 66):
        trajectory.add(poses[rows], np.ones(3))
    wanted = rng.uniform(stamps[0], stamps[-1], 20)
    expected = np.column_stack([np.interp(wanted, stamps, axis) for axis in positions.T])
    expected += Slerp(stamps, turns)(wanted).apply((1.0, 0.0, 0.0))
    np.testing.assert_allclose(trajectory.at(wanted).move((1, 0, 0)), expected, atol=1e-3)
    assert len(trajectory.poses) == 99


def test_the_trajectory_is_bounded_and_follows_a_restarted_clock():
    synchronizer, _ = driven(until=200)
    assert len(synchronizer.trajectory.poses) < 35
    synchronizer.add_poses(pose(3.0, 1, 1))
    assert synchronizer.position(3.0).tolist() == [1, 1, 0]


@pytest.mark.parametrize("offset", [0, 1e6])
def test_transforms_do_not_pile_up_without_poses_or_on_another_clock(offset):
    frames = RecordedFrames(offset + np.arange(500), np.zeros((500, 3)))
    frames.at = Mock(wraps=frames.at)
    synchronizer, _ = driven(2, frames, "odom")
    synchronizer.place(500)
    assert sum(len(call.args[1]) for call in frames.at.call_args_list) < 40


def test_a_clock_jumps_by_going_back_or_by_outrunning_any_simulation():
    steps = np.array([-60, -1, 0, 0.1, 10, 3600])
    assert jumped(steps, 0.1).tolist() == [True, False, False, False, False, True]
    assert jumped(steps).tolist() == [True] + [False] * 5
    assert jumped(-1.0, 0.1, SLEW) and not jumped(3600.0, 3600.0, SLEW)


def test_a_reading_waits_for_the_pose_after_it():
    synchronizer, _ = driven(until=1)
    synchronizer.add_measurements([1.25], [7.0], [1.3])
    assert not synchronizer.place(1.4)
    synchronizer.add_poses(pose(2, 2, 4))
    readings = synchronizer.place(2.0)
    assert table(readings).tolist() == [[1.25, 1.25, 1.0, 7.0, 7.0]]
    assert np.isnan(readings.odometry).all()


def test_a_reading_waits_for_the_transform_at_its_own_stamp():
    frames = sliding(newest=1.0)
    synchronizer, odometer = driven(2, frames, "odom")
    synchronizer.add_measurements([1.5], [7.0], [2.0])
    assert not synchronizer.place(2.0)
    frames.newest = 2.0
    np.testing.assert_allclose(table(synchronizer.place(2.1)), [(1.5, 15.0, 6.5, 7.0, 7.0)])
    assert synchronizer.position(2.1) == pytest.approx((20.0, 7.0, 0.0))
    assert odometer.metres == 2, "the sliding frame is not distance driven"


def test_odometry_is_the_pose_of_the_sensor_in_the_frame_of_the_poses():
    synchronizer, _ = make(sliding(newest=8), max_speed=0)
    synchronizer.mount = Transform((1, 0, 0), (0, 0, math.sin(0.1), math.cos(0.1)))
    synchronizer.add_poses(pose(1, 3, 4, "odom", QUARTER_TURN))
    synchronizer.add_measurements([1], [7.0])
    np.testing.assert_allclose(synchronizer.place().odometry, [(3, 5, math.pi / 2 + 0.2)])


def test_a_slow_transform_is_used_and_a_dead_one_is_not():
    synchronizer, _ = driven(5, sliding(newest=1.0), "odom")
    synchronizer.add_measurements([2.0, 5.0], [7.0, 8.0])
    np.testing.assert_allclose(table(synchronizer.place(7.0)), [(2.0, 10.0, 7.0, 7.0, 7.0)])
    assert synchronizer.unplaced == 1
    assert synchronizer.position(5.0) is None


@pytest.mark.parametrize(("now", "fresh"), [(5.0, True), (6.9, True), (7.1, False), (0.0, False)])
def test_a_pose_is_fresh_only_near_its_stamp(now, fresh):
    assert (driven(until=5)[0].position(now) is not None) == fresh


def test_poses_in_different_frames_are_not_mixed():
    synchronizer, odometer = driven(1, sliding(newest=8))
    synchronizer.add_poses(pose(2, 50, 0, "odom"))
    synchronizer.add_measurements([1.5], [7.0])
    assert (len(synchronizer.place(9.0)), odometer.metres) == (0, 1)


@pytest.mark.parametrize("seed", range(3))
def test_every_reading_is_accounted_for(seed):
    rng, (synchronizer, _) = np.random.default_rng(seed), make(pose_timeout=0.2)
    batches, bad_poses = [], 0
    for now in np.arange(500) * 0.05:
        if rng.random() < 0.7:
            y = rng.choice([0, math.nan, math.inf], p=[0.8, 0.1, 0.1])
            bad_poses += y != 0
            synchronizer.add_poses(pose(now, now, y))
        raw = rng.choice([1, 1, math.nan, -math.inf], 1)
        synchronizer.add_measurements(now + rng.normal(0, 0.1, 1), raw, now)
        batches.append(synchronizer.place(now))
    readings = Readings.concatenate([*batches, synchronizer.place()])
    assert readings.valid.sum() == synchronizer.placed > 50
    assert synchronizer.placed + sum(synchronizer.dropped.values()) == 500
    assert synchronizer.invalid_poses == bad_poses
    np.testing.assert_allclose(readings.position, np.outer(readings.time, (1, 0)))


@pytest.mark.parametrize("seed", range(5))
def test_results_do_not_depend_on_how_the_input_is_cut(seed):
    rng, times = np.random.default_rng(seed), 1.8e9 + np.arange(2000) / 20
    points = np.outer(np.arange(2000) / 20, (1, 0, 0)) + rng.normal(0, 0.3, (2000, 3))
    shifts = np.cumsum(rng.normal(0, 0.01, (2000, 3)), axis=0)
    for values in (points, shifts):
        for row, length in zip(rng.permutation(18) * 100 + 100, [1, 3, 8, 30, 2000]):
            values[row : row + length, 1] += 30
    poses = Poses(times, points, rng.normal(size=(2000, 4)), frame="odom")
    raw = np.where(rng.random(2000) < 0.1, np.nan, rng.normal(size=2000))

    def run(cuts):
        frames, batches = RecordedFrames(times[::2], shifts[::2]), []
        synchronizer, odometer = make(frames, sensor_delay=0.33, sensor_response=0.5)
        synchronizer.mount = Transform((0.5, 0, 0))
        for first, end in pairwise([0, *cuts, 2000]):
            frames.newest = times[end - 1]
            synchronizer.add_poses(poses[first:end])
            synchronizer.add_measurements(times[first:end], raw[first:end])
            batches.append(synchronizer.place(frames.newest))
        readings = Readings.concatenate([*batches, synchronizer.place()])
        counts = synchronizer.glitches, synchronizer.relocalisations, synchronizer.unplaced
        rows = np.column_stack(astuple(readings))
        return rows[np.argsort(readings.time)], (*counts, odometer.metres)

    (whole, counts), (cut, cut_counts) = run([]), run(np.unique(rng.integers(1, 2000, 400)))
    assert min(counts) > 0 and counts == pytest.approx(cut_counts)
    np.testing.assert_allclose(cut, whole, rtol=0, atol=1e-4)


def test_invalid_readings_keep_their_positions():
    synchronizer, _ = make(max_speed=0, valid_range=[0, 10])
    synchronizer.add_poses(pose(0, 0, 0))
    stamps, raw = [0.25, 0.5, 0.75, -5.0], [7.0, 99.0, math.nan, 99.0]
    synchronizer.add_measurements(stamps, raw, [0.25, 0.5, 0.75, 0.75])
    assert (len(synchronizer.place(0.8)), synchronizer.pending) == (0, 1)
    synchronizer.add_poses(pose(1, 4, 0))
    np.testing.assert_equal(
        table(synchronizer.place(1.0)),
        [(0.25, 1, 0, 7, 7), (0.5, 2, 0, np.nan, 99), (0.75, 3, 0, np.nan, np.nan)],
    )
    assert not synchronizer.place(9.0)
    assert (synchronizer.placed, synchronizer.unplaced, synchronizer.invalid) == (1, 0, 3)
    assert synchronizer.last_valid == 0.25


def test_the_height_is_in_the_global_frame():
    class NorthEastDown:
        def lookup(self, frame, stamp):
            return Transform((0, 0, 2), (math.sqrt(0.5), math.sqrt(0.5), 0, 0))

    synchronizer, _ = make(NorthEastDown(), max_speed=0)
    assert synchronizer.position(0) is None
    synchronizer.add_poses(Poses(0, (3, 4, -10), frame="ned"))
    synchronizer.place(0)
    assert synchronizer.position(0) == pytest.approx((4, 3, 12))
