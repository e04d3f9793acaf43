"""The search's speed against GP-MI, on GPy and on an incremental exact GP; and time per step.

Needs the `benchmark` extra. Run it with one BLAS thread, since it reports processor time.
"""

import argparse
from dataclasses import replace

import numpy as np
from GPy.models import GPRegression

from ssp_explorer.arrays import Floats
from ssp_explorer.paper.functions import HIMMELBLAU, TABLE_I
from ssp_explorer.paper.trials import GP_MI, OURS, Method, run_trial

LONG = 10_000
EDGES = (0, 250, 1000, 2500, 5000, 7500, LONG)


class GPySurrogate:
    """GP-MI's model as the paper ran it: GPy's defaults, optimised on the first samples only."""

    def __init__(self, candidates: Floats, seed: int) -> None:
        self.candidates, self.model = candidates, None

    def update(self, points: Floats, values: Floats) -> None:
        if self.model is None:
            self.model = GPRegression(points, values[:, None])
            self.model.optimize()
        else:
            model = self.model
            model.set_XY(np.vstack([model.X, points]), np.vstack([model.Y, values[:, None]]))

    def predict(self) -> tuple[Floats, Floats]:
        mean, variance = self.model.predict(self.candidates)
        return mean[:, 0], variance[:, 0]


def whole_trials(seeds: range) -> None:
    """GPy runs the first seed only, which also checks that our exact GP stands in for it."""
    for function in TABLE_I:
        gpy = run_trial(function, Method("GPy", GPySurrogate), seeds[0])
        pairs = [[run_trial(function, method, seed) for method in (GP_MI, OURS)] for seed in seeds]
        exact, ours = np.mean([[trace.seconds[-1] for trace in pair] for pair in pairs], axis=0)
        slow, twin = gpy.seconds[-1], pairs[0][0]
        print(
            f"{function.name}: ours {ours:.3f} s; GPy {slow:.1f} s ({slow / ours:.0f}x); "
            f"incremental GP {exact:.3f} s ({exact / ours:.1f}x)\n"
            f"  the two GPs agree on {np.sum(gpy.regret == twin.regret)} of {len(gpy.regret)} "
            f"samples; average regret {gpy.regret.mean():.4g} and {twin.regret.mean():.4g}",
            flush=True,
        )


def long_runs(seed: int) -> None:
    print(f"Mean ms a step on {HIMMELBLAU.name}, refits included, up to samples {EDGES[1:]}:")
    for noise in (0.0, 0.1):
        seconds = np.append(
            0, run_trial(HIMMELBLAU, replace(OURS, noise=noise), seed, LONG).seconds
        )
        steps = 1000 * np.diff(seconds[list(EDGES)]) / np.diff(EDGES)
        print(f"  noise {noise:.0%}: {', '.join(f'{step:.3f}' for step in steps)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=5, help="of each fast method (default: 5)")
    whole_trials(range(1000, 1000 + max(parser.parse_args().trials, 1)))
    long_runs(1000)
