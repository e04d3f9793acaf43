"""What a regression needs of an encoder, and the two forms that it evaluates through one."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from ssp_explorer.arrays import Floats, Places, points_of

CHUNK = 1024  # points encoded at a time, so that places x features is never held
MOST_TABULATED = 25_000_000  # numbers; 200 MB


class Encoder(Protocol):
    """Anything that turns points into real vectors of one length.

    It may also offer `linear_form(weights, places)` and `quadratic_form(matrix, places)`, as
    quicker ways to the functions of those names below.
    """

    @property
    def dim(self) -> int:
        """The length of a vector."""

    def encode(self, points: Floats) -> Floats:
        """(n, inputs) points to (n, dim) vectors."""


class Tabulated:
    """An encoder that remembers the vectors of one set of points, unless they are too many."""

    def __init__(self, encoder: Encoder, points: Floats) -> None:
        self.dim, self._encoder, self._points = encoder.dim, encoder, points
        fits = len(points) * encoder.dim <= MOST_TABULATED
        self._table = np.vstack([encoder.encode(run) for run in chunks(points)]) if fits else None

    def encode(self, points: Floats) -> Floats:
        return self._encoder.encode(points)

    def linear_form(self, weights: Floats, places: Places) -> Floats:
        if places is self._points and self._table is not None:
            return weights @ self._table.T
        return linear_form(self._encoder, weights, places)


def chunks(points: Floats) -> Iterator[Floats]:
    """`points` in runs of at most `CHUNK`; one empty run if there are none."""
    return (points[start : start + CHUNK] for start in range(0, max(len(points), 1), CHUNK))


def linear_form(encoder: Encoder, weights: Floats, places: Places) -> Floats:
    """w . psi(x) for each of the (k, dim) weights and n places, as (k, n)."""
    if shortcut := getattr(encoder, "linear_form", None):
        return np.asarray(shortcut(weights, places))
    return np.hstack([weights @ encoder.encode(run).T for run in chunks(points_of(places))])


def quadratic_form(encoder: Encoder, matrix: Floats, places: Places) -> Floats:
    """psi(x) M psi(x)' for a symmetric (dim, dim) matrix at n places, as (n,)."""
    if shortcut := getattr(encoder, "quadratic_form", None):
        return np.asarray(shortcut(matrix, places))
    return dense_quadratic_form(encoder, matrix, points_of(places))


def dense_quadratic_form(encoder: Encoder, matrix: Floats, points: Floats) -> Floats:
    """`quadratic_form` by plain multiplication."""
    encoded = map(encoder.encode, chunks(points))
    return np.concatenate([np.einsum("ij,ij->i", rows @ matrix, rows) for rows in encoded])
