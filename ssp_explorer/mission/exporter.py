"""Turns a saved run into results, by `ssp-explorer fit` in a process of its own.

That keeps its libraries out of the node's memory, and lets it finish after the node has exited.
"""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from ssp_explorer.mission.recorder import Recorder


def results_path(state_file: Path) -> Path:
    """The folder of results that goes with a state file."""
    return state_file.with_name(f"{state_file.stem}.results")


def export_run(
    recorder: Recorder, succeeded: Callable[[str], object], failed: Callable[[str], object]
) -> threading.Thread:
    """Save and export in the background, and then tell one of the two what happened."""

    def work() -> None:
        folder, error = results_path(recorder.path), recorder.save()
        try:
            error = error or _fit(recorder.path, folder)
        except OSError as problem:
            error = str(problem)
        if error:
            failed(f"the results were not exported: {error}")
        else:
            succeeded(f"the results are in {folder}")

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _fit(state_file: Path, folder: Path) -> str | None:
    command = [
        sys.executable,
        "-m",
        "ssp_explorer.cli",
        "fit",
        str(state_file),
        "--out",
        str(folder),
    ]
    # A file rather than a pipe, which would break the process once the node has gone.
    with state_file.with_name(f".{state_file.name}.export.log").open("w+") as log:
        status = subprocess.call(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        log.seek(0)
        return (log.read().strip().splitlines() or [f"status {status}"])[-1] if status else None
