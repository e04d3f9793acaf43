"""The node among plain clients of a real Fast DDS Discovery Server, on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import rclpy
from geometry_msgs.msg import Vector3
from nav_msgs.msg import OccupancyGrid
from ros_rig import AREA, PATIENT, Rig, Robot

from ssp_explorer.ros.outputs.publishers import LATCHED

PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
SERVER = shutil.which("fast-discovery-server", path=PATH)
PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="client" is_default_profile="true"><rtps><builtin><discovery_config>
    <discoveryProtocol>CLIENT</discoveryProtocol>
    <discoveryServersList><RemoteServer prefix="44.53.00.5f.45.50.52.4f.53.49.4d.41">
      <metatrafficUnicastLocatorList><locator><udpv4>
        <address>127.0.0.1</address><port>{port}</port>
      </udpv4></locator></metatrafficUnicastLocatorList>
    </RemoteServer></discoveryServersList>
  </discovery_config></builtin></rtps></participant>
</profiles>
"""

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not SERVER or "fastrtps" not in rclpy.get_rmw_implementation_identifier(),
        reason="needs Fast DDS and its fast-discovery-server",
    ),
]


@pytest.fixture
def port(ros_context):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = subprocess.Popen([SERVER, "-i", "0", "-l", "127.0.0.1", "-p", str(port)])
    yield port
    server.kill()
    server.wait()


@pytest.fixture
def rig(port, tmp_path, monkeypatch):
    """A TurtleBot 4's services have this environment."""
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", f"127.0.0.1:{port}")
    monkeypatch.setenv("ROS_SUPER_CLIENT", "False")
    context = rclpy.Context()
    context.init(args=[])
    rig = Rig(context, f"/served_{port}", tmp_path)
    yield rig
    rig.close()
    context.try_shutdown()


def test_the_node_hears_the_robot_and_drives_it():
    """A process that has been a server's client discovers nobody else, so this takes its own."""
    options = ["-q", "-p", "no:cacheprovider", "-o", "python_functions=check_*"]
    run = subprocess.run([sys.executable, "-m", "pytest", __file__, *options], capture_output=True)
    assert run.returncode == 0 and b" passed" in run.stdout, run.stdout.decode()


@pytest.mark.parametrize("named_by", ["environment", "profile"])
def check_the_node_hears_the_robot_and_drives_it(rig, port, monkeypatch, named_by):
    if named_by == "profile":
        if os.environ.get("ROS_DISTRO", "jazzy") > "jazzy":
            pytest.skip("the profile is written for Fast DDS 2")
        (profile := rig.folder / "client.xml").write_text(PROFILE.format(port=port))
        monkeypatch.delenv("ROS_DISCOVERY_SERVER")
        monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(profile))
    robot = Robot(rig.node)
    robot.reading = None
    grid = OccupancyGrid(data=[0] * 400)
    grid.header.frame_id = "map"
    grid.info.width, grid.info.height, grid.info.resolution = 20, 20, 0.5
    rig.node.create_publisher(OccupancyGrid, "costmap", LATCHED).publish(grid)
    rig.start("-p", "measurement_field:=y", "-p", "units:=N", area=AREA, **PATIENT)
    rig.wait(lambda: rig.count("costmaps"))

    robot.reading = Vector3(y=3.0)  # It starts late, and is of no standard sensor type.
    rig.wait(lambda: rig.count("readings") and robot.goals)
    assert rig.call("pause").success
    rig.wait(lambda: robot.cancelled)

    updates = pytest.importorskip("map_msgs.msg").OccupancyGridUpdate
    patch = updates(width=1, height=1, x=19, y=19, data=[100])
    rig.node.create_publisher(updates, "costmap_updates", LATCHED).publish(patch)
    rig.wait(lambda: rig.count("costmap_patches"))
