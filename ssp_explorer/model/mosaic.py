"""The tiles' blend at a fixed set of points, kept fresh by redoing only the tiles that changed."""

import numpy as np

from ssp_explorer.arrays import Floats, Ints
from ssp_explorer.model.tiles import Tile, Tiles

# A new cell within so many widths of a tile's centre puts it this far towards being redone.
STALENESS = ((0.625, 1.0), (1.5, 1 / 8))
MOST_NEWS = 1024  # new cells past which every tile is redone


class Mosaic:
    """Detail over the coarse prediction at (n, 2) points."""

    def __init__(self, tiles: Tiles, points: Floats) -> None:
        self._tiles, self._points = tiles, points
        self._shares: dict[Tile, tuple[Ints, Floats]] = {}
        self._news: list[Floats] = []
        self._forget()

    def note(self, places: Floats) -> None:
        """Hear that the cells at these (k, 2) places are new or changed."""
        if self._shares:
            self._news.append(places)
            if sum(map(len, self._news)) > MOST_NEWS:
                self._forget()

    def refine(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats, Floats]:
        """From the coarse model's mean and variance at the points: the finer ones, and the log of
        how much rougher the tiles are than the roughness map says."""
        for tile, indices, sums in self._tiles.shares(self._points, self._due()):
            self._shares[tile] = indices, np.vstack([sums, sums[0] * mean[indices]])
            self._sums[:, indices] += self._shares[tile][1]
        tiled = self._sums[0] > 1e-9
        shift, spread, excess, before = self._sums[1:] / np.maximum(self._sums[0], 1e-9)
        if not tiled.all():  # far outside the bounds
            before, spread = np.where(tiled, before, mean), np.where(tiled, spread, variance)
        # Either model leaves some readings out, so the smaller variance is the truer.
        spread = np.maximum(spread, 1e-9 * variance)
        refined = np.minimum(spread, variance)
        shift *= (refined / spread) ** 2
        # The coarse mean may have moved since; that matters as far as a tile leans on it.
        return before + shift + (mean - before) * (refined / variance), refined, excess

    def _forget(self) -> None:
        self._shares, self._news = {}, []
        self._sums = np.zeros((5, len(self._points)))  # a share's, then the weighted coarse mean
        self._staleness: dict[Tile, float] = {}

    def _due(self) -> list[tuple[Tile, Ints]]:
        """Take the stale tiles out of the blend, and return them with their points."""
        if not self._shares:
            return [(root, np.arange(len(self._points))) for root in self._tiles.roots]
        if not self._news:
            return []
        news, self._news = np.vstack(self._news), []
        tiles, due = list(self._shares), []
        centres, widths = self._tiles.squares(np.array(tiles))
        apart = np.maximum(*(np.abs(centres[:, i, None] - news[:, i]) for i in (0, 1)))
        added = sum((apart < reach * widths[:, None]).sum(axis=1) * by for reach, by in STALENESS)
        for index in np.flatnonzero(added):
            tile = tiles[index]
            self._staleness[tile] = self._staleness.get(tile, 0.0) + np.asarray(added)[index]
            if self._staleness[tile] >= 1:
                del self._staleness[tile]
                indices, sums = self._shares.pop(tile)
                self._sums[:, indices] -= sums
                due.append((tile, indices))
        return due
