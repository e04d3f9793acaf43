"""`Settings` as ROS parameters."""

from __future__ import annotations

import dataclasses
import difflib
from collections.abc import Callable, Mapping

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ssp_explorer.settings import SPECS, SettingError, Settings


class Parameters:
    """Declares every setting, and keeps `settings` in step with the live ones.

    `given` names the settings that the user gave at the start or has set since. `on_change` is
    called after each accepted change by the user, with the names that were set.
    """

    def __init__(self, node: Node, on_change: Callable[[set[str]], None]) -> None:
        self._node, self._on_change = node, on_change
        self._adopting = False
        # rclpy has no public list of the overrides.
        overrides = set(node._parameter_overrides)
        self.given: set[str] = overrides & set(SPECS)
        values = {}
        for name, spec in SPECS.items():
            # Dynamic typing leaves conversion to Settings, which takes integers for doubles.
            descriptor = ParameterDescriptor(
                description=spec.help,
                additional_constraints=spec.expected,
                read_only=not spec.live,
                dynamic_typing=True,
            )
            default = None if spec.default == () else spec.default  # An empty list has no type.
            values[name] = node.declare_parameter(name, default, descriptor).value
        self.settings = Settings.from_mapping(values)
        node.add_on_set_parameters_callback(self._on_set)
        _warn_of_typos(node, overrides)

    def adopt(self, values: Mapping[str, object]) -> None:
        """Set live parameters from code. They do not count as given, and `on_change` is not called.

        A value that cannot be used raises `ValueError`, and then none is set.
        """
        # An empty list has no type, so it goes as empty text.
        plain = {k: list(v) or "" if isinstance(v, (tuple, list)) else v for k, v in values.items()}
        self._adopting = True
        try:
            result = self._node.set_parameters_atomically(
                [Parameter(name, value=value) for name, value in plain.items()]
            )
        finally:
            self._adopting = False
        if not result.successful:
            raise ValueError(result.reason)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {item.name: item.value for item in parameters if item.name in SPECS}
        try:
            settings = dataclasses.replace(self.settings, **changes)
            if self.settings.area and not settings.area:
                raise SettingError("area", "an area in place of the old one", list(settings.area))
        except SettingError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        if changes and not self._adopting:
            self.given |= set(changes)
            self._on_change(set(changes))
        return SetParametersResult(successful=True)


def _warn_of_typos(node: Node, overrides: set[str]) -> None:
    for name in sorted(overrides):
        if not node.has_parameter(name) and (near := difflib.get_close_matches(name, SPECS, 1)):
            node.get_logger().warning(f"ignoring parameter '{name}': did you mean '{near[0]}'?")
