import re
import subprocess
import sys
import time

import numpy as np
import pytest
from matplotlib.image import imread

from ssp_explorer.ros.demo.processes import NodeProcess, isolate


def test_the_demo_maps_a_field_and_draws_it(tmp_path):
    y, x = np.indices((30, 40))
    field = tmp_path / "two words.npz"
    np.savez(field, values=np.exp(-((x - 30) ** 2 + (y - 8) ** 2) / 80), cell_size=0.5)
    options = ["--field", str(field), "--budget", "120", "--speed", "15"]
    command = [sys.executable, "-m", "ssp_explorer.ros.demo", *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    first, last = map(float, re.search(r"([\d.]+) at first, ([\d.]+) at", result.stdout).groups())
    assert last < 0.3 < first
    assert re.search(r"misjudged area.*explorer.*lawnmower", result.stdout, re.DOTALL)
    assert imread(tmp_path / "out" / "demo.png").std() > 0.1


def test_a_node_that_dies_is_reported_with_its_last_words(ros_context, tmp_path):
    with (
        NodeProcess("ros", "/dying", {"budget": -1}, tmp_path / "node.log") as process,
        pytest.raises(ChildProcessError, match="status 2: .*'budget'.*node.log"),
    ):
        while True:
            process.check()
            time.sleep(0.05)


def test_isolation_never_keeps_the_users_domain_or_peers():
    for _ in range(200):
        environment = {"ROS_DOMAIN_ID": "220", "ROS_STATIC_PEERS": "robot", "ROS_DISTRO": "humble"}
        isolate(environment)
        assert environment.pop("ROS_DOMAIN_ID") not in ("0", "220")
        assert environment == {
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_DISTRO": "humble",
            "ROS_LOCALHOST_ONLY": "1",
        }
