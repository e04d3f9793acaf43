import math

import numpy as np
import pytest
from pose_tracks import SameFrame, heard

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.sensing.outliers import Gate, Pose, stray_rows
from ssp_explorer.sensing.synchronizer import Synchronizer
from ssp_explorer.settings import Settings

TIMES = 100 + np.arange(200) * 0.05
LINE = np.column_stack([TIMES - 100, np.zeros(200)])  # 1 m/s


class Frames:
    """tf, in which the odom frame is `shifts` metres north at each of the times."""

    def __init__(self, shifts):
        self.shifts, self.now = shifts, 0.0

    def lookup(self, frame, stamp):
        stamp = self.now if stamp is None else stamp
        return Transform((0, float(np.interp(stamp, TIMES, self.shifts)), 0), stamp=stamp)


def drive(points, shifts=LINE[:, 1], order=range(200), **settings):
    """The synchronizer, the readings that it placed, and the positions that it gave."""
    frames, placed, positions = Frames(shifts), [], []
    synchronizer = Synchronizer(frames, Settings(**settings))
    for now, index in zip(TIMES.tolist(), order):
        frames.now = now
        synchronizer.add_pose(TIMES[index], "odom", (*points[index], 0.0))
        synchronizer.add_reading(now, now - 0.025, 1.0)
        placed += synchronizer.place(now)
        positions.append(synchronizer.position(now))
    return synchronizer, np.array(placed), np.array(list(filter(None, positions)))


def displaced(rows, metres):
    points = LINE.copy()
    points[rows, 1] += metres
    return points


@pytest.mark.parametrize("metres", [4, 40e3])
@pytest.mark.parametrize("rows", [slice(0, 1), slice(0, 8), slice(90, 91), slice(90, 99)])
def test_a_glitch_is_neither_mapped_nor_driven(rows, metres):
    points = displaced(rows, metres)
    synchronizer, placed, positions = drive(points)
    assert len(placed) > 185 and not placed[:, 1].any() and not positions[:, 1].any()
    assert synchronizer.odometer.metres == pytest.approx(9.7, abs=0.35)
    assert (synchronizer.gate.rejected, synchronizer.gate.jumps) == (rows.stop - rows.start, 0)


def test_a_jump_that_persists_is_a_relocalisation():
    points = displaced(slice(100, None), 5)
    synchronizer, placed, positions = drive(points)
    assert set(placed[:, 1]) == set(positions[:, 1]) == {0, 5}
    assert len(placed) == 198, "only the readings before the first pose and in the jump are lost"
    assert synchronizer.odometer.metres == pytest.approx(9.9, abs=0.3)


@pytest.mark.parametrize(("rows", "kept"), [(slice(90, 98), {0}), (slice(90, None), {0, 30})])
def test_localisation_in_tf_must_persist_too(rows, kept):
    synchronizer, placed, positions = drive(LINE, shifts=displaced(rows, 30)[:, 1])
    assert set(placed[:, 1]) == set(positions[:, 1]) == kept
    assert len(placed) == 199 and synchronizer.odometer.metres < 10


def test_a_robot_that_is_just_fast_is_followed():
    synchronizer, placed, _ = drive(LINE * 100)
    assert len(placed) > 195 and synchronizer.odometer.metres > 985


def test_poses_out_of_order_are_no_glitches():
    synchronizer, placed, _ = drive(
        LINE, order=np.arange(200).reshape(-1, 4)[:, [1, 0, 3, 2]].ravel()
    )
    np.testing.assert_allclose(placed[:, 0], placed[:, 3] - 100)
    assert len(placed) > 195 and synchronizer.gate.rejected == 0


@pytest.mark.parametrize("stamp", [3.0, 1e9])
def test_one_wild_stamp_does_no_lasting_harm(stamp):
    synchronizer, *_ = drive(LINE)
    synchronizer.add_pose(stamp, "odom", (10, 0, 0))
    for now in TIMES[:30] + 10:
        synchronizer.add_pose(now, "odom", (10, 0, 0))
    assert synchronizer.poses.latest[0] == now and synchronizer.odometer.metres < 10.1


def test_the_lever_arm_turns_with_the_robot():
    synchronizer = Synchronizer(Frames(LINE[:, 1]), Settings(max_speed=0))
    synchronizer.arm = (2.0, 0.0, 1.0)
    for stamp, sign in [(100, 1), (101, -1)]:  # Both quaternions face north.
        synchronizer.add_pose(stamp, "odom", (5, 5, 0), (0, 0, sign * 0.5, sign * 0.5))
    synchronizer.add_reading(101, 100.5, 1.0)
    assert math.dist(synchronizer.place(101)[0][:2], (5, 7)) < 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_a_log_is_gated_only_around_jumps_with_the_same_result(seed):
    random = np.random.default_rng(seed)
    points = np.column_stack([np.arange(2000) / 10, np.zeros(2000)])
    for row in random.choice(1980, 12):
        points[row : row + random.integers(1, 9), 1] = random.uniform(50, 500)
    gate, slow = Gate(8.0, np.inf, shown=8.0), np.ones(2000, dtype=bool)
    for row, (x, y) in enumerate(points):
        slow[[pose.values[2] for pose in gate.add(Pose(row / 8, (x, y, row)))[0]]] = False
    assert slow.any() and not slow[points[:, 1] == 0].any()
    np.testing.assert_array_equal(stray_rows(points), slow)


def test_scattered_samples_and_rasters_have_no_glitches():
    assert not stray_rows(np.random.default_rng(0).uniform(0, 1e4, (1000, 2))).any()
    assert not stray_rows(10.0 * np.indices((50, 80)).reshape(2, -1).T).any()


def surveyed(points, rate):
    """The synchronizer and its readings, if it looks ten times between poses that jitter."""
    synchronizer, placed, lost = Synchronizer(SameFrame(), Settings()), [], 0
    stamps = 100 + (np.arange(len(points)) + np.resize([0, 0.01, 0.02], len(points))) / rate
    for stamp, point in zip(stamps.tolist(), points.tolist()):
        synchronizer.add_pose(stamp, "map", (*point, 0.0))
        for now in (stamp + 0.05 + np.arange(10) / (10 * rate)).tolist():
            synchronizer.add_reading(now, now, 1.0)
            placed += synchronizer.place(now)
            lost += now > 102 and synchronizer.position(now) is None
    assert not lost, "the position went stale"
    return synchronizer, np.array(placed)


def straight(rate, speed, count=40):
    return np.column_stack([np.arange(count) * speed / rate, np.zeros(count)])


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("speed", [0, 1, 5, 25])
@pytest.mark.parametrize("rate", [1, 2, 5])
def test_a_20_m_glitch_of_slow_poses_costs_nothing(rate, speed, noise):
    points = straight(rate, speed) + np.random.default_rng(0).normal(0, noise, (40, 2))
    points[[12, 20, 22, 30], 1] += [20, -20, 20, 20]
    synchronizer, placed = surveyed(points, rate)
    assert abs(placed[:, 1]).max() <= 4 * noise and len(placed) > 330
    assert synchronizer.gate.jumps == 0
    assert synchronizer.odometer.metres == pytest.approx(39 * speed / rate, rel=0.1, abs=8 * noise)


@pytest.mark.parametrize("speed", [0, 1, 5])
@pytest.mark.parametrize("rate", [1, 2, 5])
def test_slow_poses_are_relocalised_once_a_second_one_agrees(rate, speed):
    points = straight(rate, speed)
    points[20:, 1] += 20
    synchronizer, placed = surveyed(points, rate)
    assert set(placed[:, 1]) == {0, 20} and (
        synchronizer.gate.rejected,
        synchronizer.gate.jumps,
    ) == (0, 1)
    assert synchronizer.odometer.metres == pytest.approx(38 * speed / rate)


@pytest.mark.parametrize("twist", [False, True])
@pytest.mark.parametrize("acceleration", [1, 4, 10, 1e9])
@pytest.mark.parametrize("top", [2, 10, 25])
@pytest.mark.parametrize("rate", [1, 2, 10, 50])
def test_setting_off_and_braking_lose_no_pose(rate, top, acceleration, twist):
    times = np.arange(70 * rate) / rate
    speeds = (acceleration * np.minimum(times - 10, 60 - times)).clip(0, top)
    points = np.column_stack([np.cumsum(speeds) / rate, 0 * times])
    synchronizer = heard(points, rate, speeds * twist)
    assert (synchronizer.gate.rejected, synchronizer.gate.jumps) == (0, 0)
    assert synchronizer.odometer.metres == pytest.approx(points[-1, 0], rel=0.01)


@pytest.mark.parametrize("rate", [1, 10, 100])
@pytest.mark.parametrize("noise", [0.3, 1, 3])
def test_noise_is_no_glitch(rate, noise):
    random = np.random.default_rng(rate)
    gate = heard(straight(rate, 1, 2000) + random.normal(0, noise, (2000, 2)), rate).gate
    assert gate.rejected < 60 and gate.jumps <= 2


def test_a_speed_that_was_shown_long_ago_excuses_no_glitch():
    points = np.minimum(straight(1, 15, 300), 300)
    points[290, 1] += 20
    assert heard(points, 1).odometer.metres < 301


def test_poses_that_keep_jumping_give_no_position():
    points = straight(10, 0, 200)
    points[100:] = np.random.default_rng(0).uniform(-5e4, 5e4, (100, 2))
    assert heard(points, 10).position(1.8e9 + 20) is None


def test_one_slow_transform_does_not_persist():
    class SlowFrames(Frames):
        def lookup(self, frame, stamp):
            return super().lookup(frame, math.floor(self.now if stamp is None else stamp))

    frames = SlowFrames(displaced(slice(95, 105), 20)[:, 1])
    synchronizer = Synchronizer(frames, Settings())
    for frames.now in TIMES.tolist():
        synchronizer.add_pose(frames.now, "odom", (0, 0, 0))
        synchronizer.place(frames.now)
        assert synchronizer.position(frames.now) in (None, (0, 0))
    assert (synchronizer.gate.rejected, synchronizer.gate.jumps) == (1, 0)


def test_a_20_m_glitch_in_a_log_with_a_row_each_metre_is_left_out():
    points = straight(1, 1, 300)
    points[150, 1] += 20
    assert np.flatnonzero(stray_rows(points)).tolist() == [150]
