"""Run these with `make test-gazebo`, which installs Gazebo and puts test/ros on the path."""

import os
import sys
from pathlib import Path

import pytest
from ros.conftest import rig, ros_context  # noqa: F401

from tools.gazebo_assets import ASSETS

INSTALLED = Path(sys.prefix) / "gazebo"  # by tools/setup_gazebo.sh
# Unlike `micromamba run`, this leaves no process between us and Gazebo to swallow signals.
ACTIVATED = 'unset LD_LIBRARY_PATH; eval "$(micromamba shell activate -s bash "$0")"; exec "$@"'


@pytest.fixture
def gazebo(rig, monkeypatch):  # noqa: F811
    """The shipped world, headless, on loopback in a partition of its own, and bridged to `rig`."""
    monkeypatch.setenv("GZ_IP", "127.0.0.1")
    monkeypatch.setenv("GZ_PARTITION", rig.namespace.strip("/"))
    monkeypatch.setenv("GZ_HOMEDIR", str(rig.folder))
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(ASSETS))
    monkeypatch.delenv("GZ_RELAY", raising=False)
    server = ["gz", "sim", "-s", "-r", "--headless-rendering", ASSETS / "world.sdf"]
    rig.run("bash", "-c", ACTIVATED, INSTALLED / "sim", *server)
    bindings = INSTALLED / "bindings/lib/python{}.{}/site-packages".format(*sys.version_info)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(bindings), prepend=os.pathsep)
        bridge = [Path(__file__).with_name("gz_bridge.py"), ASSETS / "bridge.yaml"]
        rig.run(sys.executable, *bridge, "--ros-args", "-r", f"__ns:={rig.namespace}")
