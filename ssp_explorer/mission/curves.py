"""Which point of a curved stretch to give a navigator that takes one goal at a time."""

from __future__ import annotations

import math

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.workspace import Workspace

_STRAIGHT = 4.0  # turning radii; a gentler bend than this needs no goal of its own


def goal_on(way: Floats, radius: float, longest: float, workspace: Workspace) -> tuple[int, float]:
    """The index of the goal in (k, 2) points from the robot on, and the heading to arrive with.

    The goal ends the first bend and the straight after it. A vehicle that steers for it as hard as
    it can drives that very curve, and so does a planner that knows its turning radius. The goal
    is never past half a turn, and the straight line to it is allowed too.
    """
    steps = np.diff(way, axis=0) @ np.array([1, 1j])
    lengths, turns = np.abs(steps), np.angle(steps[1:] * steps[:-1].conj())
    # A corner belongs to a bend by the shorter of its legs.
    bends = np.abs(turns) * _STRAIGHT * radius > np.minimum(lengths[1:], lengths[:-1])
    long = lengths * _STRAIGHT > _STRAIGHT * radius
    straight = np.logical_or.accumulate(long[:-1] | ~bends)
    turned = np.cumsum(turns)
    ends = (straight & bends) | (np.abs(turned) > math.pi)
    ends |= np.cumsum(np.abs(turns)) - np.abs(turned) > 2 / _STRAIGHT  # It bends the other way.
    ends |= np.cumsum(lengths)[1:] > longest
    last = int(np.append(ends, True).argmax())
    last = int(np.flatnonzero(workspace.allows(way[0], way[1 : last + 2])).max(initial=0))
    heading = float(np.angle(steps[last]))
    if last < len(turns):  # The tangent of an arc is halfway between two chords.
        heading += turns[last] / 2 * min(lengths[last + 1] / lengths[last], 1.0)
    return last + 1, math.remainder(heading, math.tau)
