"""Makes room in a ROS parameters file for values that override it.

rcl keeps both values of a parameter that is given twice with different types, and rclpy then
prefers a boolean to an integer, that to a float, and that to text, whichever came last. A section
that names the node also beats a later wildcard. So an overridden entry has to go.
"""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

import yaml


def without(path: Path, names: Collection[str]) -> str | None:
    """The file's text less the parameters called `names`, or None if it holds no others."""
    try:
        # Unlike loading and dumping, this keeps each value's spelling, by which rcl types it.
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except (OSError, yaml.YAMLError) as error:
        raise ValueError(f"params_file: expected a YAML file, got {str(path)!r}: {error}") from None
    return str(yaml.serialize(root)) if root and _prune(root, names) else None


def _prune(node: yaml.Node, names: Collection[str]) -> bool:
    """Return whether anything is left, as rcl refuses an empty section."""
    if not isinstance(node, yaml.MappingNode):
        return True
    for key, section in node.value:
        if key.value == "ros__parameters" and isinstance(section, yaml.MappingNode):
            section.value = [entry for entry in section.value if entry[0].value not in names]
    node.value = [entry for entry in node.value if _prune(entry[1], names)]
    return bool(node.value)
