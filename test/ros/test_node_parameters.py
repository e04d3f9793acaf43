import pytest
from ros_rig import AREA, ROOT

from ssp_explorer.settings.params_file import without


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("area", [0, 0, 5], "x_min, y_min, x_max, y_max"),
        ("budget", "far", "a number"),
        ("navigator", "nav2", "topic or none, as nav2_msgs cannot be imported"),
    ],
)
def test_a_bad_parameter_stops_the_node(rig, name, value, expected):
    assert rig.wait_for_exit(rig.start(without=["nav2_msgs"], **{name: value})) == 2
    assert f"parameter '{name}': expected {expected}" in rig.log


def test_integers_pass_for_doubles_and_a_typo_is_pointed_out(rig):
    rig.start(area=[0, 0, 7.5, 5], budget=30, objectiv="map")
    xs, ys, _ = rig.latest_map("variance")
    assert (xs[0] + xs[-1], len(ys)) == (pytest.approx(7.5), 67)
    rig.wait(lambda: rig.count("budget") == 30)
    assert "did you mean 'objective'" in rig.log


def test_curiosity_changes_while_running_and_is_checked(rig):
    rig.start(area=AREA, objective="seek")
    rig.wait(lambda: rig.figures.get("curiosity") == "0.0")
    assert rig.set(curiosity=0.25).successful
    for bad in (1.5, float("nan"), "much", True):
        assert "expected a number from 0 to 1, or auto" in rig.set(curiosity=bad).reason
    rig.wait(lambda: rig.count("curiosity") == 0.25)
    assert rig.set(curiosity="auto").successful
    rig.wait(lambda: rig.count("curiosity") == 0)


def test_a_mixed_list_in_a_file_gets_a_hint(rig):
    file = rig.folder / "mixed.yaml"
    file.write_text(f"/**:\n  ros__parameters:\n    area: {[*AREA[:3], 7.5]}\n")
    assert rig.wait_for_exit(rig.start("--params-file", str(file))) == 2
    assert "give every number a decimal point" in rig.log


def test_numerics_run_on_one_worker_with_one_blas_thread(rig, robot, monkeypatch):
    """The node reports what it would spin with and what BLAS was told, in place of running."""
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    (rig.folder / "probe.py").write_text(
        "import os, sys\n"
        "from ssp_explorer.ros import main\n"
        "assert 'numpy' not in sys.modules\n"
        "def spin(explorer, spin_once, interrupted):\n"
        "    print(type(spin_once.__self__).__name__, os.environ['OPENBLAS_NUM_THREADS'])\n"
        "    explorer.close()\n"
        "main._spin = spin\n"
        "main.main()\n"
    )
    assert rig.wait_for_exit(rig.start(module="probe")) == 0
    assert "SingleThreadedExecutor 1" in rig.log


def test_text_overrides_a_number_in_a_file_once_that_is_left_out(rig):
    """This is how the launch file passes its arguments."""
    (file := rig.folder / "params.yaml").write_text(
        without(ROOT / "config/explorer.yaml", {"budget"})
    )
    rig.start("--params-file", str(file), area=AREA, budget="30")
    rig.wait(lambda: "budget" in rig.figures)
    assert rig.count("budget") == 30
