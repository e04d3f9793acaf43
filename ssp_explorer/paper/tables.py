"""Results as Markdown tables."""

from collections.abc import Sequence

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.paper.kruschke import Estimate, compare
from ssp_explorer.paper.trials import Method, Results


def regret_table(results: Results, *, continuum: bool = False) -> str:
    """Both regrets and the time at the last sample: means over trials, with standard errors.

    With `continuum`, regret counts from the function's maximum and not from the best candidate.
    """
    rows = []
    for function, traces in results.items():
        gap = function.maximum - function(function.candidates()).max() if continuum else 0.0
        for method, trace in traces.items():
            regrets = trace.average_regret[:, -1] + gap, trace.best_regret[:, -1] + gap
            seconds = f"{trace.seconds[:, -1].mean():.2f}"
            rows.append([function.name, method.name, *map(_mean_and_error, regrets), seconds])
    return _table(["Function", "Method", "Average regret", "Best sample's regret", "Seconds"], rows)


def comparison_table(results: Results, baseline: Method, method: Method) -> str:
    """The paper's Table II: the baseline's average regret less the method's, halfway and last."""
    rows = []
    for function, traces in results.items():
        first, second = traces[baseline].average_regret, traces[method].average_regret
        for t in (first.shape[1] // 2, first.shape[1]):
            comparison = compare(first[:, t - 1], second[:, t - 1])
            rows.append([function.name, str(t), *map(_interval, comparison)])
    header = ["Function", "t", "Difference of means", "Difference of deviations", "Effect size"]
    return _table(header, rows)


def standard_error(values: Floats) -> Floats:
    """Of the mean over trials, which are the first axis."""
    return np.asarray(values.std(axis=0, ddof=1) / np.sqrt(len(values)))


def _mean_and_error(values: Floats) -> str:
    return f"{values.mean():.3g} ± {float(standard_error(values).round(12)):.2g}"


def _interval(estimate: Estimate) -> str:
    return "{:.3g} [{:.3g}, {:.3g}]".format(*estimate)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
