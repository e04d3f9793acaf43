"""Time and memory of each command, start-up included, on small and large inputs."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.model import readings, wander

RUN = 100_000  # rows that are made at a time


def write_log(path: Path, count: int, *, dates: bool = False) -> None:
    """Readings every 2 cm or, in a short log, over a kilometre. Times are seconds or ISO dates."""
    points = wander(count, max(0.02, 1000 / count))
    with path.open("w") as file:
        file.write("t,x,y,value\n")
        for start in range(0, count, RUN):
            run = points[start : start + RUN]
            millis = 20 * (start + np.arange(len(run)))
            times = (np.datetime64("2024-03-05", "ms") + millis if dates else millis / 1000).astype(
                str
            )
            rows = zip(times.tolist(), *run.T.tolist(), readings(run).tolist())
            file.writelines(f"{t},{x:.3f},{y:.3f},{value:.4f}\n" for t, x, y, value in rows)


def measure(*words: str) -> str:
    """A table's cells: seconds on the clock, and the peak memory."""
    # A child's peak counts from its parent's, so a small process stands in between.
    probe = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", probe, sys.executable, "-m", "ssp_explorer.cli", *words]
    start = time.monotonic()
    kilobytes = int(subprocess.check_output(command, env=os.environ))
    return f"{time.monotonic() - start:.1f} s | {kilobytes / 1024:.0f} MB"


def rows(folder: Path) -> Iterator[str]:
    out, log = ["--out", str(folder / "out")], folder / "log.csv"
    yield f"`--help` | {measure('--help')}"
    for count in (5000, 1_000_000, 10_000_000):
        write_log(log, count)
        yield f"`fit`, {count:,} rows | {measure('fit', str(log), *out)}"
    write_log(log, 1_000_000, dates=True)
    yield f"`fit`, 1,000,000 rows with dates | {measure('fit', str(log), *out)}"
    for words in (["simulate", "--budget", "100"], ["simulate"], ["paper", "--trials", "2"]):
        yield f"`{' '.join(words)}` | {measure(*words, *out)}"


def main() -> None:
    print("| `ssp-explorer` | Time | Memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for row in rows(Path(folder)):
            print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
