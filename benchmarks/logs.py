"""Accuracy and honesty on real robot logs, beside an exact GP and a linear spline."""

import argparse
from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator

from benchmarks import DATA
from benchmarks.exact_gp import ExactGP
from ssp_explorer import FieldModel
from ssp_explorer.arrays import Floats

LOGS = (
    "magnetic_robot_1",
    "wifi_robot",
    "wifi_robot_glitches",
    "river_depth_asv",
    "gamma_uav",
    "gamma_airborne",
)
FOLDS = range(4)
CELLS = 64  # to a side, whose means the spline is fitted to


def split(data: Path, name: str, fold: int = 2) -> tuple[Floats, Floats]:
    """Training and test rows of t, x, y, value: every fourth of 24 runs, or the second survey."""
    rows = np.loadtxt(data / "logs" / f"{name}.csv", delimiter=",", skiprows=1)
    if name == "magnetic_robot_1":
        other = np.loadtxt(data / "logs" / "magnetic_robot_2.csv", delimiter=",", skiprows=1)
        return (other, rows) if fold % 2 else (rows, other)
    held = np.arange(len(rows)) * 24 // len(rows) % 4 == fold
    return rows[~held], rows[held]


def score(truth: Floats, mean: Floats, variance: Floats) -> tuple[float, float]:
    """RMSE over the truth's spread, and the share of it inside the 95% intervals."""
    squares = (mean - truth) ** 2
    return np.sqrt(squares.mean()) / truth.std(), np.mean(squares <= 1.96**2 * variance)


def ours(train: Floats, test: Floats, *, times: bool = False) -> tuple[float, float]:
    """The score of a default model that is fed 50 rows at a time."""
    points = np.vstack([train, test])[:, 1:3]
    model = FieldModel(np.column_stack([points.min(axis=0), points.max(axis=0)]))
    for rows in np.split(train, range(50, len(train), 50)):
        model.update(rows[:, 1:3], rows[:, 3], rows[:, 0] if times else None)
    return score(test[:, 3], *model.predict(test[:, 1:3]))


def exact(train: Floats, test: Floats) -> tuple[float, float]:
    return score(test[:, 3], *ExactGP.fit(train[:, 1:3], train[:, 3]).predict(test[:, 1:3]))


def spline(train: Floats, test: Floats) -> tuple[float, float]:
    size = np.sqrt(np.ptp(train[:, 1:3], axis=0).prod()) / CELLS
    cells = np.unique(train[:, 1:3] // size, axis=0, return_inverse=True)[1].ravel()
    means = np.column_stack([np.bincount(cells, part) / np.bincount(cells) for part in train.T])
    mean = RBFInterpolator(means[:, 1:3], means[:, 3], kernel="linear")(test[:, 1:3])
    return score(test[:, 3], mean, np.zeros(len(mean)))


def pooled(scores: list[tuple[float, float]]) -> tuple[float, float]:
    errors, held = np.transpose(scores)
    return float(np.sqrt(np.mean(errors**2))), float(held.mean())


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| Log | Error | Over the GP's | Over the spline's | Held | With times: error, held |")
    print("|---|---|---|---|---|---|")
    rows = []
    for name in LOGS:
        folds = [split(DATA, name, fold) for fold in FOLDS]
        (error, held), gp, rbf = (pooled([m(*f) for f in folds]) for m in (ours, exact, spline))
        timed, timed_held = pooled([ours(*fold, times=True) for fold in folds])
        rows.append((name, error, error / gp[0], error / rbf[0], held, timed, timed_held))
    rows.append(("Geometric mean", *np.exp(np.log([row[1:] for row in rows]).mean(axis=0))))
    for row in rows:
        print("| {} | {:.2f} | {:.2f} | {:.2f} | {:.0%} | {:.2f}, {:.0%} |".format(*row))


if __name__ == "__main__":
    main()
