"""`Settings` as ROS parameters."""

from __future__ import annotations

import dataclasses
import difflib
import re
from collections.abc import Callable, Sequence

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ssp_explorer.settings import AUTO, SPECS, SettingError, Settings


class Parameters:
    """Declares every setting, and keeps `settings` in step with the live ones."""

    def __init__(self, node: Node, on_autostart: Callable[[], None]) -> None:
        self._on_autostart = on_autostart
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
        _warn_of_typos(node)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {item.name: item.value for item in parameters if item.name in SPECS}
        first_area = "area" in changes and not self.settings.area
        try:
            settings = dataclasses.replace(self.settings, **changes)
            if self.settings.area and not settings.area:
                raise SettingError("area", "an area in place of the old one", list(settings.area))
        except SettingError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        if "autostart" in changes or (first_area and settings.autostart == AUTO):
            self._on_autostart()
        return SetParametersResult(successful=True)


def quote_shapes(arguments: Sequence[str]) -> list[str]:
    """Pass `area:=[0, 0, 7.5, 5]` on as text: rcl refuses mixed numbers and nested lists."""
    shape = re.compile(
        r"((?:\w+:)?(?:area|area_latlon|datum|valid_range|keep_out):=)(\[[-+\deE.,\s\[\]]*\])"
    )
    return [
        f"{match[1]}'{match[2]}'" if (match := shape.fullmatch(argument)) else argument
        for argument in arguments
    ]


def _warn_of_typos(node: Node) -> None:
    # rclpy has no public list of the overrides that were not declared.
    for name in getattr(node, "_parameter_overrides", {}):
        if not node.has_parameter(name) and (near := difflib.get_close_matches(name, SPECS, 1)):
            node.get_logger().warning(f"ignoring parameter '{name}': did you mean '{near[0]}'?")
