"""SSPs whose frequencies lie on a rectangular lattice, and the shortcuts that this allows."""

import numpy as np

from ssp_explorer.arrays import Floats, Grid, Ints, Places
from ssp_explorer.vsa.encoder import chunks, dense_quadratic_form
from ssp_explorer.vsa.fourier import FourierEncoder

FEW_POINTS = 200  # below this, multiplying out a quadratic form beats tabulating it


class LatticeEncoder(FourierEncoder):
    """Frequencies 2 pi `indices` / `periods`, for (k, 2) whole numbers and two periods.

    Sums and differences of such frequencies lie on the lattice too. Both the mean and the
    variance of a regression are therefore short Fourier series.
    """

    def __init__(self, indices: Ints, periods: Floats) -> None:
        self.indices = indices
        self._steps = 2 * np.pi / periods
        self._reach = np.abs(indices).max(axis=0)
        super().__init__(indices * self._steps)

    def phasors(self, points: Floats) -> np.ndarray:
        if len(points) < 4:
            return super().phasors(points)
        across, along = (self._powers(points[:, axis], axis, self._reach[axis]) for axis in (0, 1))
        x, y = (self.indices + self._reach).T
        return np.asarray((across[x] * along[y]).T)

    def linear_form(self, weights: Floats, places: Places) -> Floats:
        """See `vsa.linear_form`."""
        tables = np.zeros((len(weights), *(2 * self._reach[::-1] + 1)), dtype=complex)
        x, y = (self.indices + self._reach).T
        tables[:, y, x] = weights[:, 1::2] - 1j * weights[:, 2::2]
        tables[:, self._reach[1], self._reach[0]] = weights[:, 0]
        return self._series(tables, places)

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

        cc, cs, ss = matrix[1::2, 1::2], matrix[1::2, 2::2], matrix[2::2, 2::2]
        table = (
            collect(flat[:, None] + flat, cc - ss, -2 * cs) / 2
            + collect(flat[:, None] - flat, cc + ss, 2 * cs) / 2
            + collect(flat, matrix[0, 1::2], -matrix[0, 2::2]) * 2
        )
        table[centre] += matrix[0, 0]
        return np.asarray(self._series(table.reshape(1, height, width), places)[0])

    def _axis_frequencies(self, axis: int) -> Floats:
        orders = np.arange(-2 * self._reach[axis], 2 * self._reach[axis] + 1)
        return np.asarray(orders * self._steps[axis])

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

    def _series(self, tables: np.ndarray, places: Places) -> Floats:
        """The real parts of k Fourier series, given as (k, y order, x order) coefficients."""
        y_reach, x_reach = tables.shape[1] // 2, tables.shape[2] // 2
        # A term has the real part of its conjugate, so negative x orders fold onto positive ones.
        folded = tables[:, :, x_reach:].copy()
        folded[:, :, 1:] += tables[:, ::-1, :x_reach][:, :, ::-1].conj()
        if isinstance(places, Grid):
            across, along = self._factors(places)
            zero, cut = 4 * self._reach[0], 2 * self._reach[1] - y_reach
            across = across[:, zero : zero + 2 * x_reach + 2]
            rows = (along[:, cut : along.shape[1] - cut] @ folded).view(float)
            return np.asarray(rows.reshape(-1, across.shape[1]) @ across.T).reshape(len(tables), -1)
        sums = []
        for run in chunks(places):
            terms = folded.transpose(0, 2, 1) @ self._powers(run[:, 1], 1, y_reach)
            terms *= self._powers(run[:, 0], 0, x_reach)[x_reach:]
            sums.append(terms.sum(axis=1).real)
        return np.hstack(sums)
