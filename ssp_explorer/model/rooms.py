"""`Rooms`: features that do not reach through walls (Solin and Kok, 2019).

They are the lowest eigenfunctions of the Laplacian of the free space, with no flow through its
boundary. On an empty rectangle these are cosines on a lattice of frequencies, as SSPs are.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.ndimage import distance_transform_edt, label
from scipy.sparse.linalg import eigsh

from ssp_explorer.arrays import Bools, Floats, Ints, Places, points_of
from ssp_explorer.model.basis import Basis
from ssp_explorer.model.floor_plan import FloorPlan
from ssp_explorer.model.kernel import Hyperparameters

MODES = 256
CELL = 8  # pixels along a cell of the finite volumes
CHUNK = 512  # squares whose features are held at a time


class Rooms:
    """An encoder: the constant, and then the eigenfunctions, which have a unit integral of squares.

    The Laplacian is that of finite volumes. A node is a connected piece of free space within one
    cell, so a wall parts the nodes, and a door joins them, however large the cells are.
    """

    def __init__(self, plan: FloorPlan) -> None:
        self.plan = plan
        nodes = _nodes(_roomy(plan.cells == 0))
        nearest = distance_transform_edt(nodes < 0, return_distances=False, return_indices=True)
        self._nearest: NDArray[np.int32] = nearest
        self._nodes, count = nodes, nodes.max() + 1
        rows, columns = np.nonzero(nodes >= 0)
        areas = np.bincount(nodes[rows, columns])
        centres = np.bincount(nodes[rows, columns], columns) / areas
        centres = centres + 1j * np.bincount(nodes[rows, columns], rows) / areas

        # Each node's neighbour, by axis and then backwards or forwards. At a wall it is the node.
        self._beside = np.tile(np.arange(count), (2, 2, 1))
        flows = sparse.csr_matrix((count, count))
        for axis, grid in enumerate([nodes.T, nodes]):
            before, after = grid[CELL - 1 : -1 : CELL], grid[CELL::CELL]
            touching = (before >= 0) & (after >= 0)
            pairs, widths = np.unique(
                before[touching] * count + after[touching], return_counts=True
            )
            order = np.argsort(widths, kind="stable")  # The widest opening is written last.
            (a, b), widths = np.divmod(pairs[order], count), widths[order]
            self._beside[axis, 1, a], self._beside[axis, 0, b] = b, a
            flows += sparse.csr_matrix((widths / abs(centres[a] - centres[b]), (a, b)), flows.shape)

        squares, modes = _lowest_modes(flows + flows.T, areas)
        self._values = np.column_stack([np.ones(count), modes / plan.resolution])
        self.frequencies: Floats = np.append(0.0, np.sqrt(squares.clip(0)) / plan.resolution)
        self._supports = plan.resolution**2 / (areas @ modes**4)  # the area that each mode fills
        self.dim = len(self.frequencies)

    def basis(self, kernel: Hyperparameters) -> Basis:
        """These features, with the kernel's spectrum as their prior."""
        variances = (2 * np.pi) ** 2 * kernel.spectrum(self.frequencies[1:])
        # However small a room is, its level varies no more than the field does.
        variances = np.minimum(variances, kernel.variance * self._supports)
        detail = float(kernel.variance_above(self.frequencies[-1]))
        return Basis(self, np.append(kernel.variance, variances), detail, self.frequencies)

    def encode(self, points: Floats) -> Floats:
        """(n, 2) points to (n, dim) features. One in a wall has those of the nearest free place."""
        return np.asarray(self._interpolation(points) @ self._values)

    def linear_form(self, weights: Floats, places: Places) -> Floats:
        return np.asarray(self._interpolation(points_of(places)) @ (self._values @ weights.T)).T

    def quadratic_form(self, matrix: Floats, places: Places) -> Floats:
        squares, corners, shares = self._corners(points_of(places))
        _, first, which = np.unique(squares, return_index=True, return_inverse=True)
        used, corners = np.unique(corners[first].ravel(), return_inverse=True)
        values = self._values[used]
        products, runs = values @ matrix, len(first) // CHUNK + 1
        forms = np.concatenate(
            [
                products[run] @ values[run].transpose(0, 2, 1)
                for run in np.array_split(corners.reshape(-1, 4), runs)
            ]
        )
        return np.asarray(np.einsum("ni,nij,nj->n", shares, forms[which], shares))

    def _interpolation(self, points: Floats) -> sparse.csr_matrix:
        _, corners, shares = self._corners(points)
        starts, shape = 4 * np.arange(len(points) + 1), (len(points), len(self._values))
        return sparse.csr_matrix((shares.ravel(), corners.ravel(), starts), shape)

    def _corners(self, points: Floats) -> tuple[Ints, Ints, Floats]:
        """For each point, a number for the square of nodes round it, those (n, 4) nodes, and their
        bilinear weights. The square is found by walking, so it does not cross a wall."""
        places = self.plan.pixels(points).clip(0, np.array(self._nodes.shape[::-1]) - 1e-6)
        columns, rows = places.astype(int).T
        rows, columns = self._nearest[:, rows, columns]
        pixels = np.column_stack([columns, rows])
        offsets = places.clip(pixels, pixels + 1) / CELL - pixels // CELL - 0.5
        (right, up), (x, y) = (offsets > 0).astype(int).T, np.abs(offsets).T
        own, (along_x, along_y) = self._nodes[rows, columns], self._beside
        beside, above = along_x[right, own], along_y[up, own]
        opposite = np.where(beside == own, along_x[right, above], along_y[up, beside])
        shares = np.column_stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y])
        return 4 * own + 2 * up + right, np.column_stack([own, beside, above, opposite]), shares


def _roomy(free: Bools) -> Bools:
    """The free pixels, less closed pockets that are too small to be worth a mode of their own."""
    spaces = label(free)[0]
    areas = np.bincount(spaces[free], minlength=1)
    return np.asarray((areas >= min(areas.sum() / MODES, areas.max()))[spaces])


def _nodes(free: Bools) -> Ints:
    """A number for each connected piece of free pixels within a cell, and -1 in the walls."""
    rows, columns = (np.arange(count) + np.arange(count) // CELL for count in free.shape)
    parted = np.zeros((rows[-1] + 1, columns[-1] + 1), dtype=bool)
    parted[np.ix_(rows, columns)] = free
    return np.asarray(label(parted)[0][np.ix_(rows, columns)] - 1, dtype=np.int64)


def _lowest_modes(flows: sparse.csr_matrix, areas: Ints) -> tuple[Floats, Floats]:
    """Eigenvalues, rising, and (nodes, modes) eigenfunctions, for those conductances and areas."""
    scales = sparse.diags(areas**-0.5)
    laplacian = scales @ (sparse.diags(np.ravel(flows.sum(axis=1))) - flows) @ scales
    if len(areas) <= 4 * MODES:
        squares, vectors = np.linalg.eigh(laplacian.toarray())
    else:
        start = np.random.default_rng(0).normal(size=len(areas))
        shift = -MODES / areas.sum()  # a little below zero, on the scale of the eigenvalues
        squares, vectors = eigsh(laplacian.tocsc(), MODES, sigma=shift, v0=start, tol=1e-4)
    order = np.argsort(squares)[:MODES]
    return squares[order], scales @ vectors[:, order]
