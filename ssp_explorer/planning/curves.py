"""Curves made of arcs and straight lines. A pose is x, y and a heading in radians."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ssp_explorer.arrays import Bools, Floats, Ints

# The six kinds of Dubins path, as three pieces that turn left (1), turn right (-1) or go straight.
WORDS = np.array([(1, 0, 1), (-1, 0, -1), (1, 0, -1), (-1, 0, 1), (1, -1, 1), (-1, 1, -1)])
ROUNDING = 1e-6  # radians; a turn that is so nearly a whole circle is none


@dataclass(frozen=True)
class Curves:
    """n curves from (n, 3) poses. Each has pieces with (n, p) curvatures and lengths."""

    starts: Floats
    curvatures: Floats
    lengths: Floats

    def __getitem__(self, rows: Ints | Bools) -> Curves:
        return Curves(self.starts[rows], self.curvatures[rows], self.lengths[rows])

    def costs(self, turning: float) -> Floats:
        """Each curve's length, and `turning` metres for each radian that it turns."""
        return np.asarray((self.lengths * (1 + turning * np.abs(self.curvatures))).sum(axis=1))

    def poses(self, on_arcs: float, on_lines: float) -> Floats:
        """(n, k, 3) poses from end to end of each curve, at most those metres apart."""
        steps = np.where(self.curvatures == 0, on_lines, on_arcs)
        counts = self.lengths / steps
        totals = counts.sum(axis=1, keepdims=True)
        ahead = totals * np.linspace(0, 1, int(totals.max(initial=0)) + 2)
        places, headings = self.starts[:, :1] + 1j * self.starts[:, 1:2], self.starts[:, 2:]
        for count, step, curvature in zip(
            *(a.T[..., None] for a in (counts, steps, self.curvatures))
        ):
            run = ahead.clip(0, count) * step
            turn = run * curvature
            places = places + run * np.sinc(turn / (2 * np.pi)) * np.exp(1j * (headings + turn / 2))
            headings, ahead = headings + turn, ahead - count
        return np.stack([places.real, places.imag, headings], axis=2)


def posed(points: Floats, headings: Floats) -> Floats:
    """The poses at each of (n, 2) points with each of (m,) headings, as (n * m, 3)."""
    return np.column_stack([points.repeat(len(headings), axis=0), np.tile(headings, len(points))])


def dubins(starts: Floats, ends: Floats, radius: float) -> Curves:
    """The six Dubins paths from each of (n, 3) poses to its end, in turn.

    One of them is the shortest curve with no bend tighter than `radius` (Dubins, 1957). A kind
    that does not exist has infinite lengths.
    """
    first, middle, last = WORDS.T
    between = _centres(ends, last, radius) - _centres(starts, first, radius)
    gap, bearing = np.abs(between), np.angle(between)
    with np.errstate(invalid="ignore"):
        line = np.sqrt(gap**2 - ((first - last) * radius) ** 2 + (ROUNDING**2 * radius) ** 2)
        swing = np.where(middle, np.pi / 2 + np.arccos(gap / (4 * radius)), 0.0)
    bearing = np.where(gap < ROUNDING * radius, starts[:, 2:], bearing)  # on one circle
    slant = np.where(middle, 0.0, np.arctan2((first - last) * radius, line))
    leave, join = bearing + slant + first * swing, bearing + slant - first * swing
    turns = np.stack([leave - starts[:, 2:], join - leave, ends[:, 2:] - join], axis=2) * WORDS
    with np.errstate(invalid="ignore"):
        lengths = radius * ((turns + ROUNDING) % (2 * np.pi) - ROUNDING).clip(0)
    lengths[..., 1] = np.where(middle, lengths[..., 1], line)
    return Curves(
        starts.repeat(len(WORDS), axis=0),
        np.tile(WORDS / radius, (len(starts), 1)),
        np.where(np.isnan(lengths), np.inf, lengths).reshape(-1, 3),
    )


def arrivals(starts: Floats, point: Floats, radius: float) -> Floats:
    """The headings with which one arc and one line from any of (n, 3) poses reach the point."""
    sides = np.array([1, -1])
    offsets = complex(*point) - _centres(starts, sides, radius)
    sines = radius / np.abs(offsets).clip(radius)
    return np.asarray(np.angle(offsets) + sides * np.arcsin(sines)).ravel()


def _centres(poses: Floats, sides: Ints, radius: float) -> Floats:
    """The middle of the turning circle on each side of each pose, as complex numbers."""
    places = poses[:, :1] + 1j * poses[:, 1:2]
    return np.asarray(places + 1j * sides * radius * np.exp(1j * poses[:, 2:]))
