import numpy as np
import pytest
from pose_tracks import RecordedFrames, driven, make, pose, received

from ssp_explorer.geometry.transforms import Transform
from ssp_explorer.readings import Readings
from ssp_explorer.sensing.outliers import PoseOutlierFilter
from ssp_explorer.sensing.rows import stray_rows
from ssp_explorer.sensing.trajectory import Poses

TIMES = 100 + np.arange(200) * 0.05
LINE = np.column_stack([TIMES - 100, np.zeros(200)])  # 1 m/s


def drive(points, shifts=LINE[:, 1], order=range(200)):
    """The synchronizer, the metres driven, the readings, and the robot's positions.

    The odom frame is `shifts` metres north at each of the times.
    """
    frames, readings, positions = RecordedFrames(TIMES, np.outer(shifts, (0, 1, 0))), [], []
    synchronizer, odometer = make(frames)
    for frames.newest, index in zip(TIMES.tolist(), order):
        now = frames.newest
        synchronizer.add_poses(pose(TIMES[index], *points[index], "odom"))
        synchronizer.add_measurements([now - 0.025], [1.0], now)
        readings.append(synchronizer.place(now))
        positions.append(synchronizer.position(now))
    positions = np.array([position for position in positions if position is not None])
    return synchronizer, odometer.metres, Readings.concatenate(readings), positions


def displaced(rows, metres):
    points = LINE.copy()
    points[rows, 1] += metres
    return points


@pytest.mark.parametrize("far", [4, 40e3])
@pytest.mark.parametrize("rows", [slice(0, 1), slice(0, 8), slice(90, 91), slice(90, 99)])
def test_a_glitch_is_neither_mapped_nor_driven(rows, far):
    points = displaced(rows, far)
    synchronizer, metres, placed, positions = drive(points)
    assert len(placed) > 185 and not placed.position[:, 1].any() and not positions[:, 1].any()
    assert metres == pytest.approx(9.7, abs=0.35)
    assert (synchronizer.glitches, synchronizer.relocalisations) == (rows.stop - rows.start, 0)


def test_a_jump_that_persists_is_a_relocalisation():
    points = displaced(slice(100, None), 5)
    _, metres, placed, positions = drive(points)
    assert set(placed.position[:, 1]) == set(positions[:, 1]) == {0, 5}
    assert len(placed) == 198, "only the readings before the first pose and in the jump are lost"
    assert metres == pytest.approx(9.9, abs=0.3)


@pytest.mark.parametrize(("rows", "kept"), [(slice(90, 98), {0}), (slice(90, None), {0, 30})])
def test_localisation_in_tf_must_persist_too(rows, kept):
    _, metres, placed, positions = drive(LINE, shifts=displaced(rows, 30)[:, 1])
    assert set(placed.position[:, 1]) == set(positions[:, 1]) == kept
    assert len(placed) >= 198 and metres < 10


def test_a_robot_that_is_just_fast_is_followed():
    _, metres, placed, _ = drive(LINE * 100)
    assert len(placed) > 195 and metres > 985


def test_poses_out_of_order_are_no_glitches():
    synchronizer, _, placed, _ = drive(
        LINE, order=np.arange(200).reshape(-1, 4)[:, [1, 0, 3, 2]].ravel()
    )
    np.testing.assert_allclose(placed.position[:, 0], placed.time - 100)
    assert len(placed) > 195 and synchronizer.glitches == 0


@pytest.mark.parametrize("stamp", [3.0, 1e9])
def test_one_wild_stamp_does_no_lasting_harm(stamp):
    synchronizer, odometer = make()
    synchronizer.add_poses(Poses.level(TIMES, LINE))
    synchronizer.add_poses(pose(stamp, 10, 0, ""))
    for now in TIMES[:30] + 10:
        synchronizer.add_poses(pose(now, 10, 0, ""))
    assert synchronizer.trajectory.poses.time[-1] == now and odometer.metres < 10.1


def test_the_lever_arm_turns_with_the_robot():
    synchronizer, _ = make(max_speed=0)
    synchronizer.mount = Transform((2.0, 0.0, 1.0))
    for stamp, sign in [(100, 1), (101, -1)]:  # Both quaternions face north.
        synchronizer.add_poses(pose(stamp, 5, 5, rotation=(0, 0, sign * 0.5, sign * 0.5)))
    synchronizer.add_measurements([100.5], [1.0])
    np.testing.assert_allclose(synchronizer.place(101).position, [(5, 7)])


@pytest.mark.parametrize("rate", [1, 20])
@pytest.mark.parametrize("seed", range(3))
def test_passing_smooth_stretches_at_once_is_the_same_as_judging_each_pose(seed, rate):
    class OneByOne(PoseOutlierFilter):
        def _pass_stretch(self, row, end):
            for each in range(row, end):
                self._judge(each)

    random = np.random.default_rng(seed)
    points = straight(rate, 3, 2000) + random.normal(0, 0.05, (2000, 2))
    for row in random.choice(1980, 12):
        points[row : row + random.integers(1, 20), 1] = random.uniform(50, 500)
    poses = Poses.level(np.arange(2000) / rate, points)
    (fast, gaps), (slow, slow_gaps) = (
        kind(20.0, 2.0).apply(poses) for kind in (PoseOutlierFilter, OneByOne)
    )
    assert (gaps == 0).sum() > 1
    np.testing.assert_array_equal([fast.time, gaps], [slow.time, slow_gaps])


@pytest.mark.parametrize("seed", range(5))
def test_a_log_is_filtered_only_around_jumps_with_the_same_result(seed):
    random, points, times = np.random.default_rng(seed), straight(10, 1, 2000), np.arange(2000) / 8
    for row in random.choice(1980, 12):
        points[row : row + random.integers(1, 9), 1] = random.uniform(50, 500)
    passed, _ = PoseOutlierFilter(8.0, np.inf, shown=8.0).apply(Poses.level(times, points))
    whole = ~np.isin(times, passed.time)
    assert whole.any() and not whole[points[:, 1] == 0].any()
    np.testing.assert_array_equal(stray_rows(points), whole)


def test_scattered_samples_and_rasters_have_no_glitches():
    assert not stray_rows(np.random.default_rng(0).uniform(0, 1e4, (1000, 2))).any()
    assert not stray_rows(10.0 * np.indices((50, 80)).reshape(2, -1).T).any()


def surveyed(points, rate):
    """The synchronizer, the metres driven and the readings, of which ten follow each pose."""
    (synchronizer, odometer), readings = make(), []
    stamps = 100 + (np.arange(len(points)) + np.resize([0, 0.01, 0.02], len(points))) / rate
    for stamp, point in zip(stamps.tolist(), points.tolist()):
        synchronizer.add_poses(pose(stamp, *point))
        times = stamp + 0.05 + np.arange(10) / (10 * rate)
        readings.append(synchronizer.place(times[0]))
        synchronizer.add_measurements(times, np.ones(10))
        readings.append(synchronizer.place(times[-1]))
        assert stamp < 102 or synchronizer.position(times[-1]) is not None, "it went stale"
    return synchronizer, odometer.metres, Readings.concatenate(readings)


def straight(rate, speed, count=40):
    return np.column_stack([np.arange(count) * speed / rate, np.zeros(count)])


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("speed", [0, 1, 5, 25])
@pytest.mark.parametrize("rate", [1, 2, 5])
def test_a_20_m_glitch_of_slow_poses_costs_nothing(rate, speed, noise):
    points = straight(rate, speed) + np.random.default_rng(0).normal(0, noise, (40, 2))
    points[[12, 20, 22, 30], 1] += [20, -20, 20, 20]
    synchronizer, metres, placed = surveyed(points, rate)
    assert abs(placed.position[:, 1]).max() <= 4 * noise and len(placed) > 330
    assert synchronizer.relocalisations == 0
    assert metres == pytest.approx(39 * speed / rate, rel=0.1, abs=8 * noise)


@pytest.mark.parametrize("speed", [0, 1, 5])
@pytest.mark.parametrize("rate", [1, 2, 5])
def test_slow_poses_are_relocalised_once_a_second_one_agrees(rate, speed):
    points = straight(rate, speed)
    points[20:, 1] += 20
    synchronizer, metres, placed = surveyed(points, rate)
    assert set(placed.position[:, 1]) == {0, 20} and (
        synchronizer.glitches,
        synchronizer.relocalisations,
    ) == (0, 1)
    assert metres == pytest.approx(38 * speed / rate)


@pytest.mark.parametrize("twist", [False, True])
@pytest.mark.parametrize("acceleration", [1, 4, 10, 1e9])
@pytest.mark.parametrize("top", [2, 10, 25])
@pytest.mark.parametrize("rate", [1, 2, 10, 50])
def test_setting_off_and_braking_lose_no_pose(rate, top, acceleration, twist):
    times = np.arange(70 * rate) / rate
    speeds = (acceleration * np.minimum(times - 10, 60 - times)).clip(0, top)
    points = np.column_stack([np.cumsum(speeds) / rate, 0 * times])
    synchronizer, odometer = received(points, rate, speeds * twist)
    assert (synchronizer.glitches, synchronizer.relocalisations) == (0, 0)
    assert odometer.metres == pytest.approx(points[-1, 0], rel=0.01)


@pytest.mark.parametrize("rate", [1, 10, 100])
@pytest.mark.parametrize("noise", [0.3, 1, 3])
def test_noise_is_no_glitch(rate, noise):
    random = np.random.default_rng(rate)
    synchronizer, _ = received(straight(rate, 1, 2000) + random.normal(0, noise, (2000, 2)), rate)
    assert synchronizer.glitches < 60 and synchronizer.relocalisations <= 2


def test_a_speed_that_was_shown_long_ago_excuses_no_glitch():
    points = np.minimum(straight(1, 15, 300), 300)
    points[290, 1] += 20
    assert driven(points, 1) < 301


def test_poses_that_keep_jumping_give_no_position():
    points = straight(10, 0, 200)
    points[100:] = np.random.default_rng(0).uniform(-5e4, 5e4, (100, 2))
    assert received(points, 10)[0].position(1.8e9 + 20) is None


def test_one_slow_transform_does_not_persist():
    frames = RecordedFrames(TIMES[::20], np.outer(displaced(100, 20)[::20, 1], (0, 1, 0)))
    synchronizer, _ = make(frames)
    for frames.newest in TIMES.tolist():
        synchronizer.add_poses(pose(frames.newest, 0, 0, "odom"))
        synchronizer.place(frames.newest)
        position = synchronizer.position(frames.newest)
        assert frames.newest < 101 or not position.any()
    assert (synchronizer.glitches, synchronizer.relocalisations) == (1, 0)


def test_a_20_m_glitch_in_a_log_with_a_row_each_metre_is_left_out():
    points = straight(1, 1, 300)
    points[150, 1] += 20
    assert np.flatnonzero(stray_rows(points)).tolist() == [150]
