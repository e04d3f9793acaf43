"""The protocol over a seeded link that loses, repeats and reorders messages."""

import json
import random

import numpy as np
import pytest

from ssp_explorer.fleet import messages, summaries
from ssp_explorer.fleet.ledger import Ledger
from ssp_explorer.fleet.member import Intent, Member
from ssp_explorer.fleet.messages import Batch, Request, Terms
from ssp_explorer.geometry.geodesy import Datum
from ssp_explorer.readings import Readings
from ssp_explorer.saved import log

TERMS, TICK, CELL = Terms("map", "K", False, Datum(50.0, 8.0)), 0.25, 1.0


class Robot:
    """Drives east along a lane of its own, through a cell in each tick. It is its own link."""

    def __init__(self, air, number, terms=TERMS):
        self.air, self.name, self.terms = air, f"/robot{number}", terms
        self.lane, self.clock = 5e6 + number, 1e9 * number + 1  # No two clocks agree.
        self.inbox, self.log, self.intent = [], [], Intent()
        self.linked = self.driving = True
        self.member = Member(self, Ledger([f"{number:010x}"], CELL))
        air.robots.append(self)

    def send(self, data):
        self.air.largest = max(self.air.largest, len(data))
        for robot in self.air.robots if self.linked else ():
            while robot.linked and self.air.random.random() > self.air.loss:
                robot.inbox.insert(self.air.random.randint(0, len(robot.inbox)), data)
                if self.air.random.random() > 0.1:
                    break

    def receive(self):
        received, self.inbox = self.inbox, []
        return received

    def step(self, now):
        if self.driving:
            own = Readings.of(self.clock + now, (now / TICK + 0.5, self.lane), now)
            self.log.append(own)
            self.member.ledger.add_own(own)
        self.log.append(self.member.step(now, self.clock + now, self.terms, self.intent))

    def restart(self, path):
        log.append(path, Readings.concatenate(self.log))
        ledger = Ledger(self.member.ledger.runs, CELL)
        for readings, _ in log.read(path):
            ledger.restore(readings)
        self.member, self.inbox = Member(self, ledger), []

    def of(self, other):
        """The readings that it has of that robot's."""
        readings = Readings.concatenate(self.log)
        return readings[np.abs(readings.position[:, 1] - other.lane) < 0.1]


class Air:
    def __init__(self, seed=0, loss=0.0):
        self.random, self.loss = random.Random(seed), loss
        self.robots, self.now, self.largest = [], 0.0, 0

    def run(self, seconds):
        for _ in range(round(seconds / TICK)):
            self.now += TICK
            for robot in self.robots:
                robot.step(self.now)


@pytest.mark.parametrize("seed", range(2))
def test_every_reading_arrives_once_through_loss_an_outage_a_restart_and_a_departure(
    seed, tmp_path
):
    air = Air(seed, loss=0.3)
    first, cut_off, gone = (Robot(air, number) for number in range(3))
    air.run(10)
    cut_off.linked = gone.driving = False
    air.run(30)
    air.robots.remove(gone)
    cut_off.restart(tmp_path / "log.csv")
    air.run(15)
    assert not first.member.peers.present
    late, cut_off.linked = Robot(air, 3), True
    air.run(5)
    first.driving = cut_off.driving = late.driving = False
    air.run(30)
    for robot in air.robots:
        assert not (robot.member.behind or robot.member.dropped)
        for other in {first, cut_off, gone, late} - {robot}:
            theirs, ours = other.of(other)[:-1], robot.of(other)  # The last visit is still open.
            np.testing.assert_allclose(ours.position, theirs.position, atol=1e-3, rtol=0)
            np.testing.assert_allclose(ours.value, theirs.value, atol=1e-3)
            np.testing.assert_allclose(ours.time - robot.clock, theirs.value, atol=3 * TICK)
            assert len(set(ours.source)) == 1 and ours.source[0] > 0
    assert air.largest < 1200


@pytest.mark.parametrize(
    ("name", "value"),
    [("frame", "odom"), ("units", "F"), ("log_scale", True), ("datum", Datum(50.001, 8.0))],
)
def test_a_peer_on_other_terms_is_refused_by_name(name, value):
    air = Air()
    ours, other = Robot(air, 0), Robot(air, 1, TERMS._replace(**{name: value}))
    air.run(3)
    (refusal,) = ours.member.peers.refused.values()
    assert f"/robot1 is refused: its {name} is" in refusal
    assert not (len(ours.of(other)) or len(other.of(ours)) or ours.member.peers.present)


def test_malformed_and_oversized_messages_are_counted_and_dropped():
    air = Air()
    ours, other = Robot(air, 0), Robot(air, 1)
    air.run(2)
    run = other.member.ledger.own
    good = messages.encode(Batch(run, run, 0, np.ones((3, 5))))
    bad = [b"", b"\xff\xfe", b"[]", b"[" * 9000, good[:-1], good + bytes(20_000)]
    bad += [good.replace(b'"version":1', b'"version":2'), good.replace(b":0}", b":-1}")]
    bad += [
        messages.encode(Batch(run, run, 0, np.full(*a))) for a in [((1, 5), np.nan), ((49, 5), 1)]
    ]
    bad += [messages.encode(Request(run, run, [(run, 0)] * 5))]
    ours.inbox += bad
    air.run(2)
    assert ours.member.dropped == len(bad) and len(ours.of(other)) >= 14


def test_no_field_of_a_message_can_raise_anything_but_a_value_error():
    run, route = "0" * 10, np.ones((2, 2))
    status = messages.Status(run, "/a", TERMS, {run: 1}, True, [run], False, route)
    odd = [None, -1, 1e400, 10**400, "x", [], [[]], {"a": []}, [1, 2, 3, [[1, 2], [3, 4]]]]
    odd += [["map", "K", False, datum] for datum in (5, [], [[1, 2], [3, 4]], [99, 0], "ab")]
    refused = 0
    for message in (status, Batch(run, run, 0, np.ones((1, 5))), Request(run, run, [(run, 1)])):
        line, _, body = messages.encode(message).partition(b"\n")
        for key in (header := json.loads(line)):
            for value in odd:
                try:
                    messages.decode(json.dumps({**header, key: value}).encode() + b"\n" + body)
                except ValueError:
                    refused += 1
    assert refused > 15 * len(odd)


def test_of_two_that_planned_unaware_only_the_junior_gives_way():
    air = Air()
    senior, junior = Robot(air, 0), Robot(air, 1)
    senior.intent = junior.intent = Intent(np.array([(0.0, 0.0), (9.0, 9.0)]))
    air.run(1)
    ids = [robot.member.ledger.own for robot in air.robots]
    assert junior.member.peers.to_heed(ids) and not senior.member.peers.to_heed(ids)
    assert senior.member.peers.to_heed(())  # as when it has no route of its own
    junior.intent = junior.intent._replace(heeds=(ids[0],))
    air.run(1)
    assert senior.member.peers.to_heed(ids)


def test_summaries_are_means_that_follow_the_ground_however_they_are_batched():
    rng = np.random.default_rng(0)
    x = np.tile(np.arange(0.125, 10, 0.25), 100)  # a patrol of ten cells
    rows = np.column_stack([np.zeros(len(x)), x, 0 * x, rng.normal(size=(len(x), 2))])
    whole, parts = summaries.Summariser(CELL).add(rows), summaries.Summariser(CELL)
    pieces = np.split(rows, np.sort(rng.integers(len(x), size=50)))
    np.testing.assert_allclose(np.vstack([parts.add(piece) for piece in pieces]), whole)
    laps = rows.reshape(100, 10, 4, 5).mean(axis=2)[[0, 1, 3, 7, 15, 31, 63]]
    np.testing.assert_allclose(whole, laps.reshape(-1, 5))
