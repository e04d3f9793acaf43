"""SSPs whose frequencies lie on a rectangular lattice, and the shortcuts that this allows."""

import numpy as np

from ssp_explorer.arrays import Floats, Grid, Ints, Places
from ssp_explorer.vsa.encoder import chunks, dense_quadratic_form
from ssp_explorer.vsa.fourier import FourierEncoder

FEW_POINTS = 200  # below this, multiplying out a quadratic form beats tabulating it
STRIP = 64  # frequencies whose rows of a matrix are collected at a time, within the cache


class LatticeEncoder(FourierEncoder):
    """Frequencies 2 pi `indices` / `periods`, for (k, 2) whole numbers and two periods.

    Sums and differences of such frequencies lie on the lattice too. Both the mean and the
    variance of a regression are therefore short Fourier series.
    """

    def __init__(self, indices: Ints, periods: Floats) -> None:
        self.indices = indices
        self._steps = 2 * np.pi / periods
        self._reach = np.abs(indices).max(axis=0)
        self._lowest = min(int(indices[:, 0].min()), 0)  # x order; 0 for the usual half plane
        self._x, self._y = (indices + self._reach).T.copy()
        super().__init__(indices * self._steps)

    def phasors(self, points: Floats) -> np.ndarray:
        if len(points) < 4:
            return super().phasors(points)
        across, along = (self._powers(points[:, axis], axis, self._reach[axis]) for axis in (0, 1))
        phasors = across.T.take(self._x, axis=1)
        phasors *= along.T.take(self._y, axis=1)
        return np.asarray(phasors)

    def linear_form(self, weights: Floats, places: Places) -> Floats:
        """See `vsa.linear_form`."""
        x_reach, y_reach = self._reach.tolist()
        tables = np.zeros((len(weights), 2 * y_reach + 1, 2 * x_reach + 1), dtype=complex)
        tables[:, self._y, self._x] = weights[:, 1::2] - 1j * weights[:, 2::2]
        tables[:, y_reach, x_reach] = weights[:, 0]
        return self._series(tables[:, :, x_reach + self._lowest :], self._lowest, places)

    def quadratic_form(self, matrix: Floats, places: Places) -> Floats:
        """See `vsa.quadratic_form`. Collects the matrix by frequency sum and difference."""
        if not isinstance(places, Grid) and len(places) < FEW_POINTS:
            return dense_quadratic_form(self, matrix, places)
        width, height = 4 * self._reach + 1
        flat = self.indices[:, 1] * width + self.indices[:, 0]
        centre = width * height // 2

        def collect(at: Ints, real: Floats, imaginary: Floats) -> np.ndarray:
            at = (at + centre).ravel()
            parts = [np.bincount(at, part.ravel(), width * height) for part in (real, imaginary)]
            return np.asarray(parts[0] + 1j * parts[1])

        table = collect(flat, matrix[0, 1::2], -matrix[0, 2::2]) * 2
        for start in range(0, len(flat), STRIP):
            own, rows = flat[start : start + STRIP, None], matrix[1 + 2 * start :][: 2 * STRIP]
            cc, cs, ss = rows[::2, 1::2], rows[::2, 2::2], rows[1::2, 2::2]
            table += collect(own + flat, cc - ss, -2 * cs) / 2
            table += collect(own - flat, cc + ss, 2 * cs) / 2
        table[centre] += matrix[0, 0]
        # A term has the real part of its conjugate, so negative x orders fold onto positive ones.
        table = table.reshape(height, width)
        folded = table[:, width // 2 :]
        folded[:, 1:] += table[::-1, : width // 2][:, ::-1].conj()
        return np.asarray(self._series(folded[None], 0, places)[0])

    def _waves(self, coordinates: Floats, axis: int) -> np.ndarray:
        return self._powers(coordinates, axis, 2 * self._reach[axis]).T.copy()

    def _powers(self, coordinates: Floats, axis: int, reach: int) -> np.ndarray:
        """exp(i n step x) for n from -reach to reach, as (2 reach + 1, len(x))."""
        powers = np.ones((2 * reach + 1, len(coordinates)), dtype=complex)
        rising, known = powers[reach + 1 :], 1
        rising[:1] = np.exp(1j * self._steps[axis] * coordinates)
        while known < reach:
            more = min(known, reach - known)
            np.multiply(rising[:more], rising[known - 1], out=rising[known : known + more])
            known += more
        np.conjugate(rising[::-1], out=powers[:reach])
        return powers

    def _series(self, tables: np.ndarray, lowest: int, places: Places) -> Floats:
        """The real parts of k Fourier series, given as (k, y order, x order) coefficients.

        The y orders are centred on zero, and the x orders start at `lowest`.
        """
        count, height, width = tables.shape
        if isinstance(places, Grid):
            across, along = self._factors(places)
            first, cut = 2 * (across.shape[1] // 4 + lowest), (along.shape[1] - height) // 2
            rows = (along[:, cut : cut + height] @ tables).view(float).reshape(-1, 2 * width)
            return np.asarray(rows @ across[:, first : first + 2 * width].T).reshape(count, -1)
        sums, x_reach = [], lowest + width - 1
        for run in chunks(places):
            terms = tables.transpose(0, 2, 1) @ self._powers(run[:, 1], 1, height // 2)
            terms *= self._powers(run[:, 0], 0, x_reach)[x_reach + lowest :]
            sums.append(terms.sum(axis=1).real)
        return np.hstack(sums)
