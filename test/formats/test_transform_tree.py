from types import SimpleNamespace as Message

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from ssp_explorer.formats.bag.transforms import TransformTree


def link(parent, child, stamp, shift=(0, 0, 0), turn=(0, 0, 0, 1)):
    header = Message(frame_id=parent, stamp=Message(sec=stamp, nanosec=0))
    motion = Message(
        translation=Message(**dict(zip("xyz", shift))), rotation=Message(**dict(zip("xyzw", turn)))
    )
    return Message(transforms=[Message(header=header, child_frame_id=child, transform=motion)])


def test_chains_agree_with_matrices():
    random, tree, matrices = np.random.default_rng(0), TransformTree("d"), {}
    for parent, child in ["ra", "ab", "bc", "ae", "ed"]:
        shifts, turns = random.normal(size=(2, 3)), Rotation.from_quat(random.normal(size=(2, 4)))
        for index in (1, 0):
            tree.add(link(parent, child, 1 + index, shifts[index], turns[index].as_quat()))
        matrices[child] = matrix = np.eye(4)
        matrix[:3, :3] = Slerp([1, 2], turns)(1.3).as_matrix()
        matrix[:3, 3] = (0.7, 0.3) @ shifts
    expected = np.linalg.inv(matrices["e"] @ matrices["d"]) @ matrices["b"] @ matrices["c"]
    found = tree.lookup("c", 1.3)
    np.testing.assert_allclose(found.translation, expected[:3, 3])
    np.testing.assert_allclose(Rotation.from_quat(found.rotation).as_matrix(), expected[:3, :3])


def test_times():
    tree = TransformTree("map", history=10)
    for stamp in (1, 10, 14):
        tree.add(link("map", "odom", stamp, (stamp, 0, 0)))
    tree.add(link("odom", "base", 11))
    tree.add(link("odom", "base", 12))
    tree.add(link("base", "probe", 99, (0, 1, 0)), static=True)
    newest = tree.lookup("/probe", None)
    assert (newest.stamp, newest.translation) == (12, pytest.approx((12, 1, 0)))
    assert tree.lookup("probe", None, "base").stamp is None
    assert tree.lookup("probe", 5, "base").translation == (0, 1, 0)
    assert [tree.lookup("odom", stamp) for stamp in (9, 14.1)] == [None, None]
    assert tree.lookup("elsewhere", None) is None


def test_loops_and_nan_are_no_transforms():
    tree = TransformTree("map")
    for message in (link("a", "b", 1), link("b", "a", 1), link("map", "c", 1, (np.nan, 0, 0))):
        tree.add(message)
    assert [tree.lookup(frame, None) for frame in "abc"] == [None] * 3
