import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.sensing.synchronizer import Synchronizer
from ssp_explorer.sensing.trajectory import PoseBuffer, interpolate
from ssp_explorer.settings import Settings

QUARTER_TURN = (0.0, 0.0, math.sqrt(0.5), math.sqrt(0.5))


class SlidingFrames:
    """The odom frame is turned a quarter, and slides along x at 10 m/s; tf lags at `newest`."""

    def __init__(self, newest=math.inf):
        self.newest = newest

    def lookup(self, frame, stamp):
        if frame == "map":
            return Transform()
        stamp = self.newest if stamp is None else stamp
        return Transform((10 * stamp, 5, 0), QUARTER_TURN, stamp) if stamp <= self.newest else None


def driven(frames, frame, until):
    """A synchronizer whose robot moved along x at 1 m/s."""
    synchronizer = Synchronizer(frames, Settings(max_speed=0))
    for second in range(until + 1):
        synchronizer.add_pose(second, frame, (second, 0, 0))
    return synchronizer


def test_interpolation_neither_extrapolates_nor_bridges_gaps():
    result = interpolate([0, 1, 9], [[0], [2], [4]], [-0.1, 0, 0.25, 5, 9, 9.1], max_gap=2)
    np.testing.assert_array_equal(result[:, 0], [np.nan, 0, 0.5, np.nan, 4, np.nan])


@pytest.mark.parametrize("seed", range(10))
def test_arrival_order_and_repeats_do_not_matter(seed):
    rng = np.random.default_rng(seed)
    stamps, positions = 1.8e9 + np.cumsum(rng.uniform(0.01, 0.2, 99)), rng.normal(size=(99, 3))
    buffer = PoseBuffer(max_gap=1.0)
    for index in rng.permutation(2 * 99) % 99:
        buffer.add(stamps[index], tuple(positions[index]))
    wanted = rng.uniform(stamps[50], stamps[-1], 20)
    expected = np.column_stack([np.interp(wanted, stamps, axis) for axis in positions.T])
    np.testing.assert_allclose(buffer.at(list(wanted)), expected)
    assert len(buffer) == 99


def test_the_buffer_is_bounded_and_follows_a_restarted_clock():
    buffer = PoseBuffer(max_gap=1.0, horizon=10.0)
    for second in range(1000):
        buffer.add(second, (0, 0, 0))
    assert len(buffer) == 11
    buffer.add(3.0, (1, 1, 0))
    assert buffer.latest == (3.0, (1, 1, 0))


@pytest.mark.parametrize("seed", range(10))
def test_a_transform_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    rotation, (shift, position) = Rotation.from_quat(rng.normal(size=4)), rng.normal(size=(2, 3))
    moved = Transform(tuple(shift), tuple(rotation.as_quat())).apply(tuple(position))
    np.testing.assert_allclose(moved, (rotation.apply(position) + shift)[:2])


def test_a_reading_waits_for_the_pose_after_it():
    synchronizer = driven(SlidingFrames(), "map", until=1)
    synchronizer.add_reading(1.3, 1.25, 7.0)
    assert synchronizer.place(1.4) == []
    synchronizer.add_pose(2, "map", (2, 4, 0))
    assert synchronizer.place(2.0) == [(1.25, 1.0, 7.0, 1.25, 7.0)]


def test_a_reading_waits_for_the_transform_at_its_own_stamp():
    frames = SlidingFrames(newest=1.0)
    synchronizer = driven(frames, "odom", until=2)
    synchronizer.add_reading(2.0, 1.5, 7.0)
    assert synchronizer.place(2.0) == []
    frames.newest = 2.0
    np.testing.assert_allclose(synchronizer.place(2.1), [(15.0, 6.5, 7.0, 1.5, 7.0)])
    assert synchronizer.position(2.1) == pytest.approx((20.0, 7.0))
    assert synchronizer.odometer.metres == 2, "the sliding frame is not distance driven"


def test_a_slow_transform_is_used_and_a_dead_one_is_not():
    synchronizer = driven(SlidingFrames(newest=1.0), "odom", until=5)
    synchronizer.add_reading(2.0, 2.0, 7.0)
    synchronizer.add_reading(5.0, 5.0, 8.0)
    np.testing.assert_allclose(synchronizer.place(7.0), [(10.0, 7.0, 7.0, 2.0, 7.0)])
    assert synchronizer.unplaced == 1
    assert synchronizer.position(5.0) is None


@pytest.mark.parametrize(("now", "fresh"), [(5.0, True), (6.9, True), (7.1, False), (0.0, False)])
def test_a_pose_is_fresh_only_near_its_stamp(now, fresh):
    assert (driven(SlidingFrames(), "map", until=5).position(now) is not None) == fresh


def test_poses_in_different_frames_are_not_mixed():
    synchronizer = driven(SlidingFrames(), "map", until=1)
    synchronizer.add_pose(2, "odom", (50, 0, 0))
    synchronizer.add_reading(2.0, 1.5, 7.0)
    assert (synchronizer.place(9.0), synchronizer.odometer.metres) == ([], 1)


@pytest.mark.parametrize("seed", range(5))
def test_every_reading_is_accounted_for(seed):
    rng = np.random.default_rng(seed)
    synchronizer, placed, bad_poses = (
        Synchronizer(SlidingFrames(), Settings(pose_timeout=0.2)),
        [],
        0,
    )
    for now in np.arange(1000) * 0.05:
        if rng.random() < 0.7:
            y = rng.choice([0, math.nan, math.inf], p=[0.8, 0.1, 0.1])
            bad_poses += y != 0
            synchronizer.add_pose(now, "map", (now, y, 0))
        synchronizer.add_reading(
            now, now + rng.normal(0, 0.1), rng.choice([1, 1, math.nan, -math.inf])
        )
        placed += synchronizer.place(now)
    placed += synchronizer.place(99.0)
    assert len(placed) == synchronizer.placed > 100
    assert synchronizer.placed + synchronizer.unplaced + synchronizer.dropped_readings == 1000
    assert synchronizer.dropped_poses == bad_poses
    assert all(r.x == pytest.approx(r.stamp) and (r.y, r.value) == (0, 1) for r in placed)


def test_invalid_readings_keep_their_places():
    synchronizer = Synchronizer(SlidingFrames(), Settings(max_speed=0, valid_range=[0, 10]))
    synchronizer.add_pose(0, "map", (0, 0, 0))
    for stamp, raw in [(0.25, 7.0), (0.5, 99.0), (0.75, math.nan), (-5.0, 99.0)]:
        synchronizer.add_reading(max(stamp, 0.75 * (stamp < 0)), stamp, raw)
    assert (synchronizer.place(0.8), synchronizer.blind, synchronizer.pending) == ([], [], 1)
    synchronizer.add_pose(1, "map", (4, 0, 0))
    assert [reading.x for reading in synchronizer.place(1.0)] == [1]
    np.testing.assert_equal(
        synchronizer.blind, [(2, 0, np.nan, 0.5, 99), (3, 0, np.nan, 0.75, np.nan)]
    )
    assert (synchronizer.place(9.0), synchronizer.blind) == ([], [])
    assert (synchronizer.placed, synchronizer.unplaced, synchronizer.dropped_readings) == (1, 0, 3)
    assert (synchronizer.last_valid, synchronizer.last_heard) == (0.25, 0.75)


def test_the_height_is_in_the_global_frame():
    class NorthEastDown:
        def lookup(self, frame, stamp):
            return Transform((0, 0, 2), (math.sqrt(0.5), math.sqrt(0.5), 0, 0))

    synchronizer = Synchronizer(NorthEastDown(), Settings(max_speed=0))
    assert (synchronizer.position(0), synchronizer.height) == (None, 0)
    synchronizer.add_pose(0, "ned", (3, 4, -10))
    assert (*synchronizer.position(0), synchronizer.height) == pytest.approx((4, 3, 12))
