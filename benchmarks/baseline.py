"""A second survey with a baseline, beside a fresh one that drives twice as far.

The baseline and the fresh survey have 16 sides each. The patch is a bell of two standard deviations
of the field, and 0.07 sides wide. Each map is the model's own.
"""

import argparse
from collections.abc import Callable

import numpy as np
from scipy.stats import gmean

from benchmarks import protocol
from benchmarks.fields import fields
from benchmarks.questions import SIDES, bounds_of, drive
from ssp_explorer import Explorer, FieldModel
from ssp_explorer.arrays import Floats
from ssp_explorer.geometry.grid import MapGrid
from ssp_explorer.mission.change import Change
from ssp_explorer.model.roughness import Z95
from ssp_explorer.planning import Area
from ssp_explorer.sensing.calibration import Calibration
from ssp_explorer.settings import Settings
from ssp_explorer.sim import Field

HEIGHT, WIDTH = 2.0, 0.07
COLUMNS = (
    *("Error, over a fresh survey's", "Held", "Patch found", "Integral, over the truth"),
    "Called changed, with no change",
)
Truth = Callable[[Floats], Floats]


def survey(
    field: Field, truth: Truth, sides: float, seed: int, baseline: FieldModel | None = None
) -> FieldModel:
    random, noise = np.random.default_rng(seed), protocol.NOISE * field.spread
    explorer = Explorer(bounds_of(field), budget=sides * field.side)
    explorer.model.set_baseline(baseline)
    for _ in drive(explorer, lambda points: random.normal(truth(points), noise)):
        pass
    return explorer.model


def compare(field: Field, seed: int) -> list[float]:
    """The figures of `COLUMNS`."""
    area, (low, high) = Area.from_flat(field.extent), bounds_of(field).T
    centre = low + (high - low) * np.random.default_rng([seed, *field.name.encode()]).uniform(
        0.2, 0.8, 2
    )
    grid = MapGrid.covering(area, 100)
    within = grid.within(area) & np.isfinite(field.sample(grid.centres)).reshape(grid.height, -1)
    places = grid.centres[within.ravel()]

    def patch(points: Floats) -> Floats:
        squares = np.sum((points - centre) ** 2, axis=1) / (WIDTH * field.side) ** 2
        return np.asarray(HEIGHT * field.spread * np.exp(-squares / 2))

    def today(points: Floats) -> Floats:
        return field.sample(points) + patch(points)

    before, fresh = survey(field, field.sample, SIDES, seed), survey(field, today, SIDES, seed + 1)
    changed, same = (survey(field, t, SIDES / 2, seed + 2, before) for t in (today, field.sample))
    found, false = (Change.of(m, Calibration(Settings()), grid, within) for m in (changed, same))
    mean, variance = changed.predict(places, noise=False)
    ours, theirs = ((each - today(places)) ** 2 for each in (mean, fresh.predict(places)[0]))
    hits = [each for each in found.regions if patch(each.point[None])[0] > field.spread]
    return [
        np.sqrt(ours.mean() / theirs.mean()),
        np.mean(ours <= Z95**2 * variance),
        bool(hits),
        sum(each.integral for each in hits) / (patch(places).sum() * grid.resolution**2),
        false.area / false.ground,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fields", nargs="*", help="By default, all.")
    parser.add_argument("--seed", type=int, default=20)
    options, errors = parser.parse_args(), []
    print(f"| Field | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for name, field in fields(options.seed).items():
        if name in (options.fields or [name]):
            error, held, found, integral, false = compare(field, options.seed)
            cells = f"{held:.0%} | {'yes' if found else 'no'} | {integral:.2f} | {false:.1%}"
            print(f"| {name} | {error:.2f} | {cells} |", flush=True)
            errors.append(error)
    print(f"\nThe geometric mean of the errors is {gmean(errors):.2f}.")


if __name__ == "__main__":
    main()
