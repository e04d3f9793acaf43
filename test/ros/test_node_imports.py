"""The node leaves the libraries that only files and reports need to other processes."""

import subprocess
import sys


def test_the_node_imports_no_heavy_library():
    code = "import sys, ssp_explorer.ros.main, ssp_explorer.ros.node; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "rclpy" in modules
    assert not modules & {"pandas", "rasterio", "jinja2", "matplotlib", "rosbags", "PIL"}
