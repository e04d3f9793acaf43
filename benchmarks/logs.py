"""Accuracy and honesty on real robot logs, beside an exact GP on the raw readings."""

import argparse
from pathlib import Path

import numpy as np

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


def ours(train: Floats, test: Floats) -> tuple[float, float]:
    """The score of a default model that is fed 50 rows at a time."""
    points = np.vstack([train, test])[:, 1:3]
    model = FieldModel(np.column_stack([points.min(axis=0), points.max(axis=0)]))
    for rows in np.split(train, range(50, len(train), 50)):
        model.update(rows[:, 1:3], rows[:, 3], rows[:, 0])
    return score(test[:, 3], *model.predict(test[:, 1:3]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fold", type=int, choices=range(4), default=2, help="runs to hold out")
    fold = parser.parse_args().fold
    print("| Log | Exact GP: error / held | Ours: error / held | Ratio |\n|---|---|---|---|")
    results = []
    for name in LOGS:
        train, test = split(DATA, name, fold)
        theirs = score(test[:, 3], *ExactGP.fit(train[:, 1:3], train[:, 3]).predict(test[:, 1:3]))
        error, held = ours(train, test)
        results.append((np.log(error / theirs[0]), held))
        print(
            f"| {name} | {theirs[0]:.2f} / {theirs[1]:.0%} | {error:.2f} / {held:.0%} "
            f"| {error / theirs[0]:.2f} |"
        )
    ratio, held = np.mean(results, axis=0)
    print(f"| Mean (geometric for the ratio) | | {held:.0%} | {np.exp(ratio):.2f} |")


if __name__ == "__main__":
    main()
