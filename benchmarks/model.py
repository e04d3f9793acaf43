"""Speed and memory of `FieldModel` through its public calls."""

import time
import tracemalloc

import numpy as np

from ssp_explorer import FieldModel
from ssp_explorer.arrays import Floats, Grid

SIDE = 100.0


def readings(points: Floats, side: float = SIDE) -> Floats:
    x, y = points.T * SIDE / side
    noise = np.random.default_rng(len(points)).normal(0, 0.02, len(points))
    return np.sin(x / 9) * np.cos(y / 7) + 0.3 * np.sin((x + 2 * y) / 5) + noise


def wander(count: int, step: float, side: float = SIDE, seed: int = 0) -> Floats:
    """Points every `step` metres along legs between random places."""
    corners = np.random.default_rng(seed).uniform(0, side, (int(4 * count * step / side) + 9, 2))
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1)))
    return np.column_stack([np.interp(np.arange(count) * step, along, c) for c in corners.T])


def stream(name: str, points: Floats) -> None:
    """A million readings in batches of 1,000, with a question after every 20,000."""
    values = readings(points)
    figures = []
    for traced in (False, True):
        model, marks = FieldModel([(0, SIDE)] * 2), {}
        if traced:
            tracemalloc.start()
        for start in range(0, len(points), 1000):
            model.update(points[start : start + 1000], values[start : start + 1000])
            if (start + 1000) % 20_000 == 0:
                model.predict(points[:1])
                now = tracemalloc.get_traced_memory()[0] if traced else time.process_time()
                marks[start + 1000] = now
        figures.append(marks)
    tracemalloc.stop()
    times, memory = figures
    early, late = ((times[end] - times[end - 200_000]) * 5 for end in (400_000, 1_000_000))
    print(
        f"{name}: {early:.2f} us a reading after 200,000, {late:.2f} us by 1,000,000; "
        f"memory grew {(memory[1_000_000] - memory[200_000]) / 1e6:.1f} MB"
    )


def batch() -> None:
    points = wander(1_000_000, 0.02)
    values, model = readings(points), FieldModel([(0, SIDE)] * 2)
    start = time.process_time()
    for run in np.split(np.arange(len(points)), 1000):
        model.update(points[run], values[run])
    model.refresh()
    print(f"update, fit included: {len(points) / (time.process_time() - start):,.0f} readings/s")


def refresh() -> None:
    points = wander(2200, 0.5)
    values, model = readings(points), FieldModel([(0, SIDE)] * 2)
    grid = Grid(*[np.linspace(0, SIDE, 200)] * 2).points
    model.update(points[:2000], values[:2000])
    model.predict(grid)
    times = []
    for point in np.random.default_rng(1).uniform(0, SIDE, (100, 1, 2)):
        value = readings(point)
        start = time.perf_counter()
        model.update(point, value)
        model.predict(grid, noise=False)
        times.append(time.perf_counter() - start)
    print(f"a new cell and 200x200 maps: {1e3 * np.median(times):.1f} ms (median)")


def main() -> None:
    batch()
    refresh()
    stream("track", wander(1_000_000, 0.02))
    stream("scatter", np.random.default_rng(0).uniform(0, SIDE, (1_000_000, 2)))


if __name__ == "__main__":
    main()
