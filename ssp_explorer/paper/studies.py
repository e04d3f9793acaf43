"""What `ssp-explorer paper` can measure. Each study runs its trials and returns Markdown."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ssp_explorer.paper.figure import save_figure
from ssp_explorer.paper.functions import HELD_OUT, TABLE_I, Function
from ssp_explorer.paper.tables import comparison_table, regret_table
from ssp_explorer.paper.trials import GP_MI, OURS, SSP_MI, Method, Results

Runner = Callable[[Sequence[Function], Sequence[Method]], Results]
NOISE_SHARES = (0.01, 0.1)


def reproduction(run: Runner, folder: Path) -> str:
    """Figure 1 and Table II, with our default model beside the paper's two."""
    results = run(TABLE_I, (GP_MI, SSP_MI, OURS))
    save_figure(results, folder / "figure1.png")
    sections = [f"## Regret\n\n{regret_table(results)}"]
    for method in (SSP_MI, OURS):
        table = comparison_table(results, GP_MI, method)
        sections.append(f"## Table II: GP-MI less {method.name}, with 95% HDIs\n\n{table}")
    return "\n\n".join(sections)


def held_out(run: Runner, folder: Path) -> str:
    """Ours against GP-MI, on multimodal functions that no default was tuned on."""
    results = run(HELD_OUT, (GP_MI, OURS))
    save_figure(results, folder / "held-out.png")
    return f"## Held-out functions\n\n{regret_table(results)}"


def open_questions(run: Runner, folder: Path) -> str:
    """What the paper leaves for later: other encoders, noise, and the continuum."""
    encoders = [Method(name, encoder=name) for name in ("lattice", "hexagonal", "random")]
    noisy = [
        replace(method, name=f"{method.name}, {share:.0%} noise", noise=share)
        for share in NOISE_SHARES
        for method in (GP_MI, SSP_MI, OURS)
    ]
    domains = [Method("grid"), Method("continuum", continuous=True)]
    return "\n\n".join(
        [
            "## Encoders",
            regret_table(run(TABLE_I, encoders)),
            "## Noise, as a share of the function's deviation",
            regret_table(run(TABLE_I, noisy)),
            "## The continuum, with regret from the true maximum",
            regret_table(run(TABLE_I, domains), continuum=True),
        ]
    )


STUDIES = {"paper": reproduction, "held-out": held_out, "questions": open_questions}
