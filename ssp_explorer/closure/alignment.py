"""A track, bent to pass through the corrected poses that SLAM gives."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.closure.track import Track
from ssp_explorer.sensing.trajectory import Points, Poses

_BASELINE = 2.0  # metres to either side of a pose, over which its heading is found
_UNTURNED = 0.05  # metres of track that the heading held so far counts for
_LEAD_IN = 10.0  # seconds before the first pose, in which the track moves with it
_LEAP = 1e4  # metres that a leap counts as, so that no correction is blended across it


def aligned(track: Track, corrected: Poses) -> Track:
    """The track through the poses, whose times rise. Between two, it keeps its odometry's shape.

    Only their positions are used, since slam_toolbox's graph has no headings.
    """
    steps, leaps = track.steps()
    row = np.searchsorted(track.time, corrected.time).clip(max=len(track) - 1)
    known = (corrected.time >= track.time[0]) & (corrected.time <= track.time[-1]) & ~leaps[row]
    times, places = corrected.time[known], corrected.points[known]
    if not len(times):
        return track
    # Time counts a little, which orders the poses of a robot that stands still.
    along = np.cumsum(steps + _LEAP * leaps) + 1e-4 * (track.time - track.time[0])
    posts = np.interp(times, track.time, along)
    odometry = np.interp(times, track.time, track.odometry)
    held = track[row[known]]
    turns = _turns(posts, odometry, places, held.turn)

    turn = np.exp(1j * np.interp(along, posts, np.unwrap(np.angle(turns))))
    aside = track.odometry - np.interp(along, posts, odometry)
    place = np.interp(along, posts, places) + turn * aside

    # Beyond the ends, the track moves rigidly with the nearest pose, or stays where it is.
    early, late = track.time < times[0], track.time > times[-1]
    ends = held.locate(odometry)
    if late.any():  # The sample after the last pose may have been corrected already.
        ends[-1] = (last := track[np.flatnonzero(~late)[-1:]]).locate(odometry[-1:])[0]
        held.turn[-1] = last.turn[0]
    for rows, end in ((early, 0), (late, -1)):
        rotation = turns[end] / held.turn[end]
        place[rows] = places[end] + rotation * (track.place[rows] - ends[end])
        turn[rows] = rotation * track.turn[rows]
    before = ends[-1] + held.turn[-1] * (track.odometry - odometry[-1])
    after = places[-1] + turns[-1] * (track.odometry - odometry[-1])
    caught_up = late & (leaps | (np.abs(track.place - after) < np.abs(track.place - before)))
    stays = (track.time < times[0] - _LEAD_IN) | np.logical_or.accumulate(caught_up)
    place[stays], turn[stays] = track.place[stays], track.turn[stays]
    return replace(track, place=place, turn=turn)


def _turns(posts: Floats, odometry: Points, places: Points, held: Points) -> Points:
    """The rotation at each pose that best lays the odometry around it on the corrected path."""
    driven, corrected = np.diff(odometry), np.diff(places)
    votes = corrected * driven.conj() / np.maximum(np.abs(driven), 1e-9)
    total = np.concatenate([[0], np.cumsum(np.where(np.diff(posts) < _LEAP / 2, votes, 0))])
    first = (np.searchsorted(posts, posts - _BASELINE) - 1).clip(min=0)
    last = np.searchsorted(posts, posts + _BASELINE).clip(max=len(posts) - 1)
    return np.asarray(np.exp(1j * np.angle(total[last] - total[first] + _UNTURNED * held)))
