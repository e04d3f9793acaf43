"""The fields on which routes are compared: real ones, the demo's, and seeded synthetic ones."""

import numpy as np
from scipy.special import expit

from benchmarks import DATA
from ssp_explorer.arrays import Floats
from ssp_explorer.sim import Field

REAL = ("volcano", "srtm_n17e073", "st_helens", "aeromagnetic", "gas_plume")
UNEVEN = ("st_helens", "aeromagnetic", "rough_half", "rough_patch", "rough_ridge")
CELLS = 200  # to a side of a synthetic field


def fields(seed: int) -> dict[str, Field]:
    """Every field by name. Only the synthetic ones change with `seed`."""
    real = [Field.load(DATA / "fields" / f"{name}.npz") for name in REAL]
    return {field.name: field for field in [*real, Field.load(), *synthetic(seed)]}


def synthetic(seed: int) -> list[Field]:
    random = np.random.default_rng([seed, 1])

    def places(aspect: float) -> Floats:
        """The x and y of each cell, in sides."""
        shape = round(CELLS / aspect**0.5), round(CELLS * aspect**0.5)
        return np.indices(shape)[::-1] / CELLS

    def matern(aspect: float, length_scale: float) -> Floats:
        """A Matern 3/2 draw of unit variance, cut from a periodic one that is twice as large."""
        rows, columns = places(aspect)[0].shape
        ky, kx = (2 * np.pi * np.fft.fftfreq(2 * n, 1 / CELLS) for n in (rows, columns))
        amplitude = (3 / length_scale**2 + kx**2 + ky[:, None] ** 2) ** -1.25
        draw = np.fft.ifft2(amplitude * np.fft.fft2(random.normal(size=amplitude.shape))).real
        return draw[:rows, :columns] / draw[:rows, :columns].std()

    def uneven(aspect: float, rough: Floats) -> Floats:
        return matern(aspect, 0.5) + rough * matern(aspect, 0.07)

    def offset(aspect: float) -> Floats:
        """How far each cell is to one side of a random line through the middle."""
        x, y = places(aspect)
        angle = random.uniform(0, 2 * np.pi)
        return (x - x.mean()) * np.cos(angle) + (y - y.mean()) * np.sin(angle)

    x, y = places(1) - random.uniform(0.25, 0.75, (2, 1, 1))
    values = {
        "smooth": matern(1, 0.4),
        "medium": matern(4, 0.15),
        "rough": matern(2, 0.06),
        "rough_half": uneven(2, expit(offset(2) / 0.04)),
        "rough_patch": uneven(1, np.exp(-((np.hypot(x, y) / 0.27) ** 4))),
        "rough_ridge": uneven(1.5, np.exp(-((offset(1.5) / 0.17) ** 4))),
    }
    return [Field(grid, 100 / CELLS, name=name) for name, grid in values.items()]
