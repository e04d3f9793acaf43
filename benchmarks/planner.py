"""The planner beside the lawnmower and the greedy rules, as Markdown tables."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import gmean

from benchmarks import missions
from benchmarks.fields import UNEVEN, fields
from benchmarks.missions import LARGE, MAPS, Outcome, Trial
from ssp_explorer.arrays import Floats
from ssp_explorer.sim.baselines import BASELINES

FULL, HALF = 16, 8  # sides
MAP_FIELDS = ("jacksboro", "volcano", "rough_patch")  # stretched over each map


class Study:
    """Runs trials on a pool of processes, each of them once."""

    def __init__(self, pool: Executor, options: argparse.Namespace) -> None:
        self.options, self._pool = options, pool
        self.fields: list[str] = options.fields or list(fields(0))
        self._outcomes: dict[Trial, Outcome] = {}

    def trials(
        self, policy: str, budget: float, names: Sequence[str] = (), **more: Any
    ) -> list[Trial]:
        """One for each field and seed."""
        return [
            Trial(policy, budget, name, seed, **more)
            for name in names or self.fields
            for seed in self.options.seeds
        ]

    def outcomes(self, trials: list[Trial]) -> list[Outcome]:
        new = [trial for trial in trials if trial not in self._outcomes]
        self._outcomes.update(zip(new, self._pool.map(missions.run, new)))
        return [self._outcomes[trial] for trial in trials]

    def scores(self, score: Callable[..., float], trials: list[Trial], *more: Any) -> Floats:
        """`score(trial, route, *more)` as (fields, seeds). `more` is broadcast to that shape."""
        shape = len(trials) // len(self.options.seeds), len(self.options.seeds)
        driven = [outcome.route for outcome in self.outcomes(trials)]
        columns = (np.broadcast_to(values, shape).ravel() for values in more)
        return np.reshape(list(self._pool.map(score, trials, driven, *columns)), shape)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = (f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *rows))
    print(f"{title}\n", *lines, "", sep="\n", flush=True)


def mapping(study: Study) -> None:
    """Errors against the lawnmower's, and how honest the explorer's intervals are."""
    errors: dict[str, tuple[Floats, Floats]] = {}
    held: dict[str, Floats] = {}
    for budget in study.options.budgets:
        ours = study.trials("map", budget)
        for sides in (HALF, FULL) if budget == FULL else (budget,):
            errors[f"{sides:g}" if sides == budget else f"{sides} of {FULL}"] = (
                study.scores(missions.error, ours, sides),
                study.scores(missions.error, study.trials("lawnmower", sides)),
            )
        shares = [outcome.held for outcome in study.outcomes(ours)]
        held[f"{budget:g}"] = np.reshape(shares, (len(study.fields), -1))

    groups = {name: [row] for row, name in enumerate(study.fields)}
    groups["**All**"] = list(range(len(study.fields)))
    if uneven := [row for row, name in enumerate(study.fields) if name in UNEVEN]:
        groups["**Uneven**"] = uneven

    def versus(ours: Floats, theirs: Floats) -> str:
        first, second = gmean(ours, axis=None), gmean(theirs, axis=None)
        return f"{first / second:.3f} ({first:.3f} / {second:.3f})"

    print_table(
        "Error of `map` over that of the lawnmower sized for the distance, in geometric mean:",
        ["Sides driven", *errors],
        (
            [name, *(versus(ours[rows], theirs[rows]) for ours, theirs in errors.values())]
            for name, rows in groups.items()
        ),
    )
    print_table(
        "Share of the true field within the explorer's own 95% intervals, at the end:",
        ["Budget", *held],
        (
            [name, *(f"{shares[rows].mean():.1%}" for shares in held.values())]
            for name, rows in groups.items()
        ),
    )


def greedy(study: Study) -> None:
    """Every baseline beside `map`, on open ground."""
    errors = {
        policy: gmean(study.scores(missions.error, study.trials(policy, FULL)), axis=1)
        for policy in ("map", *BASELINES)
    }
    columns = np.column_stack(list(errors.values()))
    print_table(
        f"Error after {FULL} sides, in geometric mean:",
        ["Field", *errors],
        (
            [name, *(f"{error:.3f}" for error in row)]
            for name, row in zip([*study.fields, "**All**"], [*columns, gmean(columns)])
        ),
    )


def obstacles(study: Study) -> None:
    """The distance that `map` needs to match the largest-variance rule, on real maps."""
    rows, names = [], study.options.fields or MAP_FIELDS
    for map_name in study.options.maps:
        ours = study.trials("map", FULL, names, map=map_name)
        theirs = [replace(trial, policy="largest variance") for trial in ours]
        target, final = (study.scores(missions.error, trials) for trials in (theirs, ours))
        shares = study.scores(missions.sides_to_reach, ours, target) / FULL
        outcomes = study.outcomes(ours)
        bad = sum(map(missions.bad_goals, ours, outcomes))
        rows.append(
            [
                map_name,
                f"{gmean(final, axis=None):.3f} / {gmean(target, axis=None):.3f}",
                f"{gmean(shares, axis=None):.2f}",
                ", ".join(f"{name} {share:.2f}" for name, share in zip(names, gmean(shares, 1))),
                f"{bad} of {sum(len(outcome.goals) for outcome in outcomes)}",
                f"{np.mean([outcome.held for outcome in outcomes]):.1%}",
            ]
        )
    print_table(
        f"`map` beside the largest-variance rule over {FULL} sides, in geometric mean:",
        [
            "Map",
            "Final error: ours / theirs",
            "Share of the distance to reach theirs",
            "By field",
            "Goals blocked or unreachable",
            "Held by the intervals",
        ],
        rows,
    )


def seeking(study: Study) -> None:
    """How near each route comes to the field's peak."""
    ours, theirs = (
        study.scores(missions.gap, study.trials(policy, HALF)).mean(axis=1)
        for policy in ("seek", "lawnmower")
    )
    columns = np.column_stack([ours, theirs, ours / np.maximum(theirs, 1e-9)])
    print_table(
        f"The peak less the best value passed in {HALF} sides, in the field's standard deviations:",
        ["Field", "`seek`", "Lawnmower", "Ratio"],
        (
            [name, *(f"{value:.3f}" for value in row)]
            for name, row in zip([*study.fields, "**Median**"], [*columns, np.median(columns, 0)])
        ),
    )


def timing(study: Study) -> None:
    """The CPU time of choosing a goal. Refits happen in `observe`, and are not counted."""
    one = study.options.fields or MAP_FIELDS[:1]
    cases = {
        "`map`, open ground": study.trials("map", FULL),
        "`seek`, open ground": study.trials("seek", HALF),
        **{
            f"`map`, {name}": study.trials("map", FULL, one, map=name)
            for name in study.options.maps
        },
        f"`map`, {LARGE} costmap": study.trials("map", FULL, one, map=LARGE),
        f"`seek`, {LARGE} costmap": study.trials("seek", HALF, one, map=LARGE),
        f"`map`, {LARGE} costmap changed before each decision": study.trials(
            "map", FULL, one, map=LARGE, resend=True
        ),
    }
    rows = []
    for name, trials in cases.items():
        seconds = np.concatenate([outcome.seconds for outcome in study.outcomes(trials)])
        times = (f"{1e3 * value:.1f}" for value in np.quantile(seconds, [0.5, 0.95, 1]))
        rows.append([name, f"{len(seconds) / len(trials):.0f}", *times])
    print_table(
        "Milliseconds of CPU time for a decision, apart from refits:",
        ["Mission", "Decisions a run", "Median", "95th percentile", "Worst"],
        rows,
    )


TABLES = {
    "map": mapping,
    "greedy": greedy,
    "obstacles": obstacles,
    "seek": seeking,
    "timing": timing,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)} (default: all)")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--fields", nargs="+", choices=list(fields(0)), metavar="NAME")
    parser.add_argument("--maps", nargs="+", choices=list(MAPS), default=list(MAPS))
    parser.add_argument(
        "--budgets", nargs="+", type=float, default=[4, FULL, 32], help="of `map`, in sides"
    )
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"expected tables among {list(TABLES)}, got {sorted(unknown)}")
    with ProcessPoolExecutor(options.jobs) as pool:
        study = Study(pool, options)
        for name in options.tables or TABLES:
            TABLES[name](study)


if __name__ == "__main__":
    main()
