"""`Settings` as ROS parameters."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Callable, Sequence
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ssp_explorer.settings import SPECS, Settings, Spec
from ssp_explorer.settings.channels import OWN, Channel


def given_parameters(node: Node) -> dict[str, Any]:
    """The settings that the user gave at the start. A name that is nearly one gets a warning."""
    overrides = node._parameter_overrides  # rclpy has no public list of them.
    known = {name for name in overrides if name in SPECS or name.partition(".")[2] in OWN}
    for name in sorted(overrides.keys() - known):
        channel, dot, _ = name.partition(".")
        names = [f"{channel}.{each}" for each in OWN] if dot else list(SPECS)
        cutoff = 0.85 if dot else 0.6  # The channel's name alone makes them alike.
        near = difflib.get_close_matches(name, names, 1, cutoff)
        if near and not node.has_parameter(name):
            node.get_logger().warning(f"ignoring parameter '{name}': did you mean '{near[0]}'?")
    return {name: parameter.value for name, parameter in overrides.items() if name in known}


def declare_channels(node: Node, channels: Sequence[Channel], given: dict[str, Any]) -> None:
    """Declare each channel's own settings, and warn of any that is given for no channel."""
    for channel in channels:
        for name in OWN:
            value = getattr(channel.settings, name)
            _declare(node, f"{channel.name}.{name}", SPECS[name], value, live=False)
    for name in given:
        if "." in name and not node.has_parameter(name):
            channel_name = name.partition(".")[0]
            node.get_logger().warning(f"ignoring '{name}': {channel_name} is not in 'channels'")


def declare_parameters(
    node: Node, settings: Settings, on_change: Callable[[Settings, set[str]], None]
) -> None:
    """Declare every setting, with its value in `settings`.

    When the user sets some, `on_change` is given the new settings and the names that were set. It
    refuses them by raising a `ValueError`.
    """
    for name, spec in SPECS.items():
        _declare(node, name, spec, getattr(settings, name), live=spec.live)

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


def _declare(node: Node, name: str, spec: Spec, value: Any, *, live: bool) -> None:
    # Dynamic typing leaves conversion to Settings, which takes integers for doubles.
    descriptor = ParameterDescriptor(
        description=spec.help,
        additional_constraints=spec.expected,
        read_only=not live,
        dynamic_typing=True,
    )
    plain = (list(value) or None) if isinstance(value, tuple) else value  # [] has no type.
    node.declare_parameter(name, plain, descriptor, ignore_override=True)
