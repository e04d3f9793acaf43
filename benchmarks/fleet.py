"""What a fleet gains, through the Python API, and what its robots send to each other."""

import argparse
from collections.abc import Iterator

import numpy as np
from scipy.stats import gmean

from benchmarks import protocol
from benchmarks.fields import fields
from benchmarks.questions import SIDES, bounds_of, route_over
from ssp_explorer import Explorer
from ssp_explorer.arrays import Floats
from ssp_explorer.fleet.ledger import Ledger
from ssp_explorer.fleet.member import Intent, Member
from ssp_explorer.fleet.messages import ID_DIGITS, Terms
from ssp_explorer.fleet.summaries import CELLS
from ssp_explorer.mission.mission import HAND_OVER_EVERY
from ssp_explorer.planning import routes
from ssp_explorer.readings import Readings
from ssp_explorer.sim import Field, SimSettings


def routes_over(field: Field, seed: int, robots: int, sides: float = SIDES) -> list[Floats]:
    """The tracks of robots that start in one corner, and drive `sides` between them.

    They drive at one speed, and each plans when it reaches the end of its stretch. It then has
    the readings that all of them have taken so far, and what is left of the others' plans.
    """
    random, bounds = np.random.default_rng(seed), bounds_of(field)
    fleet = [Explorer(bounds, budget=sides * field.side / robots) for _ in range(robots)]
    tracks, plans = [bounds[:, :1].T] * robots, [np.empty((0, 2))] * robots
    planned_at, due, now = np.zeros(robots), np.zeros(robots), 0.0
    step = field.side / protocol.READINGS
    while np.isfinite(due.min()):
        robot, before, now = int(due.argmin()), now, due.min()
        for source, track in enumerate(tracks):
            posts = step * np.arange(np.ceil(before / step), np.ceil(now / step))
            points = routes.points_at(track, posts[posts <= routes.length_of(track)])
            values = random.normal(field.sample(points), protocol.NOISE * field.spread)
            for explorer in fleet if len(points) else ():
                explorer.model.update(points, values, source=source)
        peers = [peer for peer in range(robots) if peer != robot and len(plans[peer])]
        fleet[robot].set_peers([routes.split(plans[p], now - planned_at[p])[1] for p in peers])
        if (stretch := fleet[robot].next_route(tracks[robot][-1])) is None:
            plans[robot], due[robot] = np.empty((0, 2)), np.inf
        else:
            tracks[robot] = np.vstack([tracks[robot], stretch])
            plans[robot], planned_at[robot] = fleet[robot].plan, now
            due[robot] = routes.length_of(tracks[robot])
    return tracks


def error_of(field: Field, tracks: list[Floats], seed: int) -> float:
    read = [protocol.readings(field, track, seed + k) for k, track in enumerate(tracks)]
    return protocol.neutral_error(field, *map(np.concatenate, zip(*read, strict=True)))


def errors(seed: int) -> Iterator[tuple[int, float]]:
    """For each field and size of fleet, the error over that of one robot."""
    for field in fields(seed).values():
        alone = error_of(field, [route_over(field, seed, budget=SIDES * field.side)], seed)
        for robots in (2, 4):
            yield robots, error_of(field, routes_over(field, seed, robots), seed) / alone


class Radio:
    """A link without loss, to every radio in `air`."""

    def __init__(self, air: list["Radio"]) -> None:
        self.name, self._air, self.inbox = f"/robot{len(air)}/ssp_explorer", air, list[bytes]()
        air.append(self)

    def send(self, data: bytes) -> None:
        for radio in self._air:
            radio.inbox.append(data)

    def receive(self) -> list[bytes]:
        received, self.inbox = self.inbox, []
        return received


def traffic(seed: int, robots: int = 8) -> Floats:
    """The bytes a second that each robot sends, at the simulator's default rate and speed."""
    field, air, tick = Field.load(), list[Radio](), HAND_OVER_EVERY
    tracks = routes_over(field, seed, robots, sides=4 * robots)
    ids = [f"{number:0{ID_DIGITS}x}" for number in range(robots)]
    fleet = [Member(Radio(air), Ledger([run], field.side / CELLS)) for run in ids]
    scene, terms = SimSettings(), Terms("map", "m", False, None)
    speed = scene.speed_on(field.side)
    seconds = min(map(routes.length_of, tracks)) / speed
    for now in np.arange(0, seconds, tick):
        times = now + np.arange(0, tick, 1 / scene.rate)
        for member, track in zip(fleet, tracks, strict=True):
            points = routes.points_at(track, speed * times)
            member.ledger.add_own(Readings.of(times, points, field.sample(points)))
            intent = Intent(routes.split(track, speed * now)[1], heeds=tuple(ids[1:]))
            member.step(now, now, terms, intent)
    return np.array([member.sent for member in fleet]) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[21])
    seeds = parser.parse_args().seeds
    sent = traffic(seeds[0]) / 1000
    print(f"Eight robots send {sent.max():.1f} kB/s each at most, and {sent.sum():.1f} in all.\n")
    ratios = np.array([row for seed in seeds for row in errors(seed)])
    print("| Robots | Error, over one robot's | Range |\n|---|---|---|")
    for robots in np.unique(ratios[:, 0]):
        own = ratios[ratios[:, 0] == robots, 1]
        print(f"| {robots:.0f} | {gmean(own):.2f} | {own.min():.2f} to {own.max():.2f} |")


if __name__ == "__main__":
    main()
