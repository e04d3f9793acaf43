import numpy as np
import pytest

from ssp_explorer.planning import Area
from ssp_explorer.settings import SettingError, Settings
from ssp_explorer.sim import Field, Record, SimSettings, Simulator, World, run_mission
from ssp_explorer.sim.offline import fit_to_world


@pytest.fixture
def hill(tmp_path):
    """20 x 10 m, with a hill at (15, 3) and a block of cells without values."""
    y, x = (np.indices((40, 80)) + 0.5) / 4
    values = np.exp(-((x - 15) ** 2 + (y - 3) ** 2) / 8)
    values[25:35, 10:25] = np.nan
    np.savez(tmp_path / "hill.npz", values=values, cell_size=0.25)
    return SimSettings(field=str(tmp_path / "hill.npz"))


def test_a_mission_spends_its_budget_and_maps_the_hill(hill):
    shown = []
    record = run_mission(
        Simulator(hill), Settings(budget=120), lambda r: shown.append(r.errors[-1])
    )
    driven = np.linalg.norm(np.diff(record.route, axis=0), axis=1).sum()
    assert driven == pytest.approx(record.distances[-1])
    assert 110 < driven <= 120.001
    assert shown == record.errors
    assert record.errors[-1] < 0.2 < record.errors[0]
    row, column = np.unravel_index(np.nanargmax(record.mean), record.mean.shape)
    assert (record.grid.xs[column], record.grid.ys[row]) == pytest.approx((15, 3), abs=0.5)


@pytest.mark.slow
def test_seeking_reports_the_best_place(hill):
    record = run_mission(Simulator(hill), Settings(objective="seek", budget=80))
    assert record.best.point == pytest.approx((15, 3), abs=1)
    assert "at the highest" in record.summary()


@pytest.mark.slow
def test_a_seed_repeats_its_mission(hill):
    first, again = (run_mission(Simulator(hill), Settings(budget=30)) for _ in range(2))
    np.testing.assert_allclose(first.route, again.route)


@pytest.mark.slow
def test_goals_and_scores_keep_to_a_polygon(hill):
    triangle = (8, 0, 20, 0, 20, 10)
    record = run_mission(Simulator(hill), Settings(area=triangle, budget=50))
    assert Area.from_flat(triangle).contains(np.array(record.route[1:])).all()
    assert np.isfinite(record.truth).mean() == pytest.approx(0.5, abs=0.02)


def test_the_default_mission_is_sixteen_sides_of_the_whole_field():
    settings = fit_to_world(Settings(), World(Field(np.eye(4), 2.0)))
    assert (settings.area, settings.budget) == ((0, 0, 8, 8), 128)


def test_an_area_off_the_field_is_refused():
    with pytest.raises(SettingError, match="'area': expected an area on the field"):
        fit_to_world(Settings(area=(0, 0, 9, 8)), World(Field(np.eye(4), 2.0)))


def test_error_is_rmse_over_spread_and_gaps_are_not_scored():
    field = Field([[0, 4, np.nan], [4, 0, np.nan]], 1.0)
    record = Record(World(field), Settings(grid_size=3))
    record.add_map(0.0, np.full((2, 3), 2.0), np.ones((2, 3)))
    record.add_map(5.0, np.array([[2.0, 4, 99], [4, 0, 99]]), np.ones((2, 3)))
    assert record.errors == pytest.approx([1.0, 0.5])
    assert "hold 75%" in record.summary()


@pytest.mark.parametrize(
    ("settings", "score"),
    [
        ({"objective": "threshold", "threshold": 3}, 2 * 0.5**2),
        ({"objective": "seek"}, 2 / np.sqrt(5)),
        ({"objective": "seek", "minimize": True}, 4 / np.sqrt(5)),
    ],
)
def test_each_objective_has_its_own_score(settings, score):
    record = Record(World(Field([[0, 2], [4, 6]], 0.5)), Settings(grid_size=2, **settings))
    mean = [[1, 2], [0, 6]] if "minimize" in settings else [[0, 2], [5, 1]]
    mean = [[4, 2], [5, 1]] if "threshold" in settings else mean
    record.add_map(0.0, np.array(mean, float), np.ones((2, 2)))
    assert record.scores == pytest.approx([score])


def test_an_area_without_values_is_refused():
    field = Field([[1, np.nan], [1, np.nan]], 1.0)
    with pytest.raises(ValueError, match="no values inside the area"):
        Record(World(field), Settings(area=(1, 0, 2, 2), grid_size=2))
