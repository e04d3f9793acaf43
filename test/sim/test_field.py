import numpy as np
import pytest

from ssp_explorer.sim import Field

RAMP = np.array([[0.0, 1.0, 2.0], [10.0, 11.0, 12.0]])


def test_rows_are_y_and_values_sit_at_cell_centres():
    field = Field(RAMP, 2.0)
    assert field.extent == (0, 0, 6, 4)
    np.testing.assert_allclose(field.sample([[1, 1], [5, 1], [1, 3], [2, 2]]), [0, 2, 10, 5.5])


def test_the_edge_has_values_and_beyond_it_has_none():
    values = Field(RAMP, 2.0).sample([[0, 0], [6, 4], [-0.1, 1], [1, 4.1]])
    np.testing.assert_allclose(values, [0, 12, np.nan, np.nan])


@pytest.mark.parametrize("gap", [np.nan, np.inf])
def test_a_gap_reads_nan_and_does_not_spread(gap):
    values = np.ones((3, 3))
    values[1, 1] = gap
    sampled = Field(values, 1.0).sample([[1.5, 1.5], [1.05, 1.95], [0.95, 1.5], [2.05, 2.05]])
    np.testing.assert_allclose(sampled, [np.nan, np.nan, 1, 1])


def test_the_default_field_is_jacksboro_with_north_up():
    field = Field.load()
    assert field.values.shape == (344, 403)
    assert (field.values.min(), field.values.max()) == (236, 1076)
    assert field.sample([[0, field.height]]) == [483]  # the source's north-west corner


def test_a_saved_field_loads(tmp_path):
    np.savez_compressed(tmp_path / "ramp.npz", values=RAMP.astype(np.int16), cell_size=[0.5])
    field = Field.load(tmp_path / "ramp.npz")
    assert (field.name, field.cell_size) == ("ramp", 0.5)
    np.testing.assert_array_equal(field.values, RAMP)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"height": RAMP}, r"expected the arrays .*cell_size.*found \['height'\]"),
        ({"values": RAMP[0], "cell_size": 1}, r"2-D array.*shape \(3,\)"),
        ({"values": RAMP.astype(str), "cell_size": 1}, "array of numbers"),
        ({"values": RAMP * np.nan, "cell_size": 1}, "no finite number"),
        ({"values": RAMP.astype(object), "cell_size": 1}, "allow_pickle=False"),
        ({"values": RAMP, "cell_size": 0}, "cell_size.*positive"),
        ({"values": RAMP, "cell_size": np.nan}, "cell_size.*positive"),
        ({"values": RAMP, "cell_size": [1, 2]}, "cell_size.*one positive"),
    ],
)
def test_bad_arrays_are_named(tmp_path, arrays, cause):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(ValueError, match=f"bad.npz.*{cause}"):
        Field.load(tmp_path / "bad.npz")


@pytest.mark.parametrize("kept_bytes", [0, 3, 200])
def test_a_truncated_file_is_called_damaged(tmp_path, kept_bytes):
    path = tmp_path / "cut.npz"
    np.savez(path, values=RAMP, cell_size=1)
    path.write_bytes(path.read_bytes()[:kept_bytes])
    with pytest.raises(ValueError, match="cut.npz.*damaged"):
        Field.load(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ValueError, match="absent.npz.*No such file"):
        Field.load(tmp_path / "absent.npz")


@pytest.mark.parametrize(
    "name", ["aeromagnetic", "gas_plume", "srtm_n17e073", "st_helens", "volcano"]
)
def test_real_fields_read_back_their_own_cells(shared_data, name):
    path = shared_data / "fields" / f"{name}.npz"
    field = Field.load(path)
    with np.load(path) as saved:
        values = saved["values"]
    rows, columns = np.indices(values.shape).reshape(2, -1)
    centres = (np.column_stack([columns, rows]) + 0.5) * field.cell_size
    np.testing.assert_allclose(field.sample(centres), values.ravel(), atol=1e-6)
