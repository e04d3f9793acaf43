"""The few grids that are asked for again and again, each with what is kept for it."""

from collections.abc import Callable
from typing import Generic, TypeVar

from ssp_explorer.arrays import Grid

WATCHED = 3

Kept = TypeVar("Kept")


class RecentGrids(Generic[Kept]):
    """A cache of the `WATCHED` grids that were last asked for."""

    def __init__(self) -> None:
        self.entries: list[tuple[Grid, Kept]] = []

    def get(self, grid: Grid, make: Callable[[Grid], Kept]) -> Kept:
        """What is kept for `grid`, made first if need be."""
        found = next((entry for entry in self.entries if entry[0] == grid), None)
        found = found or (grid, make(grid))
        self.entries = [found, *(entry for entry in self.entries if entry is not found)][:WATCHED]
        return found[1]
