import itertools
import os
from importlib.util import find_spec
from unittest import mock

import pytest

_WITHOUT_NAV2 = {"test_node_survey.py"}  # also runs where no interfaces have been generated
_numbers = itertools.count()
_SHARES = 9  # of the spare domains; each has two, as one of them may be the user's own


def _missing(path):
    needed = ["rclpy"] if path.name in _WITHOUT_NAV2 else ["rclpy", "nav2_msgs"]
    return " and ".join(name for name in needed if find_spec(name) is None)


class SkippedModule(pytest.Module):
    def collect(self):
        pytest.skip(f"{self.name} needs {_missing(self.path)}", allow_module_level=True)


def pytest_pycollect_makemodule(module_path, parent):
    """Without ROS, report each module here as skipped instead of importing it."""
    return SkippedModule.from_parent(parent, path=module_path) if _missing(module_path) else None


def isolated_environment():
    """The environment on loopback, in a domain that no other pytest-xdist worker's rig takes."""
    from ssp_explorer.ros.demo.processes import isolate

    share = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % _SHARES
    while True:
        isolate(environment := dict(os.environ))
        if int(environment["ROS_DOMAIN_ID"]) % _SHARES == share:
            return environment


@pytest.fixture(scope="module")
def ros_context():
    """rclpy on loopback, in a domain of its own, so that no real robot can hear a test."""
    import rclpy

    with mock.patch.dict(os.environ, isolated_environment(), clear=True):
        context = rclpy.Context()
        context.init(args=[])
        yield context
        context.try_shutdown()


@pytest.fixture
def rig(ros_context, tmp_path):
    from ros_rig import Rig

    rig = Rig(ros_context, f"/test_{os.getpid()}_{next(_numbers)}", tmp_path)
    yield rig
    rig.close()


@pytest.fixture
def robot(rig):
    from ros_rig import Robot

    return Robot(rig.node)
