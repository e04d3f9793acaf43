import numpy as np
import pytest

from ssp_explorer.cli import main


@pytest.fixture
def fit(tmp_path, capsys):
    """Runs the command on a table or a path, and returns its grid's points, mean and output."""

    def run(source, *options, header="x,y,value", status=0):
        if isinstance(source, np.ndarray):
            np.savetxt(tmp_path / "log.csv", source, delimiter=",", header=header, comments="")
            source = tmp_path / "log.csv"
        words = ["fit", source, "--out", tmp_path / "out", "--grid-size", 50, *options]
        assert main(list(map(str, words))) == status, capsys.readouterr().err
        if status:
            return capsys.readouterr().err
        with np.load(tmp_path / "out/map.npz") as saved:
            cells = np.indices(saved["mean"].shape)[::-1].reshape(2, -1).T + 0.5
            points = saved["origin"] + saved["resolution"] * cells
            return points, saved["mean"].ravel(), capsys.readouterr().out

    return run
