"""`Corrector`: follows the robot's past, and says when enough of it has moved to rebuild a map."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ssp_explorer.closure.alignment import aligned
from ssp_explorer.closure.jumps import could_be_drift, find_jumps, spread
from ssp_explorer.closure.track import NO_TRACK, Correction, Track
from ssp_explorer.sensing.trajectory import Poses

SETTLE = 2.0  # seconds for which a correction waits, so that tf has caught up with it
MOST_SAMPLES = 2**15
SPACING = 0.1  # seconds between samples, until there are too many

_LEAST_SHIFT = 0.1  # metres, two cells of a usual SLAM map
_SHIFTS_ACROSS = 200  # negligible shifts to a side of the area
# So much track must move by more than that, or less of it by more: in such shifts, and as a share.
_LEAST_STRETCH, _LEAST_SHARE = 10, 0.01
_SET_BY_HAND = 5.0  # seconds between an initial pose and the jump that it causes


@dataclass(frozen=True)
class News:
    """What localisation has said since the last news."""

    track: Track = NO_TRACK
    trajectory: Poses | None = None  # corrected poses in the global frame, with their old stamps
    initial_pose: bool = False  # somebody has told the localiser where the robot is
    fixed_map: bool = False  # the localiser works in a finished map, and so gathers no drift


@dataclass
class Tally:
    """What became of the corrections, as a run's record keeps it. Lengths are in metres."""

    corrections: int = 0
    largest_correction: float = 0.0
    spread_jumps: int = 0
    uncorrected_jumps: int = 0

    def summary(self) -> str:
        """The same in words, each part after a semicolon."""
        text = ""
        if self.corrections:
            text += (
                f"; loop closure moved its readings {_times(self.corrections)}, "
                f"by up to {self.largest_correction:.2f} m"
            )
        if self.spread_jumps:
            text += f"; a jump of localisation was taken for drift {_times(self.spread_jumps)}"
        if self.uncorrected_jumps:
            text += (
                f"; localisation jumped {_times(self.uncorrected_jumps)} "
                "with no correction of earlier readings"
            )
        return text


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


@dataclass(frozen=True)
class Proposal:
    """A correction that is worth a rebuild, and how many jumps it accounts for."""

    correction: Correction
    jumps: int
    spread: bool


class Corrector:
    """Give it all `News`, ask for a `proposal`, and `settle` that before asking for another."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.track = NO_TRACK
        self._spacing = SPACING
        self._trajectories: list[tuple[float, Poses]] = []  # with the times when they have settled
        self._sourced = self._fixed_map = False
        self._initial_poses: list[float] = []
        self._anchor = -math.inf  # the time of the last jump, before which no later one is spread
        self._awaiting = 0  # jumps that a trajectory may yet explain

    def take(self, now: float, news: News) -> None:
        """Take news. Samples that are no later than the last are left out."""
        if len(new := news.track[news.track.time > self.track.time[-1:].max(initial=-math.inf)]):
            self._extend(new)
        if news.trajectory is not None:
            self._trajectories.append((now + SETTLE, news.trajectory))
            self._drop_superseded(now)
            self._sourced = True
        if news.initial_pose:
            self._initial_poses = [*self._initial_poses[-100:], now]
        self._fixed_map = news.fixed_map

    def proposal(self, now: float, side: float) -> Proposal | None:
        """All that has settled by `now`, unless it is negligible in an area with that side."""
        if len(self.track) < 2:
            return None
        least = max(_LEAST_SHIFT, side / _SHIFTS_ACROSS)
        after, jumps = self._spread_jumps(now, least)
        self._drop_superseded(now)
        if self._trajectories and self._trajectories[0][0] <= now:
            after = aligned(self.track, self._trajectories.pop(0)[1])
            jumps, self._awaiting = self._awaiting, 0
            self.tally.uncorrected_jumps -= jumps
        if after is self.track and not jumps:
            return None
        proposal = Proposal(Correction(self.track, after), jumps, not self._sourced)
        steps, shifts = self.track.steps()[0], proposal.correction.shifts
        stretch = max(_LEAST_STRETCH * least, _LEAST_SHARE * steps.sum())
        if steps @ np.where(shifts > least, shifts, 0.0) > stretch * least:
            return proposal
        self.tally.uncorrected_jumps += jumps
        return None

    def settle(self, proposal: Proposal, applied: bool) -> None:
        """The readings have been moved as was proposed, or they could not be."""
        if not applied:
            self.tally.uncorrected_jumps += proposal.jumps
            return
        after, tally = proposal.correction.after, self.tally
        self.track = after + self.track[self.track.time > after.time[-1]]
        tally.corrections += 1
        largest = round(float(proposal.correction.shifts.max()), 2)
        tally.largest_correction = max(tally.largest_correction, largest)
        tally.spread_jumps += proposal.jumps if proposal.spread else 0

    def _drop_superseded(self, now: float) -> None:
        while len(self._trajectories) > 1 and self._trajectories[1][0] <= now:
            del self._trajectories[0]

    def _extend(self, new: Track) -> None:
        times = np.concatenate([self.track.time[-1:], new.time])
        first = np.diff(np.floor(times / self._spacing), prepend=-np.inf) > 0
        self.track += new[first[-len(new) :]]
        while len(self.track) > MOST_SAMPLES:
            self.track, self._spacing = self.track[::2], 2 * self._spacing

    def _spread_jumps(self, now: float, least: float) -> tuple[Track, int]:
        """The track with the new jumps spread that seem to be drift, and how many those are."""
        track, count = self.track, 0
        first = start = int(np.searchsorted(track.time, self._anchor))
        for found in find_jumps(track[first:], least):
            jump = found._replace(before=first + found.before, after=first + found.after)
            time = float(track.time[jump.after])
            if now < time + SETTLE:
                break
            by_hand = any(abs(time - each) <= _SET_BY_HAND for each in self._initial_poses)
            explained = self._sourced or self._fixed_map or by_hand
            if explained or not could_be_drift(track, start, jump):
                self._awaiting += 1
                self.tally.uncorrected_jumps += 1
            else:
                track = spread(track, start, jump)
                count += 1
            start, self._anchor = jump.after, time
        return track, count
