import errno
import json
import os
import random
import signal
import time
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from ssp_explorer.mission.archive import Archive, StateError
from ssp_explorer.mission.recorder import Recorder
from ssp_explorer.mission.state import Checkpoint, SavedState, read_state, write_state
from surveys import SQUARE, hills, lanes, noisy, scatter

from ssp_explorer import FieldModel
from ssp_explorer.mission import logbook
from ssp_explorer.mission.progress import Progress
from ssp_explorer.planning import Area
from ssp_explorer.sensing.synchronizer import Reading
from ssp_explorer.settings import Settings

AREA = Area.from_bounds(SQUARE)


def readings(first, count):
    return [
        Reading(n % 100.0, n / 100 % 100, n % 7.0, float(n), n % 7.0)
        for n in range(first, first + count)
    ]


@pytest.fixture
def saved(tmp_path):
    model, path = FieldModel(SQUARE), tmp_path / "mission.npz"
    model.update(scatter(50), hills(scatter(50)))
    state = Archive(Settings()).blank()
    write_state(
        path,
        replace(
            state,
            progress=Progress((1.0, 2.0), 30.0),
            datum=(48.0, 11.0, 0.0),
            checkpoint=Checkpoint(model.state(), AREA, True),
        ),
    )
    return path


def test_a_restored_model_goes_on_as_the_original(tmp_path):
    points, original = lanes(3), FieldModel(SQUARE)
    values = noisy(hills(points))
    values[[100, 299]] = 1e6
    original.update(points[:300], values[:300])
    write_state(
        tmp_path / "state", SavedState({}, checkpoint=Checkpoint(original.state(), AREA, True))
    )
    restored = read_state(tmp_path / "state").checkpoint.model()
    for model in (original, restored):
        model.update(points[300:], values[300:])
    assert (restored.readings, restored.spikes) == (original.readings, 2)
    np.testing.assert_allclose(
        restored.predict(scatter(50)), original.predict(scatter(50)), atol=0.01
    )


def test_version_1_still_opens(tmp_path):
    """Built from the documented format, with none of the writer's code."""
    header = {
        "format": "ssp_explorer state",
        "version": 1,
        "terms": {"global_frame": "map"},
        "progress": {
            "home": [1, 2],
            "travelled": 7.5,
            "elapsed": 9,
            "goals_sent": 2,
            "goals_reached": 1,
            "goals_failed": 0,
        },
        "datum": [48.0, 11.0, 0.0],
        "labels": {"units": "ppm", "minimize": False},
        "area": [[0, 0], [10, 0], [10, 10]],
        "area_given": True,
    }
    cells = [[3, 5.0, 2.0, 21.0, 0, 21, 21, 1.0, 100.0]]
    model = {
        "size": 0.1,
        "anchor": [0, 0],
        "cells": cells,
        "last": [5, 2],
        "readings": 3,
        "dropped": 0,
        "odometer": 1,
    }
    model.update(seen=0, recent=[], steps=[], held=[])
    arrays = {f"model_{name}": np.array(value, dtype=float) for name, value in model.items()}
    np.savez(
        tmp_path / "old.npz", header=json.dumps(header), backlog=[[6.0, 2, 22, 101, 22]], **arrays
    )
    state = Archive(Settings(state_file=str(tmp_path / "old.npz"))).load()
    assert (state.progress.home, state.progress.travelled, state.datum) == (
        (1, 2),
        7.5,
        (48, 11, 0),
    )
    assert state.checkpoint.model().predict([(5, 2)])[0] == pytest.approx(21)
    assert Reading(*state.backlog[0]).raw == 22


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_file_is_named_and_left_alone(saved, seed):
    data, rng = bytearray(saved.read_bytes()), random.Random(seed)
    if seed % 2:
        data = data[: rng.randrange(len(data)) * (seed > 1)]
    else:
        start = rng.randrange(len(data) - 300)
        data[start : start + 300] = rng.randbytes(300)
    saved.write_bytes(data)
    with pytest.raises(StateError, match=r"mission\.npz.*(damaged|cannot be read)"):
        Archive(Settings(state_file=str(saved))).load()
    assert saved.read_bytes() == data


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"global_frame": "odom"}, "global_frame 'map', not 'odom'"),
        ({"area": [500, 500, 600, 600]}, "another area"),
        ({"resolution": 3}, "resolution"),
        ({"datum": [48, 11, 0.1]}, "datum"),
        ({"log_scale": True}, "log_scale"),
    ],
)
def test_a_mismatch_is_named(saved, settings, cause):
    with pytest.raises(StateError, match=cause):
        Archive(Settings(state_file=str(saved), **settings)).load()


def test_a_later_version_and_a_second_user_are_refused(saved):
    with mock.patch("ssp_explorer.mission.state.VERSION", 2):
        write_state(saved, SavedState({}))
    first = Archive(Settings(state_file=str(saved)))
    with pytest.raises(StateError, match="version 2"):
        first.load()
    with pytest.raises(StateError, match="another node"):
        Archive(Settings(state_file=str(saved)))


def test_a_full_disk_keeps_the_old_state_and_loses_no_reading(saved):
    before, recorder = saved.read_bytes(), Recorder(saved, read_state(saved), period=1e3)
    recorder.add(readings(0, 10))
    with mock.patch("os.fsync", side_effect=OSError(errno.ENOSPC, "No space left on device")):
        assert "No space left" in recorder.save()
    assert saved.read_bytes() == before
    recorder.add(readings(10, 5))
    recorder.close()
    assert recorder.error is None and len(read_state(saved).backlog) == 15
    times = np.loadtxt(logbook.log_path(saved), delimiter=",", skiprows=1)[:, 0]
    assert times.tolist() == list(range(15))


def test_half_a_line_is_not_left_in_the_log(tmp_path):
    (path := tmp_path / "log.csv").write_text(logbook.HEADER + "1,1,1,1\n2,2,2,123")
    logbook.append(path, readings(3, 1))
    assert np.loadtxt(path, delimiter=",", skiprows=1)[:, 0].tolist() == [1, 3]


def record_for_ever(path, report):
    """Resume, and tell `report` of every number of readings that is said to be on disk."""
    state = read_state(path)
    model, recorder = state.checkpoint.model(), Recorder(path, state, period=0.001)
    rows, earlier = state.backlog, model.readings
    while True:
        model.update(rows[:, :2], rows[:, 2])
        recorder.checkpoint(Checkpoint(model.state(), AREA, True), model.readings - earlier)
        rows = np.array(news := readings(model.readings, 5))
        recorder.add(news)
        recorder.save()
        os.write(report, b"%d\n" % (model.readings + 5))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.slow
def test_a_hundred_kills_lose_nothing_that_was_saved(saved):
    rng = random.Random(0)
    for _ in range(100):
        listen, report = os.pipe()
        if not (child := os.fork()):
            try:
                record_for_ever(saved, report)
            finally:
                os._exit(1)
        os.close(report)
        with os.fdopen(listen) as pipe:
            first = pipe.readline()
            time.sleep(rng.uniform(0, 0.02))
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            promised = int((first + pipe.read()).split()[-1])
        state = read_state(saved)
        assert promised <= state.checkpoint.model().readings + len(state.backlog) <= promised + 5
        assert (state.progress.home, state.progress.travelled) == ((1, 2), 30)
