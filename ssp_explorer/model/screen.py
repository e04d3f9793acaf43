"""Holds back the readings that nothing confirms, until later ones settle them.

A short run that jumps away from its source's readings and back, without shoulders, is a suspect.
It enters the map as soon as the ground bears it out: the nearest ordinary readings come close to
it, or others like it lie nearer than glitches would by chance. Until then it is an anomaly, unless
a later, ordinary reading at its place has refuted it. One exact value that suspects keep taking is
the sensor's code for no data.
"""

from collections.abc import Mapping
from copy import copy

import numpy as np
from scipy.spatial import cKDTree

from ssp_explorer.arrays import Floats
from ssp_explorer.model.jumps import LEEWAY, NUMBER, WINDOW, Run, Track
from ssp_explorer.model.suspects import (
    ADMITTED,
    CROWDED,
    HEIGHT,
    LENGTH,
    REFUTED,
    STRIDE,
    WIDTH,
    WITNESSES,
    Suspects,
)
from ssp_explorer.model.visits import COLUMNS, COUNT, HIGH, LOW, POSITION, SOURCE, TIME, VALUE

MOST_SUSPECTS, MOST_HELD, MOST_CODES = 2048, 16384, 16  # The oldest are forgotten beyond these.
CELLS = 64  # to a side: about the size of a place
OWNER = NUMBER  # In a held reading, this column has the number of its suspect.


class Screen:
    """The way into the tables for readings, in the order in which they were taken."""

    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._suspects = Suspects()  # whose runs have ended
        self._open = Suspects()  # whose runs may go on
        self._held: Floats = np.empty((0, COLUMNS + 1))  # the readings of the former
        self._codes: Floats = np.empty((0, 2))  # source and value
        self._seen = self._forgotten = 0
        self._cell = 0.0

    def add(self, readings: Floats, coarse: Floats, fine: Floats, side: float) -> Floats:
        """Judge (n, COLUMNS) readings, and return those that may join these visits now."""
        rows = np.column_stack([readings, self._seen + np.arange(len(readings))])
        due = self._seen // WINDOW != (self._seen + len(rows)) // WINDOW
        self._seen, self._cell = self._seen + len(rows), side / CELLS
        sources = np.unique(rows[:, SOURCE]).astype(int)
        self._tracks += [Track() for _ in range(len(self._tracks), sources[-1] + 1)]
        parts, ended = [], []
        for source in sources:
            own = rows[rows[:, SOURCE] == source] if len(sources) > 1 else rows
            passed, runs = self._follow(source, own, fine)
            parts.append(passed)
            ended += runs
        passed = parts[0] if len(parts) == 1 else _in_order(np.concatenate(parts))
        if ended or len(self._suspects) or any(track.open for track in self._tracks):
            freed = self._settle(ended, passed, coarse, fine, due=due)
            passed = _in_order(np.concatenate([passed, *freed])) if freed else passed
        else:
            self._open = Suspects()
        return passed[:, :COLUMNS]

    @property
    def anomalies(self) -> Floats:
        """(k, COLUMNS): the most extreme reading at each place that is still in doubt."""
        rows = (suspects := self._in_doubt()).rows
        if len(rows) > 1:
            order = np.argsort(-np.abs(rows[:, HEIGHT]), kind="stable")
            places = rows[order, POSITION]
            groups = cKDTree(places).query_ball_point(places, suspects.radii(self._cell)[order])
            rows = rows[np.sort(order[[min(group) == i for i, group in enumerate(groups)]])]
        return rows[:, :COLUMNS]

    def widening(self, points: Floats, side: float) -> Floats | float:
        """The variance to add at (n, 2) points, so that each anomaly is within what is expected."""
        if not len(suspects := self._in_doubt()):
            return 0.0
        variance, order = np.zeros(len(points)), np.argsort(points[:, 0])
        x, y = points[order, 0], points[order, 1]
        reaches = np.clip(suspects.reach, side / CELLS, side / WITNESSES)
        for row, reach in zip(suspects.rows, reaches, strict=True):
            east, north = row[POSITION]
            near = slice(*np.searchsorted(x, [east - reach, east + reach]))
            closeness = (1 - ((x[near] - east) ** 2 + (y[near] - north) ** 2) / reach**2).clip(0)
            variance[near] = np.maximum(variance[near], (row[HEIGHT] * closeness) ** 2)
        variance[order] = variance.copy()
        return variance

    def redate(self, time: float) -> None:
        """Give every reading that is held that time."""
        self._held[:, TIME] = time
        for track in self._tracks:
            track.redate(time)

    def state(self) -> dict[str, Floats]:
        """A copy of all that is remembered, as named arrays."""
        tracks, suspects = [track.state() for track in self._tracks], self._suspects + self._open
        return {
            "screen_counts": np.array([self._seen, self._forgotten, len(self._suspects)], float),
            "screen_cell": np.array([self._cell]),
            "screen_tracks": np.concatenate([np.empty(0), *tracks]),
            "screen_track_ends": np.cumsum([len(track) for track in tracks], dtype=float),
            "screen_suspects": suspects.rows,
            "screen_witnesses": suspects.witnesses,
            "screen_held": self._held.copy(),
            "screen_codes": self._codes.copy(),
        }

    def restore(self, state: Mapping[str, Floats]) -> None:
        """Take up where `state` was. A name that it lacks is taken to be empty."""

        def get(name: str, *shape: int) -> Floats:
            return np.array(state.get(f"screen_{name}", ()), dtype=float).reshape(-1, *shape)

        self._seen, self._forgotten, ended = get("counts").astype(int).tolist() or (0, 0, 0)
        self._cell = float(get("cell").sum())
        tracks = np.split(get("tracks"), get("track_ends").astype(int))[:-1]
        self._tracks = [Track.restored(track) for track in tracks]
        suspects = Suspects(get("suspects", WIDTH), get("witnesses", WITNESSES, 4))
        self._suspects, self._open = suspects[:ended], suspects[ended:]
        self._held, self._codes = get("held", COLUMNS + 1), get("codes", 2)

    def _in_doubt(self) -> Suspects:
        suspects = self._suspects + self._open
        return suspects[suspects.held & (suspects.rows[:, REFUTED] == 0)]

    def _follow(self, source: int, rows: Floats, fine: Floats) -> tuple[Floats, list[Run]]:
        """Pass a source's readings along its track, and again if they reveal a no-data code."""
        while True:
            track = copy(self._tracks[source])
            passed, runs = track.add(rows, self._codes[self._codes[:, 0] == source, 1])
            code = self._new_code(source, runs, passed, fine) if runs else None
            if code is None or (self._codes == (source, code)).all(axis=1).any():
                self._tracks[source] = track
                return passed, runs
            self._codes = np.vstack([self._codes, (source, code)])[
                -MOST_CODES * len(self._tracks) :
            ]
            known = self._suspects.rows
            self._suspects = self._suspects[
                (known[:, SOURCE] != source) | (known[:, VALUE] != code)
            ]
            self._held = self._held[np.isin(self._held[:, OWNER], self._suspects.rows[:, NUMBER])]

    def _new_code(self, source: int, runs: list[Run], passed: Floats, fine: Floats) -> float | None:
        """A value that many of the source's suspects have exactly, and few ordinary readings."""
        suspects = self._suspects + Suspects.of(runs)
        suspects = suspects[suspects.may_be_codes & (suspects.rows[:, SOURCE] == source)]
        for side in (suspects.rows[:, HEIGHT] < 0, suspects.rows[:, HEIGHT] > 0):
            values, counts = np.unique(suspects.rows[side, VALUE], return_counts=True)
            for value in values[counts >= max(LEEWAY, side.sum() / LEEWAY)]:
                same = suspects[side & (suspects.rows[:, VALUE] == value)]
                rows, stuck = same.rows, same[same.stuck]
                earlier = passed[passed[:, NUMBER] < rows[:, NUMBER].max()]
                for ground in (fine, passed):
                    stuck.hear(ground, self._cell)
                if (
                    same.held.any()
                    and np.ptp(rows[:, POSITION], axis=0).any()
                    and _count(value, fine, earlier) < rows[:, LENGTH].sum()
                    and not stuck.side_by_side()
                ):
                    return float(value)
        return None

    def _settle(
        self,
        ended: list[Run],
        passed: Floats,
        coarse: Floats,
        fine: Floats,
        *,
        due: bool,
    ) -> list[Floats]:
        """Weigh the news, and return the held readings that it confirms."""
        cell, going = self._cell, [track.open for track in self._tracks if track.open]
        new = Suspects.of(ended + going)
        # A run that was open before has heard the table already.
        was, now = np.nonzero(self._open.rows[:, [NUMBER]] == new.rows[:, NUMBER])
        new.hear(fine[:0] if len(now) == len(new) else fine, cell)
        new.witnesses[now] = self._open.witnesses[was]
        for run, number in zip(ended, new.rows[:, NUMBER], strict=False):
            run.rows[:, OWNER] = number
        if ended:
            # A source that stood still has read the same place again by coming back to its level.
            new.rows[: len(ended), REFUTED] = new.rows[: len(ended), STRIDE] == 0
            self._held = np.concatenate([self._held, *(run.rows for run in ended)])
        suspects = self._suspects + new if len(new) else self._suspects
        closed, freed = len(suspects) - len(going), []

        heard = suspects.hear(passed, cell)
        confirmed = np.zeros(len(suspects), dtype=bool)
        if len(new) and suspects.held.any():
            confirmed = suspects.seconded(self._seen, cell)
            # A sensor that seems stuck is at the end of its range, if that is common or in a patch.
            for value in np.unique(new.rows[new.stuck, VALUE]):
                same = suspects.stuck & (suspects.rows[:, VALUE] == value)
                patch = same.sum() >= LEEWAY and suspects[same].side_by_side()
                confirmed |= same & (patch or _count(value, fine, passed) > WINDOW)
        if (ended or due) and suspects.held.any():
            ground = np.concatenate([coarse, passed[:, :COLUMNS]])
            crowded = suspects.crowded(ground, cell, self._forgotten)
            suspects.rows[crowded, CROWDED] = 1
            confirmed |= crowded
        steps = np.array([track.step for track in self._tracks])
        while heard or due or len(new):
            confirmed = suspects.held & (confirmed | suspects.borne_out(steps))
            if not confirmed.any():
                break
            suspects.rows[confirmed, ADMITTED] = 1
            free = np.isin(self._held[:, OWNER], suspects.rows[confirmed, NUMBER])
            sources = suspects.rows[closed:, SOURCE][confirmed[closed:]].astype(int)
            rows = np.concatenate([self._held[free], *(self._tracks[s].close() for s in sources)])
            self._held = self._held[~free]
            freed.append(rows)
            suspects.hear(rows, cell)

        self._open = suspects[closed:][suspects.held[closed:]]
        self._suspects = suspects[:closed]
        if len(self._open) < len(going):
            self._suspects += suspects[closed:][~suspects.held[closed:]]
        self._forget()
        return freed

    def _forget(self) -> None:
        rows = self._suspects.rows
        if len(rows) > MOST_SUSPECTS or len(self._held) > MOST_HELD:
            sizes = np.cumsum((rows[:, LENGTH] * self._suspects.held)[::-1])[::-1]
            first = max(len(rows) - MOST_SUSPECTS, int(np.count_nonzero(sizes > MOST_HELD)))
            self._forgotten += int(np.count_nonzero(rows[:first, CROWDED] == 0))
            self._suspects = self._suspects[np.arange(first, len(rows))]
            self._held = self._held[np.isin(self._held[:, OWNER], rows[first:, NUMBER])]


def _count(value: float, *tables: Floats) -> float:
    """How many readings the visits have that are known to be exactly that value."""
    return float(sum(t[(t[:, LOW] == value) & (t[:, HIGH] == value), COUNT].sum() for t in tables))


def _in_order(rows: Floats) -> Floats:
    return np.asarray(rows[np.argsort(rows[:, NUMBER], kind="stable")])
