import numpy as np
import pytest
from surveys import SQUARE, along, bump, hills, lanes, noisy, rms, scatter

from ssp_explorer import FieldModel
from ssp_explorer.arrays import Grid
from ssp_explorer.model import intake
from ssp_explorer.model.cells import COUNT, POSITION, VALUE, CellTable, summaries_of

PIXELS = Grid(*[np.arange(100) + 0.5] * 2).points


def ripples(points, seed=0):
    """Hills, with detail a few metres across that is ten times stronger in the east."""
    random = np.random.default_rng(seed)
    waves = random.normal(size=(2, 150)) * random.uniform(0.1, 0.7, 150)
    detail = np.cos(points @ waves + random.uniform(0, 7, 150)).sum(axis=1) / 20
    return hills(points) + detail * (0.55 + 0.45 * np.tanh((points[:, 0] - 50) / 3))


@pytest.fixture(scope="module")
def raster():
    """A model of 70% of the pixels, less a wide gap, and which pixels it has not seen."""
    hidden = np.random.default_rng(0).random(len(PIXELS)) < 0.3
    hidden |= (np.abs(PIXELS - (25, 50)) < 14).all(axis=1)
    model = FieldModel(SQUARE)
    model.update(PIXELS[~hidden], noisy(ripples(PIXELS[~hidden]), 0.003))
    return model, hidden


def test_tiles_resolve_what_one_model_cannot(raster):
    model, hidden = raster
    asked = PIXELS[hidden & (PIXELS[:, 0] > 55)]
    coarse = model._current().surface.mean(asked - model._intake.anchor)
    assert model.tiled
    assert rms(model.predict(asked)[0] - ripples(asked)) < rms(coarse - ripples(asked)) / 4


def test_uncertainty_follows_the_roughness_and_stays_honest(raster):
    model, hidden = raster
    deviations = []
    for half in (PIXELS[:, 1] < 30) & (PIXELS[:, 0] < 40), PIXELS[:, 0] > 60:
        asked = PIXELS[hidden & half]
        mean, variance = model.predict(asked, noise=False)
        assert 0.88 < np.mean((mean - ripples(asked)) ** 2 < 3.84 * variance) < 0.995
        deviations.append(np.sqrt(np.median(variance)))
    assert deviations[1] > 3 * deviations[0]
    assert np.divide(*model.roughness([(80, 50), (20, 15)])) > 4


def test_a_wide_gap_is_filled_from_the_coarser_level(raster):
    asked = PIXELS[(np.abs(PIXELS - (25, 50)) < 8).all(axis=1)]
    assert rms(raster[0].predict(asked)[0] - ripples(asked)) < 0.5 * rms(
        ripples(asked) - ripples(PIXELS).mean()
    )


def test_maps_have_no_seams(raster):
    """Halving the step halves the largest change between neighbours, which a jump would not."""
    for field in range(2):
        changes = [
            np.abs(np.diff(raster[0].predict(along([(5, 31), (95, 62)], step))[field])).max()
            for step in (0.01, 0.005)
        ]
        assert changes[1] < 0.6 * changes[0]


def test_tiles_agree_with_a_dense_gp():
    points, asked = lanes(8, step=0.4), scatter(300)
    model = FieldModel(SQUARE)
    model.update(points, noisy(ripples(points), 0.003))
    assert model.tiled
    kernel, cells = model.hyperparameters, model._intake.store.level(0).summaries
    seen = cells[:, POSITION] + model._intake.anchor
    dense = kernel.covariance(kernel.distance(seen[:, None] - seen))
    dense += np.diag(kernel.cell_noise(cells[:, COUNT]) + kernel.drift**2)
    shared = kernel.covariance(kernel.distance(asked[:, None] - seen))
    exact = kernel.mean + shared @ np.linalg.solve(dense, cells[:, VALUE] - kernel.mean)
    assert rms(model.predict(asked)[0] - ripples(asked)) < 1.1 * rms(exact - ripples(asked))
    assert rms(model.predict(points)[0] - ripples(points)) < 0.01


def test_a_watched_grid_keeps_up_with_new_readings():
    points, xs = lanes(8), np.linspace(0, 100, 60)
    model = FieldModel(SQUARE)
    model.update(points, noisy(ripples(points), 0.003))
    before, posterior = model.predict_grid(xs, xs), model._current()
    for run in np.array_split(along([(60, 5), (90, 95)]), 12):
        model.update(run, ripples(run))
        watched = np.reshape(model.predict_grid(xs, xs), (2, -1))
    assert model._current() is posterior
    fresh = np.array(model.predict(Grid(xs, xs).points[::-1][1:], noise=False))[:, ::-1]
    assert rms(watched[0, :-1] - fresh[0]) < 0.2 * rms(before[0].ravel()[:-1] - fresh[0])
    assert rms(np.log(watched[1, :-1] / fresh[1])) < 0.15


def test_a_kilometre_site_keeps_its_detail_and_its_doubt():
    points = along([(100, 100), (900, 300), (200, 700)], 0.5)
    model = FieldModel([(0, 2000), (0, 2000)], resolution=2)
    model.update(points, noisy(ripples(points / 3), 0.01))
    assert rms(model.predict(points)[0] - ripples(points / 3)) < 0.03
    variance = model.predict([(1900, 1900), (1500, 100), (500, 200)], noise=False)[1]
    assert variance[:2].min() > 0.7 * ripples(points / 3).var()
    assert variance[2] < 0.01 * variance[0]


def test_a_peak_narrower_than_any_feature_survives():
    points, model = lanes(10, step=0.2), FieldModel(SQUARE)
    model.update(points, noisy(hills(points) + 5 * bump(points, (40, 45), 0.7)))
    assert model.predict([(40, 45)])[0] - hills(np.array([(40, 45)])) > 4


def test_a_small_site_gets_one_model():
    points, model = lanes(20), FieldModel(SQUARE, resolution=3)
    model.update(points, noisy(ripples(points)))
    assert not model.tiled


def test_samples_have_the_predicted_spread_and_the_joint_covariance(raster):
    model, asked = raster[0], np.array([(25, 50), (26, 51), (80, 20.2), (14, 40)])
    draws = np.array([model.sample(asked, seed=seed) for seed in range(150)])
    mean, variance = model.predict(asked, noise=False)
    assert (np.abs(draws.mean(axis=0) - mean) < 0.3 * np.sqrt(variance)).all()
    joint = model._current().joint_covariance(asked - model._intake.anchor)
    scale = np.sqrt(np.outer(variance, variance))
    np.testing.assert_allclose(np.cov(draws.T) / scale, joint / scale, atol=0.3)
    grid = Grid(np.array([25.0, 26.0]), np.array([50.0, 51.0])).points
    np.testing.assert_allclose(model.sample(grid, seed=3)[[0, 3]], draws[3, :2], rtol=1e-6)
    across, seen = along([(15, 40), (35, 60)], 1), along([(15, 5), (35, 25)], 1)
    assert model.information(across) > 1.5 * model.information(seen) > 0


def test_the_area_can_grow():
    points, model = lanes(8), FieldModel([(0, 40), (0, 40)])
    model.update(points, noisy(hills(points)))
    model.predict([(5, 5)])
    model.set_bounds(SQUARE)
    assert rms(model.predict(scatter(200))[0] - hills(scatter(200))) < 0.06


def test_past_the_cap_new_ground_is_refused_and_nothing_is_lost(monkeypatch):
    monkeypatch.setattr(intake, "MOST_CELLS", 1000)
    points, model = lanes(8), FieldModel(SQUARE)
    model.update(points[:900], hills(points[:900]))
    with pytest.raises(ValueError, match="past 1,000 cells .* coarser resolution"):
        model.update(points[900:], hills(points[900:]))
    model.update(points[:900], hills(points[:900]))
    assert model.readings == 1800
    assert rms(model.predict(points[:900])[0] - hills(points[:900])) < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_a_window_holds_exactly_the_cells_inside_it(seed):
    points, table = scatter(300, seed) - 50, CellTable(4.0)
    table.add(summaries_of(points, *np.ones((3, 300))))
    index = table.summaries[:, POSITION] // 4
    wanted = np.flatnonzero(((index >= (-3, -7)) & (index < (6, 2))).all(axis=1))
    assert sorted(table.window(-3, -7, 9, most=100)) == wanted.tolist()
    assert table.window(-3, -7, 9, most=len(wanted) - 1) is None
