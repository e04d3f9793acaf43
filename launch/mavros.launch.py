"""Run the explorer on an ArduPilot or PX4 vehicle whose MAVROS and sensor are already up."""

from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration

from ssp_explorer.ros.launch_scope import SHARED, scoped
from ssp_explorer.settings import SPECS
from ssp_explorer.settings.params_file import parameters_of

EXPLORE = Path(__file__).absolute().with_name("explore.launch.py")
# These suit satellite positioning, and ArduPilot's rovers, which stop 2 m from a goal.
DEFAULTS = {"navigator": "mavros", "goal_tolerance": "2.5", "clearance": "3.0"}
ARGUMENTS = {
    "measurement": ("measurement", "The sensor's topic, of any type."),
    "area_file": ("", SPECS["area_file"].help),
    "mavros": ("mavros", "MAVROS's namespace."),
    "params_file": ("", "A file of parameters; the arguments override it."),
    **{name: ("", f"{SPECS[name].help} Here it is {value}.") for name, value in DEFAULTS.items()},
}


def generate_launch_description() -> LaunchDescription:
    """Every argument of explore.launch.py can be given too."""
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return scoped([*declarations, OpaqueFunction(function=_explore)])


def _explore(context: LaunchContext) -> list[Action]:
    """The defaults give way to the arguments and to the file of parameters."""
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    file = given["params_file"]
    in_file = parameters_of(Path(file), "ssp_explorer") if file else {}
    table = context.launch_configurations
    arguments = {
        **{name: table[name] for name in SHARED if name in table},
        **{name: given[name] or DEFAULTS[name] for name in DEFAULTS if name not in in_file},
        # The mavros navigator has its own poses. With navigator:=none, the fixes serve.
        "odom": table.get("odom", f"{given['mavros']}/global_position/global"),
    }
    source = PythonLaunchDescriptionSource(str(EXPLORE))
    return [GroupAction([IncludeLaunchDescription(source, launch_arguments=arguments.items())])]
