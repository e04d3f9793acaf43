import math
from types import SimpleNamespace

import pytest

from ssp_explorer.sensing.battery import Battery


def pack(percentage, location="", serial_number="", present=True):
    return SimpleNamespace(**locals(), charge=math.nan, capacity=math.nan)


@pytest.mark.parametrize(
    ("messages", "level"),
    [
        ([pack(0.2, "id0"), pack(0.9, "id1")], 0.2),
        ([pack(0.2, serial_number="a"), pack(0.9, serial_number="b")], 0.2),
        ([pack(0.2, "id0"), pack(0.9, "id1"), pack(1.0, "id0")], 0.9),
        ([pack(0.6, "id0"), pack(-0.01, "id1"), pack(-0.01, "id0")], 0.6),
        ([pack(80, "percent"), pack(0.5, "share")], 0.5),
        ([pack(0.1, "a"), pack(0.7, "b"), *[pack(0.1, "a", present=False)] * 2], 0.7),
        ([pack(0.1), pack(0, present=False)], 0.1),
        ([pack(0.1, "a", present=False), pack(0.7, "b")], 0.1),
    ],
)
def test_the_lowest_pack_counts(messages, level):
    battery = Battery()
    for message in messages:
        battery.receive(message)
    assert battery.level == level


def test_a_pack_that_is_no_longer_reported_is_forgotten():
    battery = Battery(iter([0, 30, 90]).__next__)
    battery.receive(pack(0.1, "bay", "old"))
    battery.receive(pack(0.9, "bay", "new"))
    assert battery.level == 0.1
    battery.receive(pack(0.9, "bay", "new"))
    assert battery.level == 0.9


def test_ever_new_names_do_not_pile_up():
    battery = Battery(lambda: 0)
    for count in range(1000):
        battery.receive(pack(0.5 if count else 0.1, serial_number=str(count)))
    assert battery.level == 0.5
