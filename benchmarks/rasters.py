"""Large rasters with patches hidden, beside local kriging; and the cost of a kilometre site."""

import resource
import time

import numpy as np
from scipy.ndimage import laplace, uniform_filter
from scipy.spatial import cKDTree

from benchmarks import DATA
from benchmarks.exact_gp import ExactGP, matern
from benchmarks.model import readings, wander
from ssp_explorer import FieldModel
from ssp_explorer.arrays import Bools, Floats

RASTERS = ("srtm_n17e073", "st_helens", "aeromagnetic")


def hide(shape: tuple[int, ...], seed: int) -> Bools:
    """30% of the cells, in squares from one cell to a fifth of the side, 5% of each size."""
    random, hidden = np.random.default_rng(seed), np.zeros(shape, dtype=bool)
    sizes = np.geomspace(np.sqrt(hidden.size) / 5, 1, 6).round().astype(int)
    for share, size in zip(np.linspace(0.05, 0.3, len(sizes)), sizes):
        while hidden.mean() < share:
            for _ in range(max(hidden.size // (400 * size**2), 1)):
                y, x = (random.integers(0, extent - size + 1) for extent in shape)
                hidden[y : y + size, x : x + size] = True
    return hidden


def local_kriging(points: Floats, values: Floats, asked: Floats) -> tuple[Floats, Floats]:
    """Ordinary kriging on the 50 nearest points, batched, with a kernel fitted to 600 of them."""
    some = np.random.default_rng(0).choice(len(points), 600, replace=False)
    fit = ExactGP.fit(points[some], values[some])
    nearest = cKDTree(points).query(asked, 50)[1]
    mean, variance = np.empty((2, len(asked)))
    for run in np.array_split(np.arange(len(asked)), len(asked) // 50):
        x, y = np.moveaxis(points[nearest[run]] - asked[run, None], -1, 0)
        apart = np.sqrt((x[:, None] - x[..., None]) ** 2 + (y[:, None] - y[..., None]) ** 2)
        system, wanted = np.ones((len(run), 51, 51)), np.ones((len(run), 51, 1))
        system[:, :50, :50] = matern(apart, fit.length_scale) + fit.noise_share * np.eye(50)
        system[:, 50, 50], wanted[:, :50, 0] = 0, matern(np.hypot(x, y), fit.length_scale)
        weights = np.linalg.solve(system, wanted)
        mean[run] = (weights[:, :50, 0] * values[nearest[run]]).sum(axis=1)
        variance[run] = fit.variance * (1 - (weights * wanted).sum(axis=(1, 2)))
    return mean, variance


def raster(name: str, seed: int) -> None:
    with np.load(DATA / "fields" / f"{name}.npz") as file:
        values, size = file["values"].astype(float), float(file["cell_size"])
    points = (np.moveaxis(np.indices(values.shape)[::-1], 0, -1) + 0.5) * size
    hidden = hide(values.shape, seed)
    truth, roughness = values[hidden], uniform_filter(laplace(values) ** 2, 15)[hidden]
    rough = roughness > np.median(roughness)

    start = time.process_time()
    model = FieldModel([(0, extent * size) for extent in values.shape[::-1]])
    model.update(points[~hidden], values[~hidden])
    mean, variance = model.predict(points[hidden])
    middle = time.process_time()
    theirs = local_kriging(points[~hidden], values[~hidden], points[hidden])[0]
    end = time.process_time()

    held = (mean - truth) ** 2 <= 1.96**2 * variance
    ours, kriged = (np.sqrt(np.mean((guess - truth) ** 2)) for guess in (mean, theirs))
    print(
        f"| {name} | {(~hidden).sum():,} | {ours:.2f} / {kriged:.2f} "
        f"| {middle - start:.1f} s / {end - middle:.1f} s "
        f"| {held[rough].mean():.1%} / {held[~rough].mean():.1%} |"
    )


def site(side: float) -> float:
    """Seconds a reading over 10 km of track at 2 m resolution, with a question every 25 m."""
    points = wander(40_000, 0.25, side)
    values, model = readings(points), FieldModel([(0, side)] * 2, resolution=2)
    start = time.process_time()
    for run in np.split(np.arange(len(points)), 400):
        model.update(points[run], values[run])
        model.predict(points[run[-1]])
    return (time.process_time() - start) / len(points)


def main() -> None:
    small, large = site(50), site(2000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"A reading: {1e6 * small:.0f} us on 50 m, {1e6 * large:.0f} us on 2 km; {peak:.0f} MB")
    print("| Raster | Points | RMSE: ours / kriging | Time | Held: rough / smooth |")
    print("|---|---|---|---|---|")
    for name in RASTERS:
        for seed in range(4):
            raster(name, seed)


if __name__ == "__main__":
    main()
