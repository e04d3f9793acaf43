import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread
from rooms import save_rooms

from ssp_explorer.cli import main


def run_command(*arguments, cwd):
    command = [sys.executable, "-m", "ssp_explorer.cli", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_simulate_shows_progress_a_summary_and_a_picture(tmp_path):
    result = run_command("simulate", "--budget", "60", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "/60 m" in result.stderr
    assert "Warning" not in result.stderr
    assert "jacksboro" in result.stdout
    assert "Map error" in result.stdout
    assert imread(tmp_path / "out" / "simulation.png").std() > 0.1


def test_compare_runs_the_baselines_on_a_map(tmp_path, capsys):
    options = ["--map", str(save_rooms(tmp_path)), "--keep-out", "1,3,2,4", "--budget", "8"]
    assert main(["simulate", *options, "--compare", "--out", str(tmp_path)]) == 0
    table = capsys.readouterr().out.partition("Compared:")[2]
    for name in ("explorer", "lawnmower", "largest variance", "entropy less distance"):
        assert name in table
    assert "nan" not in table
    assert imread(tmp_path / "simulation.png").std() > 0.1


def test_compare_scores_a_threshold_against_seconds(tmp_path, capsys):
    options = ["--objective", "threshold", "--turn-rate", "2", "--time-limit", "15", "--compare"]
    assert main(["simulate", *options, "--out", str(tmp_path)]) == 0
    summary, _, table = capsys.readouterr().out.partition("Compared:")
    assert "is truly above 757" in summary
    assert "misjudged area" in table and table.count(" s\n") == 4


def test_a_time_limit_ends_the_mission(tmp_path, capsys):
    options = ["--speed", "2", "--budget", "500", "--time-limit", "20", "--out", str(tmp_path)]
    assert main(["simulate", *options]) == 0
    assert "the time is up" in capsys.readouterr().out


def test_a_constant_field_is_mapped_exactly(tmp_path, capsys):
    field = tmp_path / "flat.npz"
    np.savez(field, values=np.full((5, 5), 7.0), cell_size=2)
    assert main(["simulate", "--field", str(field), "--budget", "20", "--out", str(tmp_path)]) == 0
    assert "0.00 at the end" in capsys.readouterr().out


def test_a_real_field_with_gaps_runs(shared_data, tmp_path, capsys):
    field = shared_data / "fields" / "gas_plume.npz"
    assert main(["simulate", "--field", str(field), "--budget", "10", "--out", str(tmp_path)]) == 0
    assert "nan" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--field", "absent.npz"], "'absent.npz' as a field: No such file"),
        (["--map", "absent.yaml"], "'absent.yaml' as a map: No such file"),
        (["--speed", "fast"], "--speed: expected a number"),
        (["--budget", "-3"], "--budget: expected a number, at least 0"),
        (["--objective", "wander"], "--objective: expected one of"),
        (["--start", "500,0"], "--start: expected a point on the field"),
        (["--area", "0,0,500,500"], "--area: expected an area on the field"),
        (["--out", "taken"], "cannot make the folder 'taken'"),
    ],
)
def test_bad_input_ends_with_a_line_that_names_it(tmp_path, arguments, cause):
    (tmp_path / "taken").touch()
    result = run_command("simulate", *arguments, cwd=tmp_path)
    assert result.returncode != 0
    assert cause in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_command_starts_without_ros_or_matplotlib():
    code = "import sys, ssp_explorer.cli.simulate; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ssp_explorer.cli.simulate" in modules
    assert not {"rclpy", "matplotlib"} & set(modules)
