"""The map's error after odometry has drifted by 2 m, and a loop closure has put the robot right."""

import argparse
import logging
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.fields import synthetic
from ssp_explorer import FieldModel
from ssp_explorer.arrays import Floats
from ssp_explorer.closure.corrector import News
from ssp_explorer.closure.graph import PoseGraph
from ssp_explorer.closure.track import Track, as_complex
from ssp_explorer.mission.backend import Backend
from ssp_explorer.mission.futures import InlineExecutor
from ssp_explorer.mission.mission import Mission
from ssp_explorer.mission.robot_state import RobotState
from ssp_explorer.mission.run_files import RunFiles
from ssp_explorer.mission.storage import Storage
from ssp_explorer.planning import Area, routes
from ssp_explorer.readings import Readings
from ssp_explorer.sensing.trajectory import Points, Poses
from ssp_explorer.settings import Settings
from ssp_explorer.sim import Field

SIDE, LANES, DRIFT = 20.0, 10, 2.0  # metres, but for the lanes
SPEED, RATE, NOISE = 0.5, 10, 0.02
NODE_EVERY, NODE_ERROR = 10, 0.02  # readings, and metres
AFTERWARDS = 50  # readings after the closure
DRIFTS = ("steady", "heading", "random walk", "one slip", "wrong start")
SOURCES = ("left", "spread", "trajectory", "graph")


def as_rows(points: Points) -> Floats:
    return np.column_stack([points.real, points.imag])


@dataclass
class Drive:
    """A lawnmower and its way home, near the end of which localisation finds the true pose."""

    truth: Points
    track: Track

    @classmethod
    def of(cls, drift: str, seed: int, size: float = DRIFT) -> "Drive":
        xs = (np.arange(LANES) + 0.5) * SIDE / LANES
        corners = [(x, y) for n, x in enumerate(xs) for y in (0.5, SIDE - 0.5)[:: (-1) ** n]]
        route = np.array([*corners, corners[0]])
        posts = np.arange(0, routes.length_of(route), SPEED / RATE)
        truth, random = as_complex(routes.points_at(route, posts)), np.random.default_rng(seed)
        closed, way = len(truth) - AFTERWARDS, np.exp(2j * np.pi * random.random())
        share = np.minimum(np.arange(len(truth)) / closed, 1.0)
        walks = np.cumsum(random.normal(size=(3, len(truth))) * (share < 1), axis=1)
        angle, offset = {
            "steady": (0, share * way),
            "heading": (share * (-1) ** seed, 0),
            "random walk": (walks[0] / 20, walks[1] + 1j * walks[2]),
            "one slip": (0, way * (share > random.uniform(0.1, 0.9))),
            "wrong start": (0, way + 0 * share),
        }[drift]

        def driven(scale: float) -> tuple[Points, Points]:
            turn = np.exp(1j * scale * (angle + 0 * share))
            steps = np.diff(truth, prepend=truth[0])
            return truth[0] + np.cumsum(turn * steps) + scale * offset, turn

        scale = 1e-4
        for _ in range(5 if size else 0):
            scale *= size / np.abs(driven(scale)[0] - truth).max()
        odometry, turn = driven(scale if size else 0.0)
        after = np.arange(len(truth)) >= closed
        place, turn = np.where(after, truth, odometry), np.where(after, turn.conj(), 1)
        return cls(truth, Track(1 + np.arange(len(truth)) / RATE, odometry, place, turn))

    def readings(self, sensor: Callable[[Floats], Floats]) -> Readings:
        track = self.track
        odometry = np.column_stack([as_rows(track.odometry), np.zeros(len(track))])
        values = sensor(as_rows(self.truth))
        return Readings.of(track.time, as_rows(track.place), values, odometry=odometry)

    def corrected(self, source: str, seed: int = 0) -> Poses:
        """What SLAM says after the closure, in a path or in a graph."""
        rows = np.arange(0, len(self.truth) - AFTERWARDS + NODE_EVERY, NODE_EVERY)
        error = np.random.default_rng(seed).normal(0, NODE_ERROR, (len(rows), 2))
        times, points = self.track.time[rows], as_rows(self.truth[rows]) + error
        if source == "trajectory":
            return Poses.level(times, points)
        graph = PoseGraph()
        for stamp, (x, y) in zip(times, [*as_rows(self.track.place[rows[:-1]]), points[-1]]):
            graph.add_pose(stamp, x, y)
        return graph.trajectory(np.arange(len(rows)), points)


def survey(drive: Drive, readings: Readings, source: str, path: Path, seed: int) -> FieldModel:
    """The map that a mission saves, when it is given a second's readings at a time."""
    settings = Settings(area=(0, 0, SIDE, SIDE), autostart=False)
    storage = Storage(RunFiles(str(path)))
    mission = Mission(settings, mock.Mock(), Backend(InlineExecutor()), storage)
    for first in range(0, len(readings), RATE):
        rows, last = slice(first, first + RATE), first + RATE >= len(readings)
        now = float(readings.time[rows][-1])
        mission.step(RobotState(now, None, 0.0), readings[rows])
        told = source in ("trajectory", "graph")
        trajectory = drive.corrected(source, seed) if told and last else None
        mission.follow(now, News(drive.track[rows], trajectory, fixed_map=source != "spread"))
        if not first:
            mission.maps()
    mission.close()
    return FieldModel.load(path)


def error_of(field: Field, drive: Drive, source: str, seed: int) -> float:
    scale = np.diff(Area.from_flat(field.extent).bounds)[:, 0] / SIDE
    corner = Area.from_flat(field.extent).bounds[:, 0]

    def sensor(points: Floats) -> Floats:
        noise = np.random.default_rng(seed).normal(0, NOISE * field.spread, len(points))
        return np.asarray(field.sample(corner + points * scale) + noise)

    with tempfile.TemporaryDirectory() as folder:
        model = survey(drive, drive.readings(sensor), source, Path(folder) / "run.npz", seed)
    places = Area.from_flat((0, 0, SIDE, SIDE)).lattice(SIDE / 41)
    truth = field.sample(corner + places * scale)
    return float(np.sqrt(np.mean((model.predict(places)[0] - truth) ** 2)) / truth.std())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    seeds, began = parser.parse_args().seeds, time.process_time()
    logging.disable()
    cases = [(seed, synthetic(seed)[0]) for seed in seeds]
    plain = [error_of(field, Drive.of("steady", seed, 0.0), "left", seed) for seed, field in cases]
    print("Error over that without drift: the geometric mean, and the worst.\n")
    print(f"| Drift | {' | '.join(SOURCES)} |\n|{'---|' * (1 + len(SOURCES))}")
    for drift in DRIFTS:
        cells = []
        for source in SOURCES:
            errors = [error_of(field, Drive.of(drift, seed), source, seed) for seed, field in cases]
            ratios = np.divide(errors, plain)
            cells.append(f"{np.exp(np.log(ratios).mean()):.2f} ({ratios.max():.2f})")
        print(f"| {drift} | {' | '.join(cells)} |", flush=True)
    print(f"\nWithout drift: {np.round(plain, 3)}. {time.process_time() - began:.0f} s of CPU.")


if __name__ == "__main__":
    main()
