"""`Settings` as ROS parameters."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ssp_explorer.settings import SPECS, Settings


def given_parameters(node: Node) -> dict[str, Any]:
    """The settings that the user gave at the start. A name that is nearly one gets a warning."""
    overrides = node._parameter_overrides  # rclpy has no public list of them.
    for name in sorted(overrides.keys() - SPECS.keys()):
        if not node.has_parameter(name) and (near := difflib.get_close_matches(name, SPECS, 1)):
            node.get_logger().warning(f"ignoring parameter '{name}': did you mean '{near[0]}'?")
    return {name: parameter.value for name, parameter in overrides.items() if name in SPECS}


def declare_parameters(
    node: Node, settings: Settings, on_change: Callable[[Settings, set[str]], None]
) -> None:
    """Declare every setting, with its value in `settings`.

    When the user sets some, `on_change` is given the new settings and the names that were set. It
    refuses them by raising a `ValueError`.
    """
    for name, spec in SPECS.items():
        # Dynamic typing leaves conversion to Settings, which takes integers for doubles.
        descriptor = ParameterDescriptor(
            description=spec.help,
            additional_constraints=spec.expected,
            read_only=not spec.live,
            dynamic_typing=True,
        )
        value = getattr(settings, name)
        plain = (list(value) or None) if isinstance(value, tuple) else value  # [] has no type.
        node.declare_parameter(name, plain, descriptor, ignore_override=True)

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal settings
        changes = {item.name: item.value for item in parameters if item.name in SPECS}
        try:
            changed = dataclasses.replace(settings, **changes)
            on_change(changed, set(changes))
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        settings = changed
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)


def set_parameter(node: Node, name: str, value: Any) -> None:
    """Set a parameter as a user would. Raises `ValueError` with the reason if it is refused."""
    result = node.set_parameters_atomically([Parameter(name, value=value)])
    if not result.successful:
        raise ValueError(result.reason)
