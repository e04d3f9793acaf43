"""The explorer on a simulated robot. It needs neither Nav2's servers nor a real sensor."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from ssp_explorer.ros.demo.launching import own_domain
from ssp_explorer.ros.launch_scope import scoped
from ssp_explorer.ros.simulator import NODE_SPECS
from ssp_explorer.settings import SPECS, Settings
from ssp_explorer.sim import SimSettings, World
from ssp_explorer.sim.offline import FIELD_DEFAULT_HELP, MISSION_SETTINGS, fit_to_world
from ssp_explorer.sim.settings import SIM_SPECS

ARGUMENTS = {**NODE_SPECS, **{name: SPECS[name] for name in MISSION_SETTINGS}}


def generate_launch_description() -> LaunchDescription:
    """Declare the simulator's settings and the mission's as arguments."""
    arguments = [
        DeclareLaunchArgument(
            name,
            default_value=json.dumps(spec.default).strip('"'),
            description=FIELD_DEFAULT_HELP.get(name, spec.help),
        )
        for name, spec in ARGUMENTS.items()
    ]
    rviz_config = [FindPackageShare("ssp_explorer"), "config", "explorer.rviz"]
    return scoped(
        [
            *own_domain(),
            *arguments,
            DeclareLaunchArgument("rviz", default_value="false", description="Open RViz."),
            OpaqueFunction(function=_nodes),
            Node(
                package="rviz2",
                executable="rviz2",
                arguments=["-d", PathJoinSubstitution(rviz_config)],
                condition=IfCondition(LaunchConfiguration("rviz")),
            ),
        ]
    )


def _nodes(context: LaunchContext) -> list[Node]:
    values = {
        name: spec.coerce(name, LaunchConfiguration(name).perform(context))
        for name, spec in ARGUMENTS.items()
    }
    scene = SimSettings(**{name: values[name] for name in SIM_SPECS})
    world = World.load(scene)
    mission = Settings.from_mapping({name: values[name] for name in MISSION_SETTINGS})
    settings = fit_to_world(mission, world, scene.speed_on(world.ground.side))
    values.update(area=settings.area, budget=settings.budget, clearance=settings.clearance)
    return [
        _node("simulator", NODE_SPECS, values),
        _node("explorer", (*MISSION_SETTINGS, "sample_service"), values),
    ]


def _node(executable: str, names: Iterable[str], values: dict[str, Any]) -> Node:
    return Node(
        package="ssp_explorer",
        executable=executable,
        parameters=[{name: values[name] for name in names if values[name] not in ("", ())}],
        output="screen",
        on_exit=Shutdown(),
    )
