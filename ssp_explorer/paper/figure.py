"""The paper's Figure 1, with a column added for the best sample's regret."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import stdtrit

from ssp_explorer.paper.tables import standard_error
from ssp_explorer.paper.trials import Results

COLUMNS = ("Average regret", "Best sample's regret", "Processor time so far (s)")
DECADES = 6  # the most that a regret axis spans, since a regret can reach zero


def save_figure(results: Results, path: Path) -> None:
    """A row for each function: means over trials, in their 95% confidence intervals."""
    figure = Figure(figsize=(12, 2.9 * len(results)), constrained_layout=True)
    grid = figure.add_gridspec(len(results), len(COLUMNS))
    for row, (function, traces) in enumerate(results.items()):
        for column, label in enumerate(COLUMNS):
            axes = figure.add_subplot(grid[row, column])
            means = []
            for method, trace in traces.items():
                curves = (trace.average_regret, trace.best_regret, trace.seconds)[column]
                mean, samples = curves.mean(axis=0), np.arange(1, curves.shape[1] + 1)
                margin = stdtrit(len(curves) - 1, 0.975) * standard_error(curves)
                axes.plot(samples, mean, label=method.name)
                axes.fill_between(samples, mean - margin, mean + margin, alpha=0.2, linewidth=0)
                means.append(mean)
            axes.set(title=function.name, xlabel="Samples", ylabel=label)
            axes.margins(x=0)
            if column < 2 and (top := np.max(means)) > 0:
                axes.set_ylim(max(np.min(means), top / 10**DECADES) / 2, 2 * top)
                axes.set_yscale("log")
    figure.axes[-1].legend()
    figure.savefig(path, dpi=90)
