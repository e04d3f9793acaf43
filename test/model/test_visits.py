from itertools import groupby

import numpy as np
import pytest
from surveys import along, fitted, hills, lanes, noisy, rms, scatter

from ssp_explorer.model import intake, visits
from ssp_explorer.model.visits import COUNT, HIGH, LOW, POSITION, SOURCE, TIME, VALUE, Visits


def readings(points, seed=0, sources=0):
    """Rows of one reading a second, whose values are large and differ little."""
    random = np.random.default_rng(seed)
    values, times = 1e6 + random.normal(0, 1e-3, len(points)), np.arange(len(points), dtype=float)
    rows = visits.of(points, values, times, sources)
    rows[:, visits.HEADING] = random.normal(size=(len(points), 2))
    return rows


def summary(rows):
    rows = np.array(list(rows))
    values = rows[:, VALUE]
    spread = values.var() * len(rows), values.min(), values.max()
    return [len(rows), *rows[:, visits.MEANS].mean(axis=0), *spread, rows[0, SOURCE]]


def runs(rows, size):
    def visit(row):
        return *(row[POSITION] // size), row[SOURCE], row[TIME] // visits.LONGEST

    return [summary(run) for _, run in groupby(rows, visit)]


def assert_same(ours, expected):
    """Values are compared by how they differ, which their size would hide."""
    level = 1e6 * np.isin(np.arange(visits.COLUMNS), (VALUE, LOW, HIGH))
    np.testing.assert_allclose(ours - level, expected - level, rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("size", [0.5, 7.0, 200.0])
def test_visits_summarise_runs_of_readings_however_they_are_batched(seed, size):
    rows = readings(along(scatter(5, seed) - 50, 0.3), seed)
    table = Visits(size, 10_000, timely=True)
    for batch in np.split(rows, np.unique(np.random.default_rng(seed).integers(1, len(rows), 40))):
        closed = table.rows[:-1].copy()
        table.add(batch)
        np.testing.assert_array_equal(table.rows[: len(closed)], closed)
    assert_same(table.rows, runs(rows, size))


def test_probes_that_take_turns_keep_their_own_visits():
    points = lanes(2)
    rows, table = readings(points, sources=np.arange(len(points)) % 2), Visits(5, 999, timely=True)
    table.add(rows)
    for source in (0, 1):
        assert_same(table.rows[table.rows[:, SOURCE] == source], runs(rows[source::2], 5))


@pytest.mark.parametrize("seed", range(3))
def test_visits_merged_by_cell_summarise_the_readings_there(seed):
    rows, table = readings(along(scatter(12, seed) - 50), seed), Visits(2, 10_000, timely=True)
    table.add(rows)
    merged, cells = visits.by_cell(table.rows, 16), rows[:, POSITION] // 16
    assert len(merged) == len(np.unique(cells, axis=0))
    assert_same(
        merged, [summary(rows[(cells == c).all(axis=1)]) for c in merged[:, POSITION] // 16]
    )


@pytest.mark.parametrize("timely", [False, True])
@pytest.mark.parametrize("batches", [1, 60])
def test_a_full_table_stays_within_its_capacity_and_loses_no_reading(timely, batches):
    points = along(scatter(60))
    rows = readings(points, sources=np.arange(len(points)) // 500 % 2)
    table = Visits(1.0, 300, timely=timely)
    for batch in np.array_split(rows, batches):
        table.add(batch)
        assert len(table.rows) <= 300
    assert len(table.rows) > 100
    for source in (0, 1):
        mine = table.rows[table.rows[:, SOURCE] == source]
        assert_same(visits.pool(mine, np.array([0])), [summary(rows[rows[:, SOURCE] == source])])


def test_a_patrol_keeps_its_cells_and_its_latest_round_apart_from_the_old_ones():
    lap = lanes(1, step=0.25)
    rows, table = readings(np.tile(lap, (40, 1))), Visits(5.0, 300, timely=True)
    for batch in np.split(rows, 40):
        table.add(batch)
    assert table.size == 5.0
    assert table.rows[table.rows[:, TIME] >= 39 * len(lap), COUNT].sum() == len(lap)


def test_a_model_with_full_tables_counts_and_maps_all_of_its_readings(monkeypatch):
    monkeypatch.setattr(intake, "COARSE_VISITS", 300)
    monkeypatch.setattr(intake, "FINE_VISITS", 1000)
    points = lanes(12, step=0.25)
    values, sizes = noisy(hills(points)), []
    model = fitted(points, values)
    for _ in range(3):
        model.update(points, values)
        sizes.append(sum(array.nbytes for array in model.state().values()))
    assert max(sizes) < 1.4 * min(sizes)
    assert (model.readings, model.dropped, model.spikes) == (4 * len(points), 0, 0)
    assert model.span == (values.min(), values.max())
    assert rms(model.predict(points)[0] - hills(points)) < 0.03
