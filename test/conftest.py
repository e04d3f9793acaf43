import os
from collections import Counter
from pathlib import Path

import pytest

collect_ignore = ["gazebo"]  # `make test-gazebo` names it
# Humble always checks the types of message fields; later distros do when they see this.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Every test on the real data sets is slow, and so is each case of a test after its first."""
    cases = Counter()
    for item in items:
        cases[test := item.nodeid.partition("[")[0]] += 1
        if "shared_data" in item.fixturenames or cases[test] > 1:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real fields and logs, which cannot be redistributed with the package."""
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("needs the real data sets in ../shared/data, beside the checkout")
    return path
