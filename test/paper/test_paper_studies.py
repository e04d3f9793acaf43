import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from ssp_explorer.cli import main
from ssp_explorer.paper.functions import BRANIN_HOO, HIMMELBLAU
from ssp_explorer.paper.studies import STUDIES
from ssp_explorer.paper.tables import comparison_table, regret_table
from ssp_explorer.paper.trials import GP_MI, OURS, SSP_MI, Trace, run_trial, run_trials


def test_both_regrets_follow_their_definitions():
    trace = Trace(np.array([4.0, 2, 6, 0]), np.zeros(4))
    assert trace.average_regret.tolist() == [4, 3, 4, 3]
    assert trace.best_regret.tolist() == [4, 2, 2, 0]


def test_parallel_trials_are_the_serial_ones():
    results = run_trials([HIMMELBLAU, BRANIN_HOO], [SSP_MI, GP_MI], [5, 6], budget=4, jobs=1)
    for function, traces in results.items():
        for method, trace in traces.items():
            serial = [run_trial(function, method, seed, 4).regret for seed in (5, 6)]
            np.testing.assert_allclose(trace.regret, serial)


def test_noise_misleads_the_search_but_stays_out_of_the_regret():
    clean, noisy = (run_trial(BRANIN_HOO, replace(GP_MI, noise=n), 1, 8).regret for n in (0, 3))
    truth = BRANIN_HOO(BRANIN_HOO.candidates())
    assert not np.array_equal(clean, noisy)
    assert np.abs(noisy[:, None] - (truth.max() - truth)).min(axis=1).max() < 1e-9


def test_the_tables_report_the_last_sample_and_favour_the_lower_regret():
    regret = np.array([[3.0, 1], [5, 3], [4, 2]])
    results = {BRANIN_HOO: {GP_MI: Trace(regret + 50, regret), OURS: Trace(regret, regret)}}
    cells = [cell.strip() for cell in regret_table(results).splitlines()[-1].split("|")[1:-1]]
    assert cells == ["Branin-Hoo", "Ours", "3 ± 0.58", "2 ± 0.58", "2.00"]
    last = comparison_table(results, GP_MI, OURS).splitlines()[-1].split("|")
    assert float(last[3].split()[0]) == pytest.approx(50, abs=1)


@pytest.mark.parametrize(
    ("study", "words"),
    [("held-out", ["Drop-wave", "Langermann"]), ("questions", ["hexagonal", "10% noise"])],
)
def test_the_other_studies_tabulate_their_trials(study, words, tmp_path):
    def run(functions, methods):
        trace = Trace(np.arange(8.0).reshape(2, 4), np.ones((2, 4)))
        return {function: dict.fromkeys(methods, trace) for function in functions}

    report = STUDIES[study](run, tmp_path)
    assert all(word in report for word in [*words, "3.5 ± 2"])


def test_the_command_writes_figure_1_and_table_ii(tmp_path, capsys):
    options = ["--trials", "2", "--budget", "4", "--jobs", "1", "--out", str(tmp_path)]
    assert main(["paper", *options]) == 0
    printed, progress = capsys.readouterr()
    assert "18/18" in progress
    assert "Table II: GP-MI less SSP-MI" in printed
    assert (tmp_path / "paper.md").read_text(encoding="utf-8") in printed
    assert imread(tmp_path / "figure1.png").std() > 0.05


@pytest.mark.parametrize(
    ("option", "value"), [("--trials", "1"), ("--seed", "-1"), ("--jobs", "0"), ("--budget", "0")]
)
def test_a_bad_option_is_one_line(option, value, capsys):
    assert main(["paper", option, value]) == 1
    assert f"{option} must be an integer of at least" in capsys.readouterr().err


def test_no_subcommand_is_imported_before_it_is_chosen():
    code = "import sys, ssp_explorer.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"ssp_explorer.cli.paper", "ssp_explorer.cli.simulate"} & set(modules)
