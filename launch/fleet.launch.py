"""Three simulated robots leave one dock, and survey one field between them."""

from __future__ import annotations

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from ssp_explorer.ros.demo.launching import own_domain
from ssp_explorer.ros.launch_scope import scoped
from ssp_explorer.settings import Settings, Spec
from ssp_explorer.sim import SimSettings, World
from ssp_explorer.sim.offline import fit_to_world
from ssp_explorer.sim.settings import SIM_SPECS

ARGUMENTS = {
    "robots": Spec(3, "How many robots to launch.", minimum=1, maximum=16),
    **{name: SIM_SPECS[name] for name in ("field", "map", "rate")},
}


def generate_launch_description() -> LaunchDescription:
    """Declare the size of the fleet, and its world."""
    arguments = [
        DeclareLaunchArgument(name, default_value=str(spec.default), description=spec.help)
        for name, spec in ARGUMENTS.items()
    ]
    return scoped([*own_domain(), *arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    values = {
        name: spec.coerce(name, LaunchConfiguration(name).perform(context))
        for name, spec in ARGUMENTS.items()
    }
    robots = values.pop("robots")
    scene = SimSettings(**values)
    world = World.load(scene)
    alone = fit_to_world(Settings(), world, scene.speed_on(world.ground.side))
    mission = {"fleet": "demo", "area": alone.area, "budget": alone.budget / robots}
    mission["clearance"] = alone.clearance
    simulated = {name: value for name, value in values.items() if value}
    return [
        Node(
            package="ssp_explorer",
            executable=executable,
            namespace=f"robot{number}",
            parameters=[parameters],
            remappings=[("/tf", "tf"), ("/tf_static", "tf_static")],
            output="screen",
            on_exit=Shutdown(),
        )
        for number in range(1, robots + 1)
        for executable, parameters in (
            ("simulator", {**simulated, "seed": number}),
            ("explorer", mission),
        )
    ]
