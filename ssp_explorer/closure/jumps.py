"""Jumps of a transform such as map to odom, and the drift that they reveal."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ssp_explorer.closure.track import Track

MOST_DRIFT = 0.1  # of the distance driven; a larger jump is a relocalisation
MOST_TURN = math.radians(30)
_SMEAR = 5  # samples over which the least of jumps may have been interpolated


class Jump(NamedTuple):
    """The last sample before a jump, the first after it, and the metres that it moved the robot."""

    before: int
    after: int
    size: float


def find_jumps(track: Track, least: float) -> list[Jump]:
    """The jumps of more than `least` metres that have ended."""
    slips = np.abs(track.place[1:] - track[:-1].locate(track.odometry[1:]))
    edges = np.diff(1 * (slips > least / _SMEAR), prepend=0)
    before, after = np.flatnonzero(edges > 0), np.flatnonzero(edges < 0)
    old, new = track[before[: len(after)]], track[after]
    sizes = np.abs(new.place - old.locate(new.odometry))
    found = zip(before.tolist(), after.tolist(), sizes.tolist())
    return [Jump(*each) for each in found if each[2] > least]


def could_be_drift(track: Track, start: int, jump: Jump) -> bool:
    """Whether odometry may have gone that far wrong since the sample `start`."""
    driven = track[start : jump.before + 1].steps()[0].sum()
    angle = abs(np.angle(track.turn[jump.after] / track.turn[jump.before]))
    # Where the odometry is reset, localisation only makes up for that.
    reset = track.steps()[1][jump.before + 1 : jump.after + 1].any()
    return not reset and bool(jump.size <= MOST_DRIFT * driven and angle <= MOST_TURN)


def spread(track: Track, start: int, jump: Jump) -> Track:
    """The track with the jump shared out over the distance driven since the sample `start`.

    The heading is put right first, as its error bends all that follows, and then the position.
    """
    past, found = track[start : jump.before + 1], track[jump.after : jump.after + 1]
    driven = np.cumsum(past.steps()[0])
    share = driven / driven[-1]
    rotation = np.exp(1j * share * np.angle(found.turn[0] / past.turn[-1]))
    bent = past.place[0] + np.cumsum(rotation * np.diff(past.place, prepend=past.place[0]))
    place = bent + share * (found.locate(past.odometry[-1:])[0] - bent[-1])
    during = track[jump.before + 1 : jump.after]
    turn = np.full(len(during), found.turn[0])
    return (
        track[:start]
        + Track(past.time, past.odometry, place, rotation * past.turn)
        + Track(during.time, during.odometry, found.locate(during.odometry), turn)
        + track[jump.after :]
    )
