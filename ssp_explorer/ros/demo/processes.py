"""Nodes as child processes that no real robot can hear."""

from __future__ import annotations

import json
import random
import subprocess
import sys
from collections.abc import Mapping, MutableMapping
from pathlib import Path

_SPARE_DOMAINS = range(215, 233)  # valid on Linux, and above the 0 to 101 that robots use
_REMOTE_DISCOVERY = (
    "CYCLONEDDS_URI",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
)
_EXIT_WITHIN = 8.0  # s


def isolate(environment: MutableMapping[str, str]) -> None:
    """Keep ROS on loopback, in another domain than the one that `environment` has now."""
    domains = [str(n) for n in _SPARE_DOMAINS if str(n) != environment.get("ROS_DOMAIN_ID")]
    environment["ROS_DOMAIN_ID"] = random.choice(domains)
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if environment.get("ROS_DISTRO") == "humble":  # Later distros deprecate this spelling.
        environment["ROS_LOCALHOST_ONLY"] = "1"
    for name in _REMOTE_DISCOVERY:
        environment.pop(name, None)


class NodeProcess:
    """Runs `python -m ssp_explorer.<module>` until its `with` block ends."""

    def __init__(
        self, module: str, namespace: str, parameters: Mapping[str, object], log: Path
    ) -> None:
        self._log = log
        command = [sys.executable, "-m", f"ssp_explorer.{module}", "--ros-args"]
        command += ["--disable-external-lib-logs", "-r", f"__ns:={namespace}"]
        for name, value in parameters.items():
            if value not in ("", ()):  # ROS cannot tell the type of an empty value.
                command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        with log.open("w") as output:
            self._process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)

    def __enter__(self) -> NodeProcess:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.terminate()
        try:
            self._process.wait(_EXIT_WITHIN)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def check(self) -> None:
        """Raise `ChildProcessError` if the node has exited."""
        if (status := self._process.poll()) is not None:
            last_line = self._log.read_text().strip().rpartition("\n")[2]
            raise ChildProcessError(
                f"a node exited with status {status}: {last_line} (see {self._log})"
            )
