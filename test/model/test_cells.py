import numpy as np
import pytest

from ssp_explorer.model import cells
from ssp_explorer.model.cells import CellStore, summaries_of


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("level", [0, 2])
def test_summaries_equal_those_of_the_raw_readings(seed, level):
    random = np.random.default_rng(seed)
    points, order = random.uniform(-3, 3, (600, 2)), np.arange(600.0)
    values = 1e6 + random.normal(0, 1e-3, 600)
    store = CellStore(0.5, np.zeros(2))
    rows = summaries_of(points, values, order, order + 5)
    for some in np.split(rows, np.sort(random.integers(0, 600, 40))):
        store.add(some)
        store.level(int(random.integers(3)))
    table = store.level(level)
    index = np.floor(points / table.size)
    assert len(table) == len(np.unique(index, axis=0))
    assert store.readings == 600
    for summary in table.summaries:
        mine = (index == np.floor(summary[cells.POSITION] / table.size)).all(axis=1)
        v, last = values[mine], order[mine].max()
        expected = [len(v), *points[mine].mean(0), v.mean(), v.var() * len(v), v.min(), v.max()]
        np.testing.assert_allclose(summary, [*expected, last, last + 5], rtol=1e-5, atol=1e-12)


def test_stores_centred_apart_cut_the_world_alike():
    first, second = CellStore(0.3, np.array([5e6, 0.0])), CellStore(0.3, np.array([5.3e6, 9e5]))
    cells_apart = (first.anchor - second.anchor) / first.level(8).size
    np.testing.assert_allclose(cells_apart, np.round(cells_apart), atol=1e-6)


def test_an_unvisited_cell_is_not_found():
    table = CellStore(1.0, np.zeros(2)).level(0)
    keys = table.keys_of(np.array([[0.5, 0.5], [-0.5, 0.5]]))
    assert table.find(keys).tolist() == [-1, -1]
    table.add(summaries_of(np.array([[-0.2, 0.9]]), *np.ones((3, 1))))
    assert table.find(keys).tolist() == [-1, 0]
