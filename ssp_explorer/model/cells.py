"""Running summaries of the readings in each cell of a grid that is anchored to the world."""

import numpy as np

from ssp_explorer.arrays import Floats, Ints

# The columns of a summary. X, Y and VALUE are means, SCATTER is the sum of squares about VALUE,
# and the last three are maxima. A single reading is a summary with a COUNT of one.
COUNT, X, Y, VALUE, SCATTER, LOW, HIGH, ODOMETER, TIME = range(9)
COLUMNS = 9
POSITION = slice(X, Y + 1)

REACH = 2**30  # cells from the anchor, on each axis, that a key can name
ROW = 2**32  # the key of the cell above, less the key of this one
LEVELS = 22
BACKLOG = 16384  # summaries that may wait before a level takes them in


def summaries_of(points: Floats, values: Floats, odometer: Floats, times: Floats) -> Floats:
    """One summary for each reading, as (n, COLUMNS)."""
    ones = np.ones(len(values))
    return np.column_stack([ones, points, values, 0 * ones, values, values, odometer, times])


def pool(summaries: Floats, starts: Ints) -> Floats:
    """Merge each run of summaries, from one of `starts` to the next, into one."""
    counts = summaries[:, COUNT]
    run = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(summaries)))
    pooled = summaries[starts]
    # Offsets from each run's first member keep small differences between large values exact.
    offsets = summaries[:, X:SCATTER] - pooled[run, X:SCATTER]
    pooled[:, COUNT] = np.add.reduceat(counts, starts)
    shifts = np.add.reduceat(offsets * counts[:, None], starts) / pooled[:, :X]
    pooled[:, X:SCATTER] += shifts
    spread = counts * (offsets[:, -1] - shifts[run, -1]) ** 2
    pooled[:, SCATTER] = np.add.reduceat(summaries[:, SCATTER] + spread, starts)
    pooled[:, LOW] = np.minimum.reduceat(summaries[:, LOW], starts)
    pooled[:, HIGH:] = np.fmax.reduceat(summaries[:, HIGH:], starts)
    return pooled


class CellTable:
    """The summaries of the visited cells of one size. A cell keeps its row for good."""

    def __init__(self, size: float) -> None:
        self.size = size
        self._keys: Ints = np.empty(0, dtype=np.int64)  # sorted
        self._rows: Ints = np.empty(0, dtype=np.int32)  # the row of each key
        self._table: Floats = np.empty((0, COLUMNS))

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def summaries(self) -> Floats:
        """(cells, COLUMNS); a view, valid until the next `add`."""
        return self._table[: len(self)]

    def keys_of(self, points: Floats) -> Ints:
        """The key of the cell that holds each point."""
        index = np.floor(points / self.size).astype(np.int64)
        return np.asarray(index[:, 1] * ROW + index[:, 0])

    def find(self, keys: Ints) -> Ints:
        """The row of each key, or -1 for a cell that was never visited."""
        if not len(self):
            return np.full(keys.shape, -1)
        at = np.minimum(np.searchsorted(self._keys, keys), len(self) - 1)
        return np.where(self._keys[at] == keys, self._rows[at], -1)

    def window(self, x: int, y: int, width: int, *, most: int) -> Ints | None:
        """The rows of the cells in a square from cell (x, y), or None if they are over `most`."""
        starts = np.arange(y * ROW + x, (y + width) * ROW + x, ROW)
        first = self._keys.searchsorted(starts)
        counts = self._keys.searchsorted(starts + width) - first
        ends = counts.cumsum()
        if ends[-1] > most:
            return None
        return np.asarray(self._rows[(first + counts - ends).repeat(counts) + np.arange(ends[-1])])

    def add(self, summaries: Floats) -> Floats:
        """Take summaries in, and return them pooled by cell."""
        keys = self.keys_of(summaries[:, POSITION])
        if len(keys) > 1:
            order = np.argsort(keys, kind="stable")
            keys = keys[order]
            starts = np.flatnonzero(np.diff(keys, prepend=keys[0] - 1))
            keys, summaries = keys[starts], pool(summaries[order], starts)
        rows = self.find(keys)
        known = rows >= 0
        if known.any():
            pairs = np.hstack([self._table[rows[known]], summaries[known]]).reshape(-1, COLUMNS)
            self._table[rows[known]] = pool(pairs, np.arange(0, len(pairs), 2))
        if not known.all():
            self._append(keys[~known], summaries[~known])
        return summaries

    def _append(self, keys: Ints, summaries: Floats) -> None:
        start, stop = len(self), len(self) + len(keys)
        if stop > len(self._table):
            grown = np.empty((stop + stop // 8 + 64, COLUMNS))
            grown[:start] = self.summaries
            self._table = grown
        self._table[start:stop] = summaries
        at = np.searchsorted(self._keys, keys)
        self._keys = np.insert(self._keys, at, keys)
        self._rows = np.insert(self._rows, at, np.arange(start, stop))


class CellStore:
    """Cell tables of size `size`, twice that, and so on. All else in the model derives from it.

    Positions are relative to `anchor`, a corner near `centre` that all levels share, so two
    stores of one size cut the world into the same cells.
    """

    def __init__(self, size: float, centre: Floats) -> None:
        self.size = size
        largest = size * 2 ** (LEVELS - 1)
        self.anchor: Floats = np.round(centre / largest) * largest
        self.clear()

    def clear(self) -> None:
        """Forget every reading."""
        self.readings = 0
        self._tables = [CellTable(self.size * 2**level) for level in range(LEVELS)]
        self._waiting: list[list[Floats]] = [[] for _ in range(LEVELS)]
        self._backlog = [0] * LEVELS
        self._news: Floats | None = None

    def add(self, summaries: Floats) -> None:
        """Take in (n, COLUMNS) summaries."""
        self.readings += int(summaries[:, COUNT].sum())
        self._queue(0, summaries)
        if self._news is not None:
            many = len(self._news) + len(summaries) > BACKLOG
            self._news = None if many else np.vstack([self._news, summaries[:, POSITION]])

    def take_news(self) -> Floats | None:
        """Where readings came since the last call, as (k, 2), or None if there were too many."""
        news, self._news = self._news, np.empty((0, 2))
        if news is None or len(news) < 2:
            return news
        return np.asarray(news[np.unique(self._tables[0].keys_of(news), return_index=True)[1]])

    def level(self, level: int) -> CellTable:
        """The table whose cells are `size` * 2**level across, up to date."""
        for finer in range(level + 1):
            self._drain(finer)
        return self._tables[level]

    def level_near(self, size: float) -> int:
        """The level whose cells are closest to `size`."""
        return int(np.clip(np.round(np.log2(size / self.size)), 0, LEVELS - 1))

    def _queue(self, level: int, summaries: Floats) -> None:
        if level < LEVELS and len(summaries):
            self._waiting[level].append(summaries)
            self._backlog[level] += len(summaries) + 64  # many small arrays cost memory too
            if self._backlog[level] > BACKLOG:
                self._drain(level)

    def _drain(self, level: int) -> None:
        if self._waiting[level]:
            pooled = self._tables[level].add(np.concatenate(self._waiting[level]))
            self._waiting[level], self._backlog[level] = [], 0
            self._queue(level + 1, pooled)
