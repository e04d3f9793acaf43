"""`Member`: one robot's side of the fleet's protocol.

Each robot sends its new summaries once, and says every second how many it holds of each run. One
that has fewer asks for the blocks that it lacks, from any peer that has them. So readings outlive
the robot that took them, and no message has to arrive.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.fleet import messages
from ssp_explorer.fleet.ledger import Ledger
from ssp_explorer.fleet.messages import MOST_ASKED, Batch, Request, Status, Terms
from ssp_explorer.fleet.peers import Peers
from ssp_explorer.fleet.stream import BLOCK, Stream
from ssp_explorer.fleet.summaries import TIME
from ssp_explorer.readings import Readings

STATUS_EVERY, ASK_EVERY = 1.0, 0.5  # seconds
BATCH_RATE = 7000.0  # bytes a second, at most, of summaries
MOST_OWED = 4 * MOST_ASKED  # blocks that wait to be sent; whoever still wants more asks again


class Link(Protocol):
    """Carries bytes to every robot of the fleet. It may lose, repeat and reorder them."""

    name: str  # of this robot, for people to read

    def send(self, data: bytes) -> None:
        """Send one message, without waiting."""

    def receive(self) -> Iterable[bytes]:
        """The messages that have come since the last call. Our own may be among them."""


class Intent(NamedTuple):
    """What a robot means to do; see `Status`."""

    route: Floats = np.empty((0, 2))
    ready: bool = False
    heeds: tuple[str, ...] = ()
    spots: bool = False


class Member:
    """Call `step` several times a second."""

    def __init__(self, link: Link, ledger: Ledger) -> None:
        self.ledger, self.peers = ledger, Peers(ledger.own)
        self.sent = self.dropped = 0  # bytes, and messages
        self.fault: str | None = None  # of the last message that was dropped
        self._link, self._random = link, random.Random(ledger.own)
        self._told = ledger.streams[ledger.own].count  # of our rows; the rest are news
        self._owed: dict[tuple[str, int], None] = {}  # blocks, in the order asked for
        self._announced: tuple[object, ...] = ()
        self._status_at = self._ask_at = self._batch_at = -math.inf

    @property
    def behind(self) -> int:
        """How many summaries peers are known to have, that we have not."""
        totals, holds = dict[str, int](), self.ledger.holds
        for peer in self.peers.present.values():
            totals.update({run: max(n, totals.get(run, 0)) for run, n in peer.holds.items()})
        totals.pop(self.ledger.own, None)
        return sum(max(total - holds.get(run, 0), 0) for run, total in totals.items())

    def step(self, now: float, stamp: float, terms: Terms, intent: Intent) -> Readings:
        """Listen and speak, and return the peers' readings that are new.

        `now` is in steady seconds. `stamp` is the same moment on the clock of our readings, to
        which those of peers are converted, so the robots' clocks need not agree.
        """
        news = []
        for data in self._link.receive():
            try:
                news += self._hear(messages.decode(data), now, stamp, terms)
            except ValueError as error:
                self.dropped, self.fault = self.dropped + 1, str(error)
        self.peers.expire(now)
        self._send_batches(now, stamp)
        self._send_status(now, terms, intent)
        if now >= self._ask_at:
            self._ask_at = now + ASK_EVERY
            self._ask()
        return Readings.concatenate(news)

    def _hear(
        self, message: messages.Message, now: float, stamp: float, terms: Terms
    ) -> list[Readings]:
        own, accepted = self.ledger.own, message.sender in self.peers.present
        if isinstance(message, Status) and message.sender != own:
            self.peers.hear(message, terms, now)
        elif isinstance(message, Request) and accepted and message.to == own:
            self._owed.update(dict.fromkeys(message.blocks[: MOST_OWED - len(self._owed)]))
        elif isinstance(message, Batch) and accepted and message.run != own:
            rows = message.table.copy()
            rows[:, TIME] = stamp + rows[:, TIME].clip(max=0)
            return [self.ledger.add(message.run, message.first, rows)]
        return []

    def _send_batches(self, now: float, stamp: float) -> None:
        """Our new rows and then the blocks that were asked for, as far as the rate allows."""
        own = self.ledger.own
        self._batch_at = max(self._batch_at, now - ASK_EVERY)
        while self._batch_at <= now:
            if fresh := min(self.ledger.streams[own].count - self._told, BLOCK):
                run, first, self._told = own, self._told, self._told + fresh
            elif self._owed:
                run, block = next(iter(self._owed))
                del self._owed[run, block]
                first = block * BLOCK
            else:
                return
            rows = self.ledger.streams.get(run, Stream()).rows[first : first + BLOCK].copy()
            if len(rows):
                rows[:, TIME] -= stamp
                self._batch_at += self._send(Batch(own, run, first, rows)) / BATCH_RATE

    def _send_status(self, now: float, terms: Terms, intent: Intent) -> None:
        """It is sent at once when others may be waiting for it."""
        route, ready, heeds, spots = intent
        gist = bool(len(route)), ready, heeds
        if now >= self._status_at or gist != self._announced:
            self._status_at, self._announced = now + STATUS_EVERY, gist
            name, own, holds = self._link.name, self.ledger.own, self.ledger.holds
            corners = route[: messages.MOST_CORNERS]
            self._send(Status(own, name, terms, holds, ready, list(heeds), spots, corners))

    def _ask(self) -> None:
        """Ask each peer for other blocks. Chance orders them, so no bad link holds a block up."""
        peers, asked = list(self.peers.present.values()), set[tuple[str, int]]()
        self._random.shuffle(peers)
        holds = self.ledger.holds
        for peer in peers:
            lacking = [
                (run, block)
                for run, total in peer.holds.items()
                if run != self.ledger.own and total > holds.get(run, 0)
                for block in self.ledger.streams.get(run, Stream()).missing(total)
            ]
            if blocks := [block for block in lacking if block not in asked][:MOST_ASKED]:
                asked.update(blocks)
                self._send(Request(self.ledger.own, peer.sender, blocks))

    def _send(self, message: messages.Message) -> int:
        data = messages.encode(message)
        self._link.send(data)
        self.sent += len(data)
        return len(data)
