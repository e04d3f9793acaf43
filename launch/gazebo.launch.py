"""The explorer on a robot in Gazebo, driven by Nav2 and shown in RViz."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_packages_with_prefixes
from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
)
from launch.conditions import IfCondition, UnlessCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.logging import launch_config
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from ssp_explorer.ros.demo.launching import own_domain
from ssp_explorer.ros.launch_scope import SHARED, scoped
from ssp_explorer.settings.params_file import keepout_filters

SHARE = Path(__file__).absolute().parents[1]
ASSETS = SHARE / "gazebo"
# Nav2's servers and their packages, in the order in which they are activated.
SERVERS = {
    "map_server": "nav2_map_server",
    "controller_server": "nav2_controller",
    "planner_server": "nav2_planner",
    "behavior_server": "nav2_behaviors",
    "bt_navigator": "nav2_bt_navigator",
}
# All but the first two are arguments of explore.launch.py, with other defaults.
ARGUMENTS = {
    "headless": ("false", "Run Gazebo without its window, and without a display."),
    "nav2_params_file": (str(ASSETS / "nav2.yaml"), "Nav2's parameters."),
    "params_file": (str(ASSETS / "explorer.yaml"), "The explorer's parameters."),
    "costmap": ("global_costmap/costmap", "The obstacles that the explorer plans around."),
    "use_sim_time": ("true", "The explorer and RViz follow Gazebo's clock."),
    "rviz": ("true", "Open RViz."),
}


def generate_launch_description() -> LaunchDescription:
    """Every argument of explore.launch.py can be given too."""
    _check_installation()
    arguments = {**ARGUMENTS, "rviz_config": (str(_write_rviz_config()), "RViz's configuration.")}
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    bridge = _node(
        "ros_gz_bridge", "parameter_bridge", {"config_file": str(ASSETS / "bridge.yaml")}
    )
    explore = PythonLaunchDescriptionSource(str(SHARE / "launch" / "explore.launch.py"))
    shared = [(name, LaunchConfiguration(name, default="")) for name in SHARED]
    return scoped(
        [
            *own_domain(),
            *declarations,
            IncludeLaunchDescription(explore, launch_arguments=shared),
            *_gazebo(),
            bridge,
            OpaqueFunction(function=_nav2),
        ]
    )


def _check_installation() -> None:
    """Name what is missing before anything starts, as rosdep does not install these."""
    missing = sorted({"ros_gz_bridge", *SERVERS.values()} - set(get_packages_with_prefixes()))
    if shutil.which("gz") is None:
        missing.append("the gz command")
    if missing:
        raise FileNotFoundError(
            f"not found: {', '.join(missing)}. "
            "Try: sudo apt install ros-jazzy-navigation2 ros-jazzy-ros-gz"
        )


def _write_rviz_config() -> Path:
    """The explorer's configuration with this world's additions, among the launch's logs."""
    config = yaml.safe_load((SHARE / "config" / "explorer.rviz").read_text())
    additions = yaml.safe_load((ASSETS / "rviz.yaml").read_text())
    manager = config["Visualization Manager"]
    manager["Displays"] += additions["Displays"]
    manager["Views"]["Current"].update(additions["View"])
    path = Path(launch_config.log_dir) / "gazebo.rviz"
    path.write_text(yaml.safe_dump(config))
    return path


def _gazebo() -> list[ExecuteProcess]:
    """The server and the window are separate processes, so that Ctrl-C reaches both."""
    headless = LaunchConfiguration("headless")
    server = ["-s", "-r", str(ASSETS / "world.sdf")]
    return [
        ExecuteProcess(
            cmd=["gz", "sim", *arguments],
            name=name,
            condition=condition,
            additional_env={"GZ_SIM_RESOURCE_PATH": str(ASSETS)},
            output="screen",
            on_exit=Shutdown(),
        )
        for name, arguments, condition in (
            ("gazebo", [*server, "--headless-rendering"], IfCondition(headless)),
            ("gazebo", server, UnlessCondition(headless)),
            (
                "gazebo_gui",
                ["-g", "--gui-config", str(ASSETS / "gui.config")],
                UnlessCondition(headless),
            ),
        )
    ]


def _nav2(context: LaunchContext) -> list[Node]:
    params_file = Path(LaunchConfiguration("nav2_params_file").perform(context))
    filters = Path(launch_config.log_dir) / "nav2_filters.yaml"
    filters.write_text(keepout_filters(params_file))
    parameters = [
        str(params_file),
        str(SHARE / "config" / "nav2_keepout.yaml"),
        str(filters),
        {"use_sim_time": True, "yaml_filename": str(ASSETS / "map.yaml")},
    ]
    servers = [_node(package, server, *parameters) for server, package in SERVERS.items()]
    # Heartbeats would take a busy computer for a crash.
    managed = {"autostart": True, "node_names": list(SERVERS), "bond_timeout": 0.0}
    return [*servers, _node("nav2_lifecycle_manager", "lifecycle_manager", managed)]


def _node(package: str, executable: str, *parameters: Any) -> Node:
    return Node(package=package, executable=executable, parameters=[*parameters], output="screen")
