"""Tracks and fields that the tests share."""

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.exact_gp import matern
from ssp_explorer import FieldModel

SQUARE = [(0.0, 100.0), (0.0, 100.0)]


def along(corners, step=0.5):
    """Points every `step` metres on the lines between the corners."""
    corners = np.asarray(corners, dtype=float)
    distance = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1)))
    marks = np.arange(0, distance[-1], step)
    return np.column_stack([np.interp(marks, distance, axis) for axis in corners.T])


def lanes(count, step=0.5):
    ys = (np.arange(count) + 0.5) * 100 / count
    return along([(x, y) for i, y in enumerate(ys) for x in (1, 99)[:: 1 - 2 * (i % 2)]], step)


def patrol(rounds, count=8, step=1.0):
    """Points and times of lanes at 1 m/s, which run east to west and north to south by turns."""
    track = lanes(count, step)
    points = np.vstack([track[::-1, ::-1] if turn % 2 else track for turn in range(rounds)])
    return points, step * np.arange(len(points), dtype=float)


def hills(points):
    return np.sin(points[:, 0] / 14) * np.cos(points[:, 1] / 11) + points[:, 0] / 100


def ripples(points, seed=0):
    """Hills, with detail a few metres across that is ten times stronger in the east."""
    random = np.random.default_rng(seed)
    waves = random.normal(size=(2, 150)) * random.uniform(0.1, 0.7, 150)
    detail = np.cos(points @ waves + random.uniform(0, 7, 150)).sum(axis=1) / 20
    return hills(points) + detail * (0.55 + 0.45 * np.tanh((points[:, 0] - 50) / 3))


def bump(points, centre, width):
    return np.exp(-((points - centre) ** 2).sum(axis=1) / (2 * width**2))


def noisy(values, deviation=0.02, seed=0):
    return values + np.random.default_rng(seed).normal(0, deviation, len(values))


def scatter(count, seed=0):
    return np.random.default_rng(seed).uniform(0, 100, (count, 2))


def matern_draw(points, length_scale, seed):
    covariance = matern(cdist(points, points), length_scale) + 1e-9 * np.eye(len(points))
    return np.linalg.cholesky(covariance) @ np.random.default_rng(seed).normal(size=len(points))


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def coverage(mean, variance, truth):
    """The share of the truth that lies within the 95% intervals."""
    return np.mean((mean - truth) ** 2 < 1.96**2 * variance)


def fitted(points, values, bounds=SQUARE, *, times=None, source=None, **options):
    model = FieldModel(bounds, **options)
    model.update(points, values, times, source)
    return model


def released_state(points, values, times, held=()):
    """`FieldModel.state` in the first release's layout, with a cell for each reading not `held`."""
    anchor, ones = np.array([1024.0, -2048.0]), np.ones(len(values))
    odometer = np.arange(len(values))
    rows = np.column_stack(
        [ones, points - anchor, values, 0 * ones, values, values, odometer, times]
    )
    state = {"size": 0.1, "anchor": anchor, "cells": np.delete(rows, list(held), axis=0)[::-1]}
    state.update(last=rows[-1, 1:3], readings=len(values), dropped=0, odometer=odometer[-1])
    state.update(seen=len(values), recent=rows[-12:], steps=[])
    state.update(held=np.pad(rows[list(held)], [(0, 0), (0, 3)]))
    return {name: np.array(value, dtype=float) for name, value in state.items()}
