"""Heat in rooms, and a field that ignores walls, each mapped with and without the floor plan."""

import sys
import time

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ssp_explorer import FieldModel
from ssp_explorer.arrays import Bools, Floats
from ssp_explorer.planning import Obstacles

SIZE = 0.1  # metres to a cell
BOUNDS = [(0.0, 24.0), (0.0, 14.0)]
NOISE = 0.02  # of the field's standard deviation


def offices(random: np.random.Generator) -> tuple[Bools, Floats]:
    """The walls of eight rooms off a corridor, and a route that loops once round each room."""
    walls, route = np.pad(np.zeros((138, 238), dtype=bool), 1, constant_values=True), []
    walls[[60, 80]] = walls[:60, ::60] = walls[80:, ::60] = True
    for left in range(0, 24, 6):
        for wall, low in ((60, 0.0), (80, 8.0)):
            door = left + random.integers(10, 51) / 10
            walls[wall, round(door / SIZE) - 5 : round(door / SIZE) + 5] = False
            loop = np.array([(1.3, 4.7), (1.3, 1.3), (4.7, 1.3), (4.7, 4.7)])
            loop = (loop if low == 0 else loop * (1, -1) + (0, 6)) + (left, low)
            entry = [(door, 7.0), (door, 5.3 if low == 0 else 8.7)]
            route += [*entry, *(loop + random.uniform(-0.7, 0.7, (4, 2))), *entry[::-1]]
    corners = np.array(route)
    along = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    steps = np.arange(0, along[-1], 0.1)
    return walls, np.column_stack([np.interp(steps, along, axis) for axis in corners.T])


def heat(walls: Bools, random: np.random.Generator, size: float = SIZE) -> Floats:
    """Steady diffusion from five heaters, with a loss everywhere and none through the walls."""
    index, count = np.arange(walls.size).reshape(walls.shape), walls.size
    a = np.append(index[:-1], index[:, :-1])
    b = np.append(index[1:], index[:, 1:])
    links = sparse.csr_matrix((1.0 * ~(walls.flat[a] | walls.flat[b]), (a, b)), (count, count))
    links += links.T
    loss = (size / random.uniform(4, 10)) ** 2
    y, x = np.indices(walls.shape).reshape(2, -1)
    power = np.zeros(count)
    for heater in random.choice(np.flatnonzero(~walls), 5):
        squares = ((x - x[heater]) ** 2 + (y - y[heater]) ** 2) * size**2
        power += random.uniform(0.5, 1.5) * np.exp(-squares / (2 * 0.4**2)) * ~walls.ravel()
    system = sparse.diags(np.ravel(links.sum(axis=1)) + loss) - links
    return np.asarray(spsolve(system.tocsc(), power).reshape(walls.shape))


def waves(walls: Bools, random: np.random.Generator, size: float = SIZE) -> Floats:
    """A smooth random field that takes no notice of the walls."""
    y, x = np.indices(walls.shape) * size
    frequencies = random.standard_t(5, (60, 2)) / random.uniform(2, 8)
    return np.asarray(sum(np.cos(a * x + b * y + random.uniform(0, 7)) for a, b in frequencies))


def trial(walls: Bools, route: Floats, field: Floats, seed: int, size: float = SIZE) -> Floats:
    """The ratio of errors, the share of new readings held, whether walled, and the CPU seconds."""
    random, field = np.random.default_rng(seed), field / field[~walls].std()
    columns, rows = (route / size).astype(int).T
    values = field[rows, columns] + random.normal(0, NOISE, len(route))
    points, truth = (np.argwhere(~walls)[::7, ::-1] + 0.5) * size, field[~walls][::7]
    errors = []
    for obstacles in (None, Obstacles(100 * walls, size)):
        start = time.process_time()
        model = FieldModel([(0, extent * size) for extent in walls.shape[::-1]])
        model.set_obstacles(obstacles)
        model.update(route, values, 0.2 * np.arange(len(route)))
        mean, variance = model.predict(points)
        seconds = time.process_time() - start
        errors.append(np.sqrt(np.mean((mean - truth) ** 2)))
    held = np.mean((mean - truth - random.normal(0, NOISE, len(truth))) ** 2 < 1.96**2 * variance)
    return np.array([errors[1] / errors[0], held, model.walled, seconds])


def main(first: int = 100, count: int = 10) -> None:
    print("| Field | Error, over that without the plan | Worst | Held | Least | Walled | CPU |")
    print("|---|---|---|---|---|---|---|")
    for name, make in (("Heat in rooms", heat), ("Ignores walls", waves)):
        results = []
        for seed in range(first, first + count):
            random = np.random.default_rng(seed)
            walls, route = offices(random)
            results.append(trial(walls, route, make(walls, random), seed))
        ratio, held, walled, seconds = np.transpose(results)
        print(
            f"| {name} | {ratio.mean():.2f}x | {ratio.max():.2f}x | {held.mean():.0%} "
            f"| {held.min():.0%} | {walled.sum():.0f} of {count} | {seconds.mean():.2f} s |"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
