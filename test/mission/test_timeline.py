"""What the model is told of time and sources: live, resumed, and from the first release."""

import numpy as np
import pytest
from surveys import hills, lanes, released_state, rms

from ssp_explorer import FieldModel
from ssp_explorer.geometry.area import Area
from ssp_explorer.geometry.workspace import Workspace
from ssp_explorer.mission.backend import Backend
from ssp_explorer.mission.futures import InlineExecutor
from ssp_explorer.readings import Readings
from ssp_explorer.saved import log
from ssp_explorer.saved.run import SavedRun, read_run
from ssp_explorer.saved.snapshot import MapState
from ssp_explorer.saved.timeline import Timeline
from ssp_explorer.saved.writer import RunWriter
from ssp_explorer.settings import Settings

BOUNDS = [(0, 100), (0, 100)]
TRACK = lanes(8, 0.5)
SECONDS = np.arange(len(TRACK), dtype=float)


@pytest.mark.parametrize("cut", range(8))
def test_a_restarted_clock_runs_on_however_the_readings_are_batched(cut):
    readings = Readings.of([20, 22, 21, np.nan, 3, 4, 90], np.zeros((7, 2)), 1.0)
    timeline = Timeline(100.0)
    times = [timeline.onward(part).time for part in (readings[:cut], readings[cut:])]
    np.testing.assert_array_equal(np.concatenate(times), [100, 102, 101, np.nan, 101, 102, 188])


def test_times_run_on_and_sources_stay_apart_through_a_save_and_another_clock(tmp_path):
    def state_after(state, readings):
        backend = Backend(InlineExecutor())
        backend.begin(state, np.empty((0, 2)))
        backend.observe(readings)
        backend.current_explorer(Settings(), Workspace(Area.from_bounds(BOUNDS)))
        return backend.state().result()

    first = Readings.of(1e9 + SECONDS, TRACK, hills(TRACK), source=np.arange(len(TRACK)) % 2)
    second = Readings.of(SECONDS[:50], TRACK[:50], hills(TRACK[:50]))
    record = {**SavedRun().record, "settings": {}, "area": [(0, 0), (100, 0), (100, 100), (0, 100)]}
    path, state = tmp_path / "mission.npz", state_after(MapState(), first)
    writer = RunWriter(path, SavedRun(record, state))
    writer.take(second, record)
    writer.flush()

    assert next(log.read(log.log_path(path)))[0].time.tolist() == second.time.tolist()
    resumed = state_after(read_run(path).state, second[:0])
    for arrays in (state_after(state, second).model, resumed.model, FieldModel.load(path).state()):
        assert arrays["now"] == first.time[-1] + 49
        assert arrays["sources"].tolist() == ["", "1"]


@pytest.mark.parametrize(
    ("times", "now"),
    [(SECONDS, SECONDS[-1]), (SECONDS % 1000, SECONDS[-1] % 1000), (np.nan * SECONDS, np.nan)],
)
def test_a_state_of_the_first_release_maps_as_its_readings_do(times, now):
    values = hills(TRACK) + np.random.default_rng(0).normal(0, 0.02, len(TRACK))
    values[900] = 40
    fresh, restored, again = (FieldModel(BOUNDS) for _ in range(3))
    fresh.update(TRACK, values)
    restored.restore(released_state(TRACK, values, times, held=[300, 900]))
    again.restore(restored.state())
    np.testing.assert_equal(again.state()["now"], now)
    assert again.readings == len(TRACK) and again.spikes == 1
    np.testing.assert_allclose(again.anomalies, [[*TRACK[900], 40]])
    assert rms(again.predict(TRACK)[0] - fresh.predict(TRACK)[0]) < 0.02
