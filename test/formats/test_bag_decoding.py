"""The decoding of many messages at once, against rosbags' decoding of each."""

import copy
import dataclasses

import numpy as np
import pytest

pytest.importorskip("rosbags")

from bag_writer import build, store, temperature
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ssp_explorer.formats.bag.decoding import Decoder

PRIMITIVES = "bool byte char int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 float64"


def random_types(random):
    """Three types with random fields, each of which may hold the ones before it."""
    types, choices = get_typestore(Stores.EMPTY), [*PRIMITIVES.split(), "string", "string"]
    for name in "ABC":
        lines = [
            f"{random.choice(choices)}{random.choice(['', '', '', '[2]', '[]'])} field{index}"
            for index in range(5)
        ]
        types.register(get_types_from_msg("\n".join([*lines, "string frame_id"]), f"a/msg/{name}"))
        choices += [f"a/{name}"] * 3
    return types


def random_value(types, description, numbers, lengths):
    kind, detail = description
    if kind == Nodetype.NAME:
        parts = [random_value(types, d, numbers, lengths) for _, d in types.fielddefs[detail][1]]
        return types.types[detail](*parts)
    if kind == Nodetype.BASE:
        if detail[0] == "string":
            return "é" * lengths.integers(3)
        return int(numbers.integers(2 if detail[0] == "bool" else 100))
    count = detail[1] if kind == Nodetype.ARRAY else lengths.integers(3)
    items = [random_value(types, detail[0], numbers, lengths) for _ in range(count)]
    if detail[0][0] == Nodetype.NAME or (name := detail[0][1][0]) == "string":
        return items
    return np.array(items, dtype={"byte": "uint8", "char": "uint8"}.get(name, name))


def plain(value):
    if dataclasses.is_dataclass(value):
        return [plain(getattr(value, field.name)) for field in dataclasses.fields(value)]
    return list(map(plain, value)) if isinstance(value, (list, np.ndarray)) else copy.copy(value)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("ros1", [False, True])
def test_groups_hold_what_rosbags_decodes(seed, ros1):
    random = np.random.default_rng(seed)
    types, raws = random_types(random), []
    for index in range(24):
        lengths = np.random.default_rng(index % 3)
        message = random_value(types, (Nodetype.NAME, "a/msg/C"), random, lengths)
        if ros1:
            raws.append(bytes(types.serialize_ros1(message, "a/msg/C")))
        else:
            raws.append(bytes(types.serialize_cdr(message, "a/msg/C", little_endian=index % 2)))
    decoder = Decoder(types, "a/msg/C", "/topic", ros1)
    groups = list(decoder.groups(raws, np.arange(len(raws))))
    found = {row: each for g in groups for row, each in zip(g.recorded, g.apply(plain, [()]))}
    assert found == {row: plain(decoder.message(raw)) for row, raw in enumerate(raws)}
    assert len(groups) <= 6


def temperatures(*frames):
    messages = [temperature(1.5 + index, index, frame) for index, frame in enumerate(frames)]
    raws = [bytes(store().serialize_cdr(build(*each), each[0])) for each in messages]
    return Decoder(store(), messages[0][0], "/temp", ros1=False), raws


def test_frames_with_names_of_one_length_are_told_apart():
    decoder, raws = temperatures("left", "rear", "left")
    left, rear = decoder.groups(raws, np.arange(len(raws)))
    assert (left.example.header.frame_id, rear.example.header.frame_id) == ("left", "rear")
    assert left.stamps().tolist() == [1.5, 3.5]
    assert left.numbers((), ["temperature", "variance"]).tolist() == [[0, 0], [2, 0]]


@pytest.mark.parametrize(
    "damage", [lambda raw: raw[:-1], lambda raw: b"", lambda raw: raw[:12] + b"\x7f" + raw[13:]]
)
def test_a_damaged_message_among_sound_ones_is_refused(damage):
    decoder, raws = temperatures("left", "left", "left")
    with pytest.raises(ValueError, match="/temp does not match the definition"):
        list(decoder.groups([raws[0], damage(raws[1]), raws[2]], np.arange(3)))
