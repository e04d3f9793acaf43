"""Turns a saved run into results, by `ssp-explorer fit` in a process of its own.

That keeps its libraries out of the node's memory, and lets it finish after the node has exited.
"""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from concurrent.futures import Future
from pathlib import Path

from ssp_explorer.mission.futures import Logger


def results_path(state_file: Path) -> Path:
    """The folder of results that goes with a state file."""
    return state_file.with_name(f"{state_file.stem}.results")


class Export:
    """One export, which is `running` from now until `logger` is told how it went."""

    def __init__(self, logger: Logger) -> None:
        self.running = True
        self._logger = logger

    def start(self, saved: Future[Path]) -> None:
        """Wait until the run is saved, and start the process."""
        try:
            state_file = saved.result()
            folder = results_path(state_file)
            # A file rather than a pipe, which would break the process once the node has gone.
            output = state_file.with_name(f".{state_file.name}.export.log")
            with output.open("w") as file:
                process = subprocess.Popen(
                    [sys.executable, "-m", "ssp_explorer.cli", "fit", state_file, "--out", folder],
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                    stderr=file,
                    env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                    start_new_session=True,
                )
        except OSError as error:
            self._fail(str(error))
        else:
            threading.Thread(
                target=self._await, args=(process, output, folder), daemon=True
            ).start()

    def _await(self, process: subprocess.Popen[bytes], output: Path, folder: Path) -> None:
        if status := process.wait():
            self._fail((output.read_text().strip().splitlines() or [f"status {status}"])[-1])
        else:
            self.running = False
            self._logger.info(f"the results are in {folder}")

    def _fail(self, cause: str) -> None:
        self.running = False
        self._logger.error(f"the results were not exported: {cause}")
