"""The bytes that a mission writes in an hour at 50 Hz, driving and then parked. Needs Linux."""

import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

from ssp_explorer.arrays import Floats
from ssp_explorer.mission.backend import Backend
from ssp_explorer.mission.futures import InlineExecutor
from ssp_explorer.mission.mission import Mission
from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.mission.run_files import RunFiles
from ssp_explorer.mission.storage import Storage
from ssp_explorer.readings import Readings
from ssp_explorer.saved.log import log_path
from ssp_explorer.settings import Settings

EPOCH, HOUR, RATE = 1.8e9, 3600, 50
SIDE, LANES = 100.0, 16
SPEED = LANES * SIDE / HOUR  # so that the survey takes the first hour


def lawnmower(metres: Floats) -> Floats:
    lane, along = np.divmod(metres, SIDE)
    return np.column_stack([np.where(lane % 2, SIDE - along, along), (lane + 0.5) * SIDE / LANES])


def written() -> int:
    """The bytes that this process has handed to the system so far."""
    return int(Path("/proc/self/io").read_text().split("wchar:")[1].split()[0])


def run_hour(mission: Mission, clock: SimpleNamespace, start: int) -> None:
    """Step once a simulated second, which is how often the node appends."""
    rng = np.random.default_rng(start)
    for second in range(start, start + HOUR):
        clock.seconds = second
        times = second + np.arange(RATE) / RATE
        metres = SPEED * np.minimum(times, HOUR - 1)
        points = lawnmower(metres) + rng.normal(0, 0.005, (RATE, 2))
        values = 20 + np.sin(points / 9).sum(axis=1) + rng.normal(0, 0.02, RATE)
        odometry = np.column_stack([points, np.ones(RATE)])
        robot = RobotState(EPOCH + second, tuple(points[-1].tolist()), float(metres[-1]))
        mission.step(robot, Readings.of(EPOCH + times, points, values, odometry=odometry))
        mission.maps()


def main() -> None:
    print("| Robot | MB an hour | Of which the log | Ratio |\n|---|---|---|---|")
    clock = SimpleNamespace(seconds=0, monotonic=lambda: clock.seconds)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("ssp_explorer.mission.mission.time", clock),
        # A disk that falls behind the simulated clock would have its jobs merged.
        mock.patch("ssp_explorer.mission.storage.ThreadPoolExecutor", _inline),
    ):
        path = Path(folder, "mission.npz")
        settings = Settings(area=(0, 0, SIDE, SIDE), navigator="none", autostart=True)
        navigator = mock.Mock(drives=False, problem=lambda: None, taken_over=lambda: None)
        storage = Storage(RunFiles(str(path)))
        mission = Mission(settings, navigator, Backend(InlineExecutor()), storage)
        mission.progress.goals_sent = 1  # From the first goal on, the journal gets the progress.
        for hour, name in enumerate(("Driving", "Parked after that")):
            before = np.array([written(), log_path(path).stat().st_size])
            run_hour(mission, clock, hour * HOUR)
            total, log = ([written(), log_path(path).stat().st_size] - before) / 1e6
            print(f"| {name} | {total:.1f} | {log:.1f} | {total / log:.2f} |", flush=True)
            mission.state_machine.pause("the survey is over")
        mission.close()


def _inline(*_: object, **__: object) -> InlineExecutor:
    return InlineExecutor()


if __name__ == "__main__":
    main()
