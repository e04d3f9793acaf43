"""`Peers`: who is in the fleet now, and whose routes to plan round."""

from __future__ import annotations

from collections.abc import Collection

from ssp_explorer.fleet.messages import MOST_RUNS, Status, Terms

GONE_AFTER = 10.0  # seconds of silence


class Peers:
    """The last status of each robot that is heard. Of two runs, the lower id is the senior."""

    def __init__(self, own: str) -> None:
        self._own = own
        self.present: dict[str, Status] = {}  # by run
        self.refused: dict[str, str] = {}  # by run, its name and the reason
        self._heard_at: dict[str, float] = {}

    def hear(self, status: Status, terms: Terms, now: float) -> None:
        """Take a status, and judge it by our terms. Raises `ValueError` if there is no room."""
        run = status.sender
        if run not in self._heard_at and len(self._heard_at) >= MOST_RUNS - 1:
            raise ValueError(f"a fleet has {MOST_RUNS} robots at most")
        self._forget(run)
        self._heard_at[run] = now
        if objection := terms.objection(status.terms):
            self.refused[run] = f"the peer {status.name} is refused: {objection}"
        else:
            self.present[run] = status

    def expire(self, now: float) -> None:
        """Forget those that have fallen silent."""
        for run in [run for run, at in self._heard_at.items() if now - at > GONE_AFTER]:
            self._forget(run)

    def to_heed(self, unheeded: Collection[str]) -> list[Status]:
        """The peers whose routes to plan round, if our route ignores those of `unheeded` runs.

        Two robots that planned unaware of each other may have chosen the same route, and if both
        gave way they would choose alike again. So the senior keeps its route until the junior has
        planned round it.
        """
        return [
            peer
            for run, peer in self.present.items()
            if len(peer.table)
            and not (run > self._own and run in unheeded and self._own not in peer.heeds)
        ]

    def seniors_without_a_route(self) -> list[Status]:
        """Those that would plan before us."""
        return [p for run, p in self.present.items() if run < self._own and not len(p.table)]

    def _forget(self, run: str) -> None:
        for table in (self.present, self.refused, self._heard_at):
            table.pop(run, None)
