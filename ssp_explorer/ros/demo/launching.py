"""Keeps the launch files of simulations away from real robots."""

from launch import Action, LaunchContext
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration

from ssp_explorer.ros.demo.processes import isolate


def own_domain() -> list[Action]:
    """Actions that put every process started after them on loopback, in a domain of its own."""
    description = "Stay on loopback, in a ROS domain that no real robot has."
    return [
        DeclareLaunchArgument("isolate", default_value="true", description=description),
        OpaqueFunction(function=_isolate, condition=IfCondition(LaunchConfiguration("isolate"))),
    ]


def _isolate(context: LaunchContext) -> list[Action]:
    isolate(context.environment)
    domain = context.environment["ROS_DOMAIN_ID"]
    return [LogInfo(msg=f"To join from another terminal: export ROS_DOMAIN_ID={domain}")]
