"""How much of the willow offices a robot sees and maps, when its lidar must first reveal them."""

import argparse
import time

import numpy as np

from benchmarks import missions, protocol
from benchmarks.planner import print_table
from ssp_explorer import Explorer
from ssp_explorer.arrays import Floats
from ssp_explorer.planning import Obstacles, routes
from ssp_explorer.planning.obstacles import is_free

RANGE, RAYS, SCAN_EVERY = 8.0, 360, 0.5  # m; to a scan; m of driving
CASES = "known", "area given", "area follows"


class Lidar:
    """Builds a map of the true one. Whatever is not free in that stops a ray, and is a wall."""

    def __init__(self, truth: Obstacles) -> None:
        self._truth, self._free = truth, is_free(truth.cells)
        self._cells = np.full(truth.cells.shape, -1, dtype=np.int8)
        ranges = np.arange(0, RANGE / truth.resolution, 0.5)
        rays = np.outer(np.exp(2j * np.pi * np.arange(RAYS) / RAYS), ranges)
        self._rays = np.stack([rays.real, rays.imag], axis=-1)

    def scan(self, places: Floats) -> Obstacles:
        """The map, after a scan from each of the (n, 2) places."""
        truth, last = self._truth, np.array(self._cells.shape[::-1]) - 1
        for place in truth.layout.to_cells(places):
            x, y = (place + self._rays).clip(0, last).astype(int).T
            free = self._free[y, x]
            seen = np.cumsum(~free, axis=0) - ~free == 0
            self._cells[y[seen], x[seen]] = np.where(free[seen], 0, 100)
        return Obstacles(self._cells, truth.resolution, truth.origin)


def run(case: str, seed: int, budget: float) -> tuple[float, float, int, float]:
    """The share of the reachable floor seen, the error, the goals and the longest decision."""
    trial = missions.Trial("map", budget, "jacksboro", 0, "willow")
    world = missions._world(trial.field, trial.seed, trial.map)
    assert world.obstacles is not None
    floor, lidar = world.ground.places(5000), Lidar(world.obstacles)
    route = floor[[np.random.default_rng(seed).integers(len(floor))]]
    explorer = Explorer(world.area.bounds, budget=budget, clearance=missions.RADIUS, min_leg=0.5)
    explorer.known_only, seconds = case == "area follows", []
    seen = lidar.scan(route)
    while True:
        explorer.set_obstacles(world.obstacles if case == "known" else seen)
        if explorer.known_only and (area := seen.area()) and area != explorer.area:
            explorer.set_area(area)
        explorer.model.refresh()
        started = time.process_time()
        goal = explorer.next_waypoint(route[-1], routes.length_of(route))
        seconds.append(time.process_time() - started)
        if goal is None:
            break
        leg = world.ground.path(route[-1], goal)
        route, seen = np.vstack([route, leg[1:]]), lidar.scan(routes.resampled(leg, SCAN_EVERY))
        explorer.observe(*protocol.readings(world.field, leg, len(route), world.ground.side))
    share = float(seen.known_free(floor).mean())
    return share, missions.error(trial, route), len(seconds) - 1, max(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--starts", nargs="+", type=int, default=range(5), help="their seeds")
    parser.add_argument("--budget", type=float, default=600.0, help="in metres")
    options = parser.parse_args()
    rows = []
    for case in options.cases:
        for start in options.starts:
            seen, error, goals, seconds = run(case, start, options.budget)
            figures = f"{seen:.1%}", f"{error:.3f}", str(goals), f"{seconds:.2f}"
            rows.append([case, str(start), *figures])
    header = ["Map", "Start", "Floor seen", "Error", "Goals", "Longest decision, s"]
    print_table(f"The willow offices, after {options.budget:g} m:", header, rows)


if __name__ == "__main__":
    main()
