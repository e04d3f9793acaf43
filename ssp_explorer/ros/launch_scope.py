"""Keeps our launch files' arguments apart from those of the files included beside them.

launch holds all arguments in one table, and an include neither scopes them nor records who set
which. A GroupAction inside our file would come too late for both the arguments of our own include
and those of earlier ones. The only record of who includes us, and with what, is the call stack.
"""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from launch import Action, LaunchContext, LaunchDescription, LaunchDescriptionEntity
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    ResetLaunchConfigurations,
    SetLaunchConfiguration,
)
from launch.logging import get_logger
from launch.substitutions import TextSubstitution
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from ssp_explorer.settings import SPECS
from ssp_explorer.settings.params_file import parameters_of

# Nav2's launch files, or those of robots that include them, have arguments of these names too.
SHARED = ("autostart", "params_file", "namespace", "use_sim_time", "rviz", "rviz_config")


def scoped(actions: Iterable[Action]) -> LaunchDescription:
    """A description whose arguments neither come from a neighbour nor outlive it.

    Call it from `generate_launch_description`, which an include runs before it sets its arguments.
    """
    loading = next(_callers("context", LaunchContext), None)
    before = dict(loading.launch_configurations) if loading else {}
    outside: dict[str, Any] = {}
    logger = get_logger("ssp_explorer")

    def enter(context: LaunchContext) -> None:
        table = context.launch_configurations
        include = next(_callers("entity", IncludeLaunchDescription), None)
        own = {_text(context, name) for name, _ in include.launch_arguments} if include else set()
        outside.clear()
        outside.update({name: before.get(name) for name in own})  # A channel's are not declared.
        for argument in description.get_launch_arguments():
            outside[argument.name] = (before if argument.name in own else table).get(argument.name)
        for name in SHARED:
            if name in table and name not in own:
                outside[name] = table[name]
                value = _handed_down(context, name) if include else table[name]
                if value and not _is_for_us(name, value):
                    logger.info(f"leaving {name}:={value} to others: give ours in the include")
                    value = None
                _put(context, name, value)

    def leave(context: LaunchContext) -> None:
        for name, value in outside.items():
            _put(context, name, value)

    description = LaunchDescription(
        [OpaqueFunction(function=enter), *actions, OpaqueFunction(function=leave)]
    )
    return description


def _handed_down(context: LaunchContext, name: str) -> str | None:
    """The value that the command line and the enclosing files give, had they no other includes."""
    current: str = context.launch_configurations[name]
    value = None
    for action in _enclosing_actions():
        if isinstance(action, ResetLaunchConfigurations):
            value = current
            continue
        if isinstance(action, SetLaunchConfiguration) and _text(context, action.name) == name:
            parts = action.value
        elif isinstance(action, DeclareLaunchArgument) and action.name == name and value is None:
            parts = action.default_value
        else:
            continue
        if action.condition is None or action.condition.evaluate(context):
            # Other substitutions may run commands, so they are not performed a second time.
            plain = parts and all(isinstance(part, TextSubstitution) for part in parts)
            value = _text(context, parts) if plain else current
    return value


def _enclosing_actions() -> Iterator[Any]:
    """What comes before us in each enclosing include, file and group, from the outside in."""
    under_way = list(_callers("entity", LaunchDescriptionEntity))
    for actions in reversed(list(_callers("sub_entities", (list, tuple)))):
        yield from takewhile(lambda action: action not in under_way, actions)


def _is_for_us(name: str, value: str) -> bool:
    """Whether to heed a value that was handed down, and so may be meant for Nav2."""
    if name == "autostart":  # It may hold the robot, but never release it.
        return value.strip().lower() == "false"
    if name == "params_file":
        try:
            names = set(parameters_of(Path(value), "ssp_explorer"))
        except ValueError:
            return False
        return bool(names & set(SPECS) - {"autostart"})
    return True


def _text(context: LaunchContext, substitutions: Any) -> str:
    return str(perform_substitutions(context, normalize_to_list_of_substitutions(substitutions)))


def _put(context: LaunchContext, name: str, value: str | None) -> None:
    if value is None:
        context.launch_configurations.pop(name, None)
    else:
        context.launch_configurations[name] = value


def _callers(variable: str, kinds: Any) -> Iterator[Any]:
    """The values of a local variable up the call stack, innermost first, if they are of `kinds`."""
    frame = inspect.currentframe()
    while frame and (frame := frame.f_back):
        if isinstance(value := frame.f_locals.get(variable), kinds):
            yield value
