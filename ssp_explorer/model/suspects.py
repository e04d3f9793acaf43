"""The runs of readings that jumped, and what the ground around each has to say about it."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.spatial import cKDTree
from scipy.special import bdtrc

from ssp_explorer.arrays import Bools, Floats, Ints
from ssp_explorer.model.jumps import JUMP, LEEWAY, LONGEST_RUN, NUMBER, WINDOW, Run
from ssp_explorer.model.visits import COUNT, HIGH, LOW, POSITION, SOURCE, VALUE

WITNESSES = 8  # nearest ordinary readings that are kept for each suspect
CHANCE = 0.05  # that glitches, falling at random, confirm each other somewhere on the site

# A suspect is its run's most extreme reading, with these columns after that reading's own: how far
# it jumped, the usual step, metres travelled for each number, and from the reading before, the
# run's length, and three flags.
HEIGHT, STEP, PACE, STRIDE, LENGTH, REFUTED, ADMITTED, CROWDED = range(NUMBER + 1, NUMBER + 9)
WIDTH = CROWDED + 1
DISTANCE, WEIGHT, LEAST, MOST = range(4)  # the columns of a witness


@dataclass
class Suspects:
    """One row for each run, oldest first, with its witnesses, nearest first."""

    rows: Floats = field(default_factory=lambda: np.empty((0, WIDTH)))
    witnesses: Floats = field(default_factory=lambda: np.empty((0, WITNESSES, 4)))

    @classmethod
    def of(cls, runs: list[Run]) -> Suspects:
        """The suspects of those runs, as yet with no witnesses."""
        rows = np.zeros((len(runs), WIDTH))
        for row, (readings, before, step) in zip(rows, runs, strict=True):
            sizes = np.abs(readings[:, VALUE] - before[VALUE])
            tops = np.flatnonzero(sizes == sizes.max())
            row[:HEIGHT] = readings[tops[len(tops) // 2]]
            stride = np.hypot(*(readings[0, POSITION] - before[POSITION]))
            pace = stride / max(readings[0, NUMBER] - before[NUMBER], 1)
            row[HEIGHT:REFUTED] = row[VALUE] - before[VALUE], step, pace, stride, len(readings)
        return cls(rows, np.tile([np.inf, 0, np.inf, -np.inf], (len(runs), WITNESSES, 1)))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Bools | Ints | slice) -> Suspects:
        return Suspects(self.rows[which], self.witnesses[which])

    def __add__(self, other: Suspects) -> Suspects:
        rows = np.concatenate([self.rows, other.rows])
        return Suspects(rows, np.concatenate([self.witnesses, other.witnesses]))

    @property
    def held(self) -> Bools:
        return np.asarray(self.rows[:, ADMITTED] == 0)

    @property
    def stuck(self) -> Bools:
        """Which are runs of one value, longer than any other run can be."""
        return np.asarray(self.rows[:, LENGTH] > LONGEST_RUN)

    @property
    def reach(self) -> Floats:
        """The distance from each to its farthest witness."""
        distances = self.witnesses[..., DISTANCE]
        return np.asarray(distances.max(axis=1, initial=0.0, where=np.isfinite(distances)))

    @property
    def may_be_codes(self) -> Bools:
        """From a level that has hardly ever varied, only a plunge can be a no-data code."""
        heights = self.rows[:, HEIGHT]
        plunges = -2 * heights > np.abs(self.rows[:, VALUE] - heights)
        return np.asarray((self.rows[:, STEP] > 0) | plunges)

    def radii(self, cell: float) -> Floats:
        """The radius of each one's place: short of the readings beside it, and about a `cell`."""
        return np.asarray(np.clip(0.75 * self.rows[:, STRIDE], cell / 4, cell))

    def hear(self, ground: Floats, cell: float) -> bool:
        """Take witnesses from these visits or numbered readings. Whether any were near enough."""
        if not len(ground):
            return False
        places, points, radii = self.rows[:, POSITION], ground[:, POSITION], self.radii(cell)
        gaps = np.hypot(*(places - places.clip(points.min(axis=0), points.max(axis=0))).T)
        within = np.maximum(self.witnesses[:, -1, DISTANCE], radii)
        if not len(near := np.flatnonzero(self.held & (gaps <= within))):
            return False
        distances, found = _nearest(points, places[near], WITNESSES)
        heard = np.dstack([distances, *(ground[found, column] for column in (COUNT, LOW, HIGH))])
        heard = np.concatenate([heard, self.witnesses[near]], axis=1)
        order = np.argsort(heard[..., DISTANCE], axis=1, kind="stable")[:, :WITNESSES]
        self.witnesses[near] = np.take_along_axis(heard, order[..., None], axis=1)

        if ground.shape[1] > NUMBER:
            # A later reading refutes it from within its place, unless the source is just leaving.
            rows, radii = self.rows[near], radii[near, None]
            later = ground[found, NUMBER] - rows[:, [NUMBER]]
            left = later * rows[:, [PACE]] > LEEWAY * radii
            at = distances <= np.where(left, radii, np.minimum(radii, 0.75 * rows[:, [STRIDE]]))
            self.rows[near[(at & (later > 0)).any(axis=1)], REFUTED] = 1
        return True

    def borne_out(self, steps: Floats) -> Bools:
        """Which are no surprise beside their witnesses, given each source's usual step now."""
        low, high = self.witnesses[..., LEAST].min(axis=1), self.witnesses[..., MOST].max(axis=1)
        step = np.maximum(steps[self.rows[:, SOURCE].astype(int)], self.rows[:, STEP])
        leeway = LEEWAY * np.maximum(high - low, step)
        values = self.rows[:, VALUE]
        return np.asarray((low - leeway <= values) & (values <= high + leeway))

    def side_by_side(self) -> bool:
        """Whether each has another of them about as near as its witnesses are."""
        places = self.rows[:, POSITION]
        if len(self) < 2:
            return False
        return bool((_nearest(places, places, 2)[0][:, 1] < 1.5 * self.reach).all())

    def seconded(self, readings: float, cell: float) -> Bools:
        """Which have more like them, from other passes, among their witnesses than is chance."""
        result, mine = np.zeros(len(self), dtype=bool), np.flatnonzero(self.held)
        if not len(mine) or len(self) < 2:
            return result
        distances, found = _nearest(self.rows[:, POSITION], self.rows[mine, POSITION], WITNESSES)
        own, others = self.rows[mine, None], self.rows[found]
        apart = np.abs(others[..., NUMBER] - own[..., NUMBER])
        there = distances <= self.radii(cell)[mine, None]
        returned = there & (apart * own[..., PACE] > LEEWAY * distances)
        repeated = self.may_be_codes[mine, None] & (others[..., VALUE] == own[..., VALUE])
        fellows = (
            (JUMP * others[..., HEIGHT] * np.sign(own[..., HEIGHT]) > np.abs(own[..., HEIGHT]))
            & (distances <= np.maximum(self.reach, self.radii(cell))[mine, None])
            & (own[..., REFUTED] + others[..., REFUTED] == 0)
            & (returned | ((apart > 2 * LONGEST_RUN) & ~repeated))
        )
        witnesses = self.witnesses[mine, None]
        nearer = witnesses[..., DISTANCE] <= distances[..., None]
        hits = np.cumsum(fellows, axis=1)
        trials = (witnesses[..., WEIGHT] * nearer).sum(axis=2) + np.maximum(hits, 1)
        trials += WINDOW * nearer.all(axis=2)  # Beyond the witnesses, readings were not counted.
        # A run of several readings is that much the larger a target.
        trials += np.where(there, 0, own[..., LENGTH] * others[..., LENGTH] - 1)
        rate = (np.count_nonzero(self.rows[:, CROWDED] == 0) - hits).clip(1) / readings
        chances = bdtrc(hits - 1, trials.astype(int), rate.clip(max=1))
        result[mine] = (fellows & (chances * len(self) < CHANCE)).any(axis=1)
        return result

    def crowded(self, ground: Floats, cell: float, forgotten: float) -> Bools:
        """Which lie among many like them, far more densely than on the rest of the `ground`."""
        result = np.zeros(len(self), dtype=bool)
        if len(self) < WITNESSES or not len(ground):
            return result
        points = np.concatenate([self.rows[:, POSITION], ground[:, POSITION]])
        # Ground that is far from every suspect shares the cells of a margin that no window reaches.
        low, high = (
            np.floor(ends(points[: len(self)], axis=0) / cell) for ends in (np.min, np.max)
        )
        cell *= (scale := np.ceil((high - low + 1).max() / 128))
        sizes = [1, 3, 5, 9, 15, 25, 41]
        margin = sizes[-1] // 2 + 2
        low, high = np.floor(low / scale) - margin, np.floor(high / scale) + margin
        shape = tuple((high - low + 1).astype(int))
        cells = np.ravel_multi_index(
            tuple((np.floor(points / cell).clip(low, high) - low).astype(int).T), shape
        )

        def around(weights: Floats | Bools) -> Ints:
            """The sum of the weights in each size of window around each suspect."""
            grid = np.bincount(cells[: len(weights)], weights, np.prod(shape)).reshape(shape)
            sums = [uniform_filter(grid, n, mode="constant").ravel() * n**2 for n in sizes]
            return np.asarray(np.rint(np.array(sums)[:, cells[: len(self)]]).astype(int))

        counts = np.append(self.rows[:, LENGTH] * self.held, ground[:, COUNT])
        share = (around(counts) / counts.sum()).clip(0, 1)
        for sign in (-1, 1):
            heights = sign * self.rows[:, HEIGHT]
            if np.count_nonzero(alike := heights > 0) < WITNESSES:
                continue
            alike &= heights < JUMP * np.quantile(heights[alike], 1 - 1 / JUMP)
            # A fit of glitches falls on one pass, so it takes more of them to make a crowd.
            first = alike.copy()
            first[alike] = np.diff(self.rows[alike, NUMBER], prepend=-np.inf) > 2 * LONGEST_RUN
            hits = around(alike)
            many = hits >= np.where(around(first) >= LEEWAY, WITNESSES, LONGEST_RUN)
            while True:  # Those in a crowd no longer count towards the rate of glitches.
                stray = alike & ~result & (self.rows[:, CROWDED] == 0)
                outside = stray.sum() + int(forgotten) - around(stray)
                dense = many & (hits * (1 - share) > 2 * outside * share)
                dense &= stray
                chances = bdtrc(hits[dense] - 1, (hits + outside)[dense], share[dense])
                dense[dense] = chances * len(self) * len(sizes) < CHANCE
                if not dense.any():
                    break
                result |= dense.any(axis=0)
        return result


def _nearest(points: Floats, places: Floats, count: int) -> tuple[Floats, Ints]:
    """Distances to the `count` points nearest to each place, and their rows, nearest first."""
    count = min(count, len(points))
    if len(places) > LONGEST_RUN:
        tree = cKDTree(points, leafsize=64, balanced_tree=False, compact_nodes=False)
        distances, found = tree.query(places, np.arange(1, count + 1))
        return distances, found
    x, y = points[:, 0].copy(), points[:, 1].copy()
    found = np.array(
        [np.argpartition((x - a) ** 2 + (y - b) ** 2, count - 1)[:count] for a, b in places]
    )
    distances = np.hypot(x[found] - places[:, :1], y[found] - places[:, 1:])
    order = np.argsort(distances, axis=1)
    return np.take_along_axis(distances, order, 1), np.take_along_axis(found, order, 1)
