import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

pytest.importorskip("rosbags")

from bag_writer import build, store, tf

from ssp_explorer.formats.bag.decoding import Decoder
from ssp_explorer.formats.bag.series import Series, transforms
from ssp_explorer.formats.bag.transforms import TransformTree


def link(parent, child, stamp, shift=(0, 0, 0), turn=(0, 0, 0, 1), recorded=None):
    times = np.array([[stamp if recorded is None else recorded], [stamp]], dtype=float)
    return Series.of(*times, parent, child, [[*shift, *turn]])


def test_chains_agree_with_matrices():
    random, tree, matrices = np.random.default_rng(0), TransformTree("d"), {}
    times = np.array([1.3, 1, 2.9, 2, 3])
    for parent, child in ["ra", "ab", "bc", "ae", "ed"]:
        shifts, turns = random.normal(size=(3, 3)), Rotation.from_quat(random.normal(size=(3, 4)))
        for index in (1, 0, 2):
            tree.add(link(parent, child, 1 + index, shifts[index], turns[index].as_quat()))
        matrices[child] = matrix = np.tile(np.eye(4), (len(times), 1, 1))
        matrix[:, :3, :3] = Slerp([1, 2, 3], turns)(times).as_matrix()
        matrix[:, :3, 3] = np.transpose([np.interp(times, [1, 2, 3], axis) for axis in shifts.T])
    expected = np.linalg.inv(matrices["e"] @ matrices["d"]) @ matrices["b"] @ matrices["c"]
    translations, rotations = tree.at("c", times)
    np.testing.assert_allclose(translations, expected[:, :3, 3])
    np.testing.assert_allclose(Rotation.from_quat(rotations).as_matrix(), expected[:, :3, :3])
    assert tree.lookup("c", 1.3).translation == pytest.approx(translations[0])
    assert np.isnan(np.hstack(tree.at("c", np.array([0.9, 3.1])))).all()


def test_times():
    tree = TransformTree("map")
    for stamp in (1, 10, 14):
        tree.add(link("map", "odom", stamp, (stamp, 0, 0)))
    tree.add(link("odom", "base", 11))
    tree.add(link("odom", "base", 12))
    tree.add(link("base", "probe", 99, (0, 1, 0)), static=True)
    tree.forget(11)
    newest = tree.lookup("/probe", None)
    assert (newest.stamp, newest.translation) == (12, pytest.approx((12, 1, 0)))
    assert tree.lookup("probe", None, "base").stamp is None
    assert tree.lookup("probe", 5, "base").translation == (0, 1, 0)
    assert [tree.lookup("odom", stamp) for stamp in (9, 14.1)] == [None, None]
    assert tree.lookup("elsewhere", None) is None


def test_a_link_restarts_with_its_clock_or_a_new_parent():
    tree = TransformTree("map")
    tree.add(link("map", "a", 50, recorded=0))
    rows = [("map", 49), ("map", 1), ("map", 2), ("odom", 3), ("odom", 4)]
    new = Series.merge(link(p, "a", stamp, recorded=1 + at) for at, (p, stamp) in enumerate(rows))
    assert tree.restarts(new, ["a", "b"]).tolist() == [2, 4]
    tree.add(new[:3])
    assert tree.stamps("a", 0).tolist() == [1, 2]
    tree.add(new[3:])
    assert tree.root("a") == "odom"


def test_loops_and_nan_are_no_transforms():
    messages = [tf(1, "a", "b", 0, 0), tf(1, "b", "a", 0, 0), tf(1, "map", "c", np.nan, 0)]
    messages.append(tf(1, "/map", "/d", 2, 0))
    raws = [bytes(store().serialize_cdr(build(*each), each[0])) for each in messages]
    groups = Decoder(store(), messages[0][0], "/tf", ros1=False).groups(raws, np.arange(4.0))
    tree = TransformTree("map")
    tree.add(transforms(list(groups)))
    assert [tree.lookup(frame, None) for frame in "abc"] == [None] * 3
    assert tree.lookup("d", None).translation == (2, 0, 0)
