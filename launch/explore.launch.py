"""Run the explorer on a robot whose odometry, sensor and navigation are already up."""

import tempfile
from pathlib import Path

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler
from launch.conditions import IfCondition
from launch.event_handlers import OnProcessExit
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from ssp_explorer.ros.launch_scope import scoped
from ssp_explorer.settings import SPECS
from ssp_explorer.settings.channels import OWN
from ssp_explorer.settings.params_file import without

CONFIG = Path(__file__).absolute().parents[1] / "config"
TOPICS = ("measurement", "odom", "costmap", "battery_state", "navigate_to_pose", "mavros")
TF_IN_NAMESPACE = [("/tf", "tf"), ("/tf_static", "tf_static")]
ARGUMENTS = {
    "params_file": ("", "A file of parameters; the arguments below override it."),
    "namespace": ("", "Namespace of the node and its topics."),
    "measurement": ("measurement", "The sensor's topic, of any type."),
    "odom": ("odom", "The topic of the robot's poses or odometry."),
    "costmap": ("costmap", "Obstacles, such as global_costmap/costmap or map. Optional."),
    "battery_state": ("battery_state", "The sensor_msgs/BatteryState topic. Optional."),
    "navigate_to_pose": ("navigate_to_pose", "Nav2's action."),
    "mavros": ("mavros", "MAVROS's namespace, for navigator:=mavros."),
    "namespaced_tf": ("false", "Read tf in the namespace, where Nav2's launch files put it."),
    "use_sim_time": ("", "Follow /clock, as with Gazebo or a bag."),
    "rviz": ("false", "Also open RViz."),
    "rviz_config": (str(CONFIG / "explorer.rviz"), "RViz's configuration."),
}


def generate_launch_description() -> LaunchDescription:
    """Every parameter of the node is also a launch argument."""
    arguments = {**ARGUMENTS, **{name: ("", spec.help) for name, spec in SPECS.items()}}
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    return scoped([*declarations, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Action]:
    given = {name: LaunchConfiguration(name).perform(context) for name in (*ARGUMENTS, *SPECS)}
    clock = {}
    if given["use_sim_time"]:
        clock["use_sim_time"] = ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)
    # Text goes through unparsed, so the node converts it and names what is wrong.
    overrides = {name: ParameterValue(given[name], value_type=str) for name in SPECS if given[name]}
    # A channel's name is the argument for its topic, and begins those for its settings.
    table = context.launch_configurations
    for name, text in table.items():
        if name.partition(".")[2] in OWN:
            overrides[name] = ParameterValue(text, value_type=str)
    channels = SPECS["channels"].coerce("channels", given["channels"])
    topics = [(name, table[name]) for name in channels if table.get(name) and name not in given]
    files = _copy_without(given["params_file"], {*overrides, *clock})
    tf = TF_IN_NAMESPACE if IfCondition(given["namespaced_tf"]).evaluate(context) else []
    explorer = Node(
        package="ssp_explorer",
        executable="explorer",
        name="ssp_explorer",
        namespace=given["namespace"] or None,
        parameters=[*files, {**overrides, **clock}],
        remappings=[*((topic, given[topic]) for topic in TOPICS), *topics, *tf],
        output="screen",
    )
    frame = ["-f", given["global_frame"]] if given["global_frame"] else []
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"] or None,
        arguments=["-d", given["rviz_config"], *frame],
        parameters=[clock],
        remappings=tf,
        condition=IfCondition(given["rviz"]),
    )

    def tidy(*_: object) -> None:
        for file in files:
            file.unlink(missing_ok=True)

    tidying = RegisterEventHandler(OnProcessExit(target_action=explorer, on_exit=tidy))
    return [tidying, explorer, rviz]


def _copy_without(params_file: str, overridden: set[str]) -> list[Path]:
    if not params_file or (text := without(Path(params_file), overridden)) is None:
        return []
    with tempfile.NamedTemporaryFile(prefix="ssp_explorer_", suffix=".yaml", delete=False) as copy:
        copy.write(text.encode())
    return [Path(copy.name)]
